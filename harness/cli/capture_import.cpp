#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <iostream>

#include "base/files.hpp"
#include "base/text.hpp"
#include "harness/cli/capture.hpp"
#include "harness/cli/commands.hpp"
#include "harness/import/capture_evidence.hpp"
#include "harness/import/import.hpp"
#include "reports/outputs.hpp"

namespace rmqconform::cli {
namespace {

struct CaptureImportOptions {
  CaptureInput input;
  import::ImportOptions import;
  std::filesystem::path output;
  bool reveal = false;
};

int import_capture(CaptureImportOptions options) {
  require_not_among(options.input.files, options.output);
  rmqconform::require_writable(options.output);
  import::Redactor redactor(options.reveal);
  const import::CaptureEvidence gathered = import::gather_evidence(
      [&](const auto& sink) { return captures::read_capture(options.input.files, options.input.options, sink); },
      import::Purpose::import, redactor);
  finish_reading(options.input, gathered.summary, gathered.chosen);

  const std::string file = options.input.files.front().filename().string();
  options.import.source = file == "-" ? "a capture" : redactor.without_hosts(file);
  for (std::string& glob : options.import.topics) {
    glob = redactor.without_hosts(glob);
  }
  const Json scenario = import::import_scenario(gathered.evidence, options.import);
  write_file(options.output, pretty(scenario) + '\n');
  std::cerr << printable(fmt::format("Wrote {}. Steps: {}, rules: {}, checks: {}. {}", options.output.string(),
                                     items(scenario, "steps").size(), items(scenario, "faults").size(),
                                     items(scenario, "checks").size(), text(scenario, "about")))
            << '\n';
  return 0;
}

}  // namespace

void add_capture_import(CLI::App& capture) {
  const auto options = std::make_shared<CaptureImportOptions>();
  CLI::App& command = *capture.add_subcommand("import", "Write a scenario that replays a capture on any client");
  command.footer("Example:\n  rmqconform capture import incident.pcap --topic Orders -o incident.json");
  add_capture_input(command, options->input);
  command.add_option("-o,--output", options->output, "The scenario to write")->type_name("FILE")->required();
  command.add_option("--topic", options->import.topics, "Only these topics; globs are allowed")
      ->delimiter(',')
      ->allow_extra_args(false);
  command.add_option("--messages", options->import.messages, "How many to keep of the messages that fared alike")
      ->check(CLI::Range(1, 500))
      ->capture_default_str();
  add_reveal_flag(command, options->reveal);
  on_run(command, [options] { return import_capture(*options); });
}

}  // namespace rmqconform::cli
