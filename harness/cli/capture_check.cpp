#include <unistd.h>

#include <CLI/CLI.hpp>
#include <iostream>

#include "base/text.hpp"
#include "harness/cli/capture.hpp"
#include "harness/cli/report.hpp"
#include "harness/import/capture_evidence.hpp"
#include "reports/terminal.hpp"

namespace rmqconform::cli {
namespace {

struct CaptureCheckOptions {
  CaptureInput input;
  ReportPaths reports;
  bool reveal = false;
};

std::string reproduce_check(const CaptureCheckOptions& options) {
  std::string line = shell_quote(program_name()) + " capture check";
  for (const std::filesystem::path& file : options.input.files) {
    line += " " + shell_quote(file.string());
  }
  if (const std::string& client = options.input.options.client; !client.empty()) {
    // It is an id or an address.
    line += " --client " + (options.reveal ? shell_quote(client) : "\"$CLIENT\"");
  }
  return line + (options.reveal ? " --reveal" : "");
}

int check_capture(const CaptureCheckOptions& options) {
  const ReportPaths& paths = options.reports;
  require_writable(paths, options.input.files);
  const auto began = std::chrono::steady_clock::now();
  Report report = begin_report("capture check");
  ClientCensus().write_to(report);
  try {
    import::Redactor redactor(options.reveal);
    const import::CaptureEvidence gathered = import::gather_evidence(
        [&](const auto& sink) { return captures::read_capture(options.input.files, options.input.options, sink); },
        import::Purpose::check, redactor);
    finish_reading(options.input, gathered.summary, gathered.chosen);
    gathered.clients.write_to(report);
    report.scenarios.push_back(import::judge_capture(gathered.evidence));
  } catch (const std::exception&) {
    // The cause may quote --client, so it goes to the terminal alone.
    write_failed_report(report, "the capture could not be judged; the command's output says why", paths);
    throw;
  }
  ScenarioResult& result = report.scenarios.back();
  result.reproduce = reproduce_check(options);
  result.duration_ms = report.duration_ms = (std::chrono::steady_clock::now() - began) / std::chrono::milliseconds(1);
  std::cout << wire_report_text(report, use_colour(STDOUT_FILENO)) << std::flush;
  write_reports(report, paths);
  return exit_status(report);
}

}  // namespace

void add_capture_check(CLI::App& capture) {
  const auto options = std::make_shared<CaptureCheckOptions>();
  CLI::App& command = *capture.add_subcommand("check", "Judge the clients in a capture, and look for causes of loss");
  command.footer(
      "Example:\n  rmqconform capture check incident.pcap --html incident.html\n\n"
      "Exits 1 on a failure, 2 if there is nothing to judge, and 0 otherwise. Warnings do not fail it.");
  add_capture_input(command, options->input);
  add_report_options(command, options->reports);
  add_reveal_flag(command, options->reveal);
  on_run(command, [options] { return check_capture(*options); });
}

}  // namespace rmqconform::cli
