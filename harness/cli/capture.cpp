#include "harness/cli/capture.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <iostream>

#include "base/document.hpp"
#include "base/text.hpp"
#include "captures/analysis/transcript.hpp"
#include "harness/cli/commands.hpp"

namespace rmqconform::cli {

void add_capture(CLI::App& app) {
  CLI::App& capture = *app.add_subcommand("capture", "Work with packet captures")->require_subcommand(1);
  add_capture_summary(capture);
  add_capture_decode(capture);
  add_capture_record(capture);
  add_capture_check(capture);
  add_capture_import(capture);
}

void add_capture_input(CLI::App& command, CaptureInput& input) {
  command.add_option("FILE", input.files, "pcap or pcapng files, compressed or not; - is standard input")->required();
  command.add_option("--client", input.options.client,
                     "Only this client: a glob on its id, its host, host:port, or a stand-in such as client-3");
  const auto add_time = [&](const std::string& flag, std::optional<captures::CaptureTime>& time,
                            const std::string& help) {
    const auto take = [&input, &time, flag](const std::string& written) {
      time.emplace(written);
      input.time_flags += " " + flag + " " + shell_quote(written);
    };
    command.add_option_function<std::string>(flag, take, help)->type_name("TIME");
  };
  add_time("--from", input.options.times.from,
           "Only from this time: after the start (33s), or of day in UTC (08:20:44)");
  add_time("--to", input.options.times.to, "Only until this time");
}

std::string local_command(std::string_view subcommand, const CaptureInput& input) {
  std::string line = fmt::format("{} capture {}", shell_quote(program_name()), subcommand);
  for (const std::filesystem::path& file : input.files) {
    line += " " + shell_quote(file.string());
  }
  return line + (input.options.client.empty() ? "" : " --client " + shell_quote(input.options.client));
}

std::string shareable_command(std::string_view subcommand, const CaptureInput& input, captures::Redactor& redactor) {
  std::string line = fmt::format("rmqconform capture {}", subcommand);
  for (const std::filesystem::path& file : input.files) {
    const std::string name = redactor.without_hosts(file.filename().string());
    line += " " + shell_quote(name.size() > 1 && name.starts_with('-') ? "./" + name : name);
  }
  const std::string& client = input.options.client;
  const bool is_stand_in =
      (client.starts_with("client-") || client.starts_with("host-")) && to_integer(client.substr(client.find('-') + 1));
  return client.empty()
             ? line
             : line + " --client " + (redactor.reveals() || is_stand_in ? shell_quote(client) : "\"$CLIENT\"");
}

void add_reveal_flag(CLI::App& command, bool& reveal) {
  command.add_flag("--reveal", reveal, "Keep bodies, keys, property values, ids, addresses and host names as they are");
}

void add_exchange_filter(CLI::App& command, ExchangeFilter& filter) {
  const auto add_list = [&](const std::string& name, std::vector<std::string>& values, const std::string& help) {
    command.add_option(name, values, help)->delimiter(',')->allow_extra_args(false);
  };
  add_list("--node", filter.nodes, "Only these servers, such as broker-a; globs are allowed");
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
  add("node", nodes, true);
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
  if (chosen == 0 && input.options.times.is_limited()) {
    throw UserError(fmt::format("no request in {} matches{}{}; it is {:.1f} s long, from {} UTC", name,
                                input.time_flags, input.options.client.empty() ? "" : " and --client",
                                static_cast<double>(summary.end_us - summary.start_us) / 1e6,
                                captures::time_of_day(static_cast<double>(summary.start_us) / 1000)));
  }
  if (chosen == 0) {
    throw UserError(fmt::format("no client in {} matches \"{}\"", name, input.options.client));
  }
}

}  // namespace rmqconform::cli
