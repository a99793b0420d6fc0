#include <CLI/CLI.hpp>
#include <iostream>

#include "captures/summary/summary.hpp"
#include "harness/cli/capture.hpp"
#include "harness/cli/commands.hpp"
#include "reports/outputs.hpp"

namespace rmqconform::cli {
namespace {

struct CaptureSummaryOptions {
  CaptureInput input;
  std::filesystem::path page;
  bool json = false;
  bool verbose = false;
  bool reveal = false;
};

int summarize_capture(const CaptureSummaryOptions& options) {
  const CaptureInput& input = options.input;
  if (!options.page.empty()) {
    require_not_among(input.files, options.page);
    rmqconform::require_writable(options.page);
  }
  captures::Redactor for_page(options.reveal);
  const captures::CaptureSummary summary(captures::files_source(input.files), input.options, for_page);
  if (summary.chosen() == 0) {
    finish_reading(input, summary.read(), 0);
  }
  captures::Redactor real_names(true);
  const Json shown = summary.to_json(real_names, local_command("decode", input));
  std::cout << (options.json ? pretty(shown) + '\n' : captures::summary_text(shown, options.verbose));
  flush_standard_output();
  if (!options.page.empty()) {
    const Json hidden = summary.to_json(for_page, shareable_command("decode", input, for_page));
    write_output(options.page, captures::summary_page(hidden, summary.charts(for_page)), options.reveal);
  }
  return 0;
}

}  // namespace

void add_capture_summary(CLI::App& capture) {
  const auto options = std::make_shared<CaptureSummaryOptions>();
  CLI::App& command = *capture.add_subcommand("summary", "Show what happened in a capture, worst first");
  command.footer(
      "Example:\n  rmqconform capture summary incident.pcap --html incident.html\n\n"
      "Standard output shows real names. The page hides them, unless you give --reveal.");
  add_capture_input(command, options->input);
  command.add_flag("--json", options->json, "Print one JSON object");
  command.add_flag("--verbose", options->verbose, "Show every finding, client, operation and queue");
  command.add_option("--html", options->page, "Write a page with charts")->type_name("FILE");
  add_reveal_flag(command, options->reveal);
  on_run(command, [options] { return summarize_capture(*options); });
}

}  // namespace rmqconform::cli
