#include <unistd.h>

#include <CLI/CLI.hpp>
#include <iostream>

#include "harness/checks/client_census.hpp"
#include "harness/cli/capture.hpp"
#include "harness/cli/report.hpp"
#include "harness/import/capture_judge.hpp"
#include "reports/terminal.hpp"

namespace rmqconform::cli {
namespace {

struct CaptureCheckOptions {
  CaptureInput input;
  ReportPaths reports;
  bool reveal = false;
  bool strict = false;
};

int check_capture(const CaptureCheckOptions& options) {
  ReportPaths paths = options.reports;
  paths.is_private = options.reveal;
  require_writable(paths, options.input.files);
  const auto began = std::chrono::steady_clock::now();
  Report report = begin_report("capture check");
  ClientCensus().write_to(report);
  report.strict = options.strict;
  captures::Redactor redactor(options.reveal);
  try {
    const auto [summary, chosen] =
        import::judge_capture(captures::files_source(options.input.files), options.input.options, redactor, report);
    finish_reading(options.input, summary, chosen);
  } catch (const std::exception&) {
    // The cause may quote --client, so it goes to the terminal alone.
    report.scenarios.clear();
    write_failed_report(report, "the capture could not be judged; the command's output says why", paths);
    throw;
  }
  ScenarioResult& result = report.scenarios.back();
  result.reproduce = shareable_command("check", options.input, redactor) + options.input.time_flags +
                     (options.reveal ? " --reveal" : "") + (options.strict ? " --strict" : "");
  result.duration_ms = report.duration_ms = (std::chrono::steady_clock::now() - began) / std::chrono::milliseconds(1);
  std::cout << report_text(report, use_colour(STDOUT_FILENO)) << std::flush;
  write_reports(report, paths);
  return exit_status(report);
}

}  // namespace

void add_capture_check(CLI::App& capture) {
  const auto options = std::make_shared<CaptureCheckOptions>();
  CLI::App& command = *capture.add_subcommand("check", "Check a capture for client errors and lost messages");
  command.footer(
      "Example:\n  rmqconform capture check incident.pcap --html incident.html\n\n"
      "Exits 1 on a failure, 2 if there is nothing to judge, and 0 otherwise. A warning exits 1 only with --strict.");
  add_capture_input(command, options->input);
  add_report_options(command, options->reports);
  command.add_flag("--strict", options->strict, "Exit 1 on a warning too");
  add_reveal_flag(command, options->reveal);
  on_run(command, [options] { return check_capture(*options); });
}

}  // namespace rmqconform::cli
