#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <iostream>

#include "base/counted.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "captures/summary/summary.hpp"
#include "harness/cli/capture.hpp"
#include "harness/cli/commands.hpp"
#include "harness/import/import.hpp"
#include "reports/outputs.hpp"

namespace rmqconform::cli {
namespace {

struct CaptureImportOptions {
  CaptureInput input;
  import::ImportOptions import;
  std::filesystem::path output;
  size_t finding = 0;
  bool reveal = false;
};

// Its number is known only once the whole capture has been read, so the capture is read twice.
captures::Finding numbered_finding(const CaptureInput& input, size_t number) {
  if (std::ranges::any_of(input.files,
                          [](const auto& file) { return file == "-" || std::filesystem::is_fifo(file); })) {
    throw UserError("--finding reads the capture twice, so it needs a file; for a pipe, use --from and --to");
  }
  captures::Redactor real_names(true);
  const captures::CaptureSummary summary(captures::files_source(input.files), input.options, real_names);
  const std::vector<captures::Finding> findings = summary.findings(real_names);
  if (number > findings.size()) {
    throw UserError(
        fmt::format("there is no finding {}: `capture summary` lists {}", number, counted(findings.size(), "finding")));
  }
  return findings[number - 1];
}

int import_capture(CaptureImportOptions options) {
  require_not_among(options.input.files, options.output);
  rmqconform::require_writable(options.output);
  if (options.finding > 0) {
    options.import.finding = numbered_finding(options.input, options.finding);
    options.input.options.times = import::time_around(*options.import.finding);
  }
  captures::Redactor redactor(options.reveal);
  const import::ImportInput input =
      import::read_for_import(captures::files_source(options.input.files), options.input.options, redactor);
  finish_reading(options.input, input.summary, input.chosen);
  if (auto& finding = options.import.finding) {
    finding->node = redactor.node(finding->node);
    finding->topic = redactor.without_hosts(finding->topic);
    finding->group = redactor.without_hosts(finding->group);
  }

  const std::string file = options.input.files.front().filename().string();
  options.import.source = file == "-" ? "a capture" : redactor.without_hosts(file);
  for (std::string& glob : options.import.topics) {
    glob = redactor.without_hosts(glob);
  }
  const auto [scenario, left_out] = import::import_scenario(input, options.import);
  write_output(options.output, pretty(scenario) + '\n', options.reveal);
  for (const std::string& omission : left_out) {
    std::cerr << "left out: " << printable(omission) << '\n';
  }
  std::cerr << printable(fmt::format("Wrote {}. Steps: {}, rules: {}, checks: {}.", options.output.string(),
                                     items(scenario, "steps").size(), items(scenario, "faults").size(),
                                     items(scenario, "checks").size()))
            << '\n';
  return 0;
}

}  // namespace

void add_capture_import(CLI::App& capture) {
  const auto options = std::make_shared<CaptureImportOptions>();
  CLI::App& command = *capture.add_subcommand("import", "Write a scenario that replays a capture on any client");
  command.footer("Example:\n  rmqconform capture import incident.pcap --finding 1 -o incident.json");
  add_capture_input(command, options->input);
  command.add_option("-o,--output", options->output, "The scenario to write")->type_name("FILE")->required();
  command.add_option("--topic", options->import.topics, "Only these topics; globs are allowed")
      ->delimiter(',')
      ->allow_extra_args(false);
  command.add_option("--messages", options->import.messages, "How many messages to keep for each outcome")
      ->check(CLI::Range(1, 500))
      ->capture_default_str();
  command.add_option("--finding", options->finding, "Only the part around this finding of `capture summary`")
      ->type_name("N")
      ->check(CLI::PositiveNumber)
      ->excludes("--from")
      ->excludes("--to");
  add_reveal_flag(command, options->reveal);
  on_run(command, [options] { return import_capture(*options); });
}

}  // namespace rmqconform::cli
