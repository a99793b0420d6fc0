#include "harness/cli/capture.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <iostream>

#include "base/document.hpp"
#include "captures/analysis/transcript.hpp"
#include "harness/cli/commands.hpp"

namespace rmqconform::cli {

void add_capture(CLI::App& app) {
  CLI::App& capture = *app.add_subcommand("capture", "Work with packet captures")->require_subcommand(1);
  add_capture_decode(capture);
  add_capture_record(capture);
  add_capture_check(capture);
  add_capture_import(capture);
}

void add_capture_input(CLI::App& command, CaptureInput& input) {
  command.add_option("FILE", input.files, "pcap or pcapng files, in any order; - is standard input")->required();
  command.add_option("--client", input.options.client, "Only this client: a glob on its id, its host, or host:port");
}

void add_reveal_flag(CLI::App& command, bool& reveal) {
  command.add_flag("--reveal", reveal, "Keep bodies, keys, property values, ids, addresses and host names as they are");
}

void add_exchange_filter(CLI::App& command, ExchangeFilter& filter) {
  const auto add_list = [&](const std::string& name, std::vector<std::string>& values, const std::string& help) {
    command.add_option(name, values, help)->delimiter(',')->allow_extra_args(false);
  };
  add_list("--op", filter.ops, "Only these operations, such as send,ack");
  add_list("--topic", filter.topics, "Only these topics; globs are allowed");
  add_list("--group", filter.groups, "Only these groups; globs are allowed");
  add_list("--status", filter.statuses, "Only these statuses, such as FLUSH_DISK_TIMEOUT");
  command.add_option("--where", filter.where, R"(Only what matches a pattern, such as '{"status": {"not": "OK"}}')");
}

Pattern ExchangeFilter::pattern() const {
  JsonObject all;
  if (!where.empty()) {
    all = Document("--where", where).interpret([](const Json& root) {
      static_cast<void>(Pattern(root));
      return root.is_object() ? root.get_object() : JsonObject();
    });
  }
  const auto add = [&](std::string_view field, const std::vector<std::string>& values, bool globs) {
    if (!values.empty() && all.contains(field)) {
      throw UserError(fmt::format("--{0} and --where both name \"{0}\"; use one of them", field));
    }
    for (const std::string& value : values) {
      all.emplace(field, JsonArray()).first->value().get_array().push_back(globs ? Json{{"like", value}} : Json(value));
    }
  };
  add("op", ops, false);
  add("topic", topics, true);
  add("group", groups, true);
  add("status", statuses, false);
  return Pattern(std::move(all));
}

void finish_reading(const CaptureInput& input, const captures::ReadSummary& summary, uint64_t chosen) {
  std::cerr << captures::transcribe(summary);
  const std::string name = input.files.size() == 1 && input.files[0] != "-" ? input.files[0].string() : "the capture";
  if (summary.exchanges == 0) {
    throw UserError(name + " holds no RocketMQ request that can be read");
  }
  if (chosen == 0) {
    throw UserError(fmt::format("no client in {} matches \"{}\"", name, input.options.client));
  }
}

}  // namespace rmqconform::cli
