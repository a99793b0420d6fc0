#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "captures/analysis/redactor.hpp"
#include "fakes/journal/pattern.hpp"

namespace CLI {
class App;
}

// What the `capture` subcommands share.
namespace rmqconform::cli {

struct CaptureInput {
  std::vector<std::filesystem::path> files;
  captures::ReadOptions options;
  std::string time_flags;  // --from and --to as they were given, with a space before each.
};
// Adds FILE..., --client, --from and --to. `input` must live as long as the command.
void add_capture_input(CLI::App& command, CaptureInput& input);
// `capture SUBCOMMAND` with the input's files and its --client.
std::string local_command(std::string_view subcommand, const CaptureInput& input);
// The same for a report that is passed on: it has no folder, and no real client id.
std::string shareable_command(std::string_view subcommand, const CaptureInput& input, captures::Redactor& redactor);
// Adds --reveal.
void add_reveal_flag(CLI::App& command, bool& reveal);

struct ExchangeFilter {
  std::vector<std::string> nodes;
  std::vector<std::string> ops;
  std::vector<std::string> topics;
  std::vector<std::string> groups;
  std::vector<std::string> statuses;
  std::string where;

  Pattern pattern() const;  // Throws UserError at a name that no exchange can have.
};
// Adds --node, --op, --topic, --group, --status and --where.
void add_exchange_filter(CLI::App& command, ExchangeFilter& filter);

// Prints what was read and skipped on standard error. Throws UserError if the capture holds no exchange, or none of
// the client that was asked for; `chosen` counts those that the reader handed on.
void finish_reading(const CaptureInput& input, const captures::ReadSummary& summary, uint64_t chosen);

// Each adds its subcommand of `capture`, and lives in the file of that name.
void add_capture_check(CLI::App& capture);
void add_capture_decode(CLI::App& capture);
void add_capture_record(CLI::App& capture);
void add_capture_import(CLI::App& capture);
void add_capture_summary(CLI::App& capture);

}  // namespace rmqconform::cli
