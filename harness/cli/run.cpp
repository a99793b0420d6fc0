#include "harness/runner/run.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <iostream>
#include <thread>

#include "base/counted.hpp"
#include "base/text.hpp"
#include "harness/cli/client_options.hpp"
#include "harness/cli/progress.hpp"
#include "harness/cli/report.hpp"
#include "harness/cli/report_lists.hpp"
#include "harness/clients/named_client.hpp"
#include "harness/process/interrupt.hpp"
#include "harness/runner/shard.hpp"
#include "reports/causes.hpp"
#include "reports/terminal.hpp"

namespace rmqconform::cli {
namespace {

struct RunOptions {
  std::vector<std::string> scenarios;
  ClientOptions client;
  ReportPaths reports;
  std::string known_failures;
  std::string new_known_failures;
  std::string only_failed;
  std::string artifacts;
  std::string shard;
  std::vector<std::string> required;
  int repeat = 1;
  bool slow = false;
  bool strict = false;
  bool verbose = false;
  bool watch = false;
};

// Nothing if the earlier report has no failure.
std::optional<ScenarioSelection> selection_of(const RunOptions& options) {
  if (options.only_failed.empty()) {
    ScenarioSelection selection = select_scenarios(options.scenarios, options.slow);
    if (!options.client.peer.empty() && options.scenarios.empty()) {
      std::erase_if(selection.scenarios, [](const Scenario& scenario) { return !scenario.has_peer; });
      selection.left_in_slow_tier.clear();
    }
    return selection;
  }
  const Report earlier = read_report(options.only_failed);
  std::vector<std::string> ids = failed_ids(earlier, client_name_in(options.client.client));
  std::erase_if(ids, [](const std::string& id) { return id == "capture" || id == "exec"; });
  if (ids.empty() && (!earlier.failures.empty() || !earlier.errors.empty())) {
    throw UserError(fmt::format("{}: no scenario failed, but the run did: {}; run it again without --only-failed",
                                options.only_failed, (earlier.errors.empty() ? earlier.failures : earlier.errors)[0]));
  }
  return ids.empty() ? std::nullopt : std::optional(select_by_id(ids, options.scenarios));
}

void show_progress(RunRequest& request, std::optional<Progress>& progress, bool verbose) {
  const size_t count = request.selection.scenarios.size();
  request.on_start = [&progress, count, repeat = static_cast<size_t>(request.repeat)](const Report& report) {
    std::cout << one_line(fmt::format("Judging {} {}{} on {}", report.client.name, report.client.version,
                                      report.with ? " with " + report.with->name + " " + report.with->version : "",
                                      counted(count, "scenario")))
              << '\n';
    progress.emplace(count * repeat);
  };
  request.on_result = [&progress, details = shows_details(count, verbose)](const ScenarioResult& result, bool is_news,
                                                                           bool is_done) {
    const bool is_routine =
        result.verdict == Verdict::unsupported || (progress->is_live() && result.verdict == Verdict::pass);
    const bool colour = progress->colour();
    progress->print(
        details && is_news && !is_routine ? result_line(result, colour) + failure_details(result, colour) : "",
        is_done ? 1 : 0);
  };
}

int run_once(const RunOptions& options, Report& report) {
  std::optional<ListWriter> list_writer;
  if (!options.new_known_failures.empty()) {
    list_writer.emplace(options.new_known_failures, options.known_failures);
  }
  std::optional<ScenarioSelection> selection = selection_of(options);
  if (!selection) {
    std::cout << one_line("Nothing failed in " + options.only_failed + ", so there is nothing to run again") << '\n';
    return 0;
  }
  RunRequest request{.selection = std::move(*selection),
                     .client = options.client,
                     .known_failures = options.known_failures,
                     .required = options.required,
                     .repeat = options.repeat,
                     .artifacts = options.artifacts,
                     .reproduce = [&](const Scenario& scenario) { return options.client.reproduce(scenario); }};
  if (!options.known_failures.empty() || list_writer) {
    request.existing_ids = existing_ids(request.selection);
    for (const ScenarioResult& earlier :
         options.only_failed.empty() ? Report().scenarios : read_report(options.only_failed).scenarios) {
      request.existing_ids.push_back(earlier.id);
    }
  }
  if (!options.shard.empty()) {
    report.shard = keep_shard(request.selection, options.shard);
  }
  std::optional<Progress> progress;
  show_progress(request, progress, options.verbose);
  run_scenarios(request, report);
  progress.reset();
  if (list_writer && !interrupted()) {
    list_writer->write({report}, request.existing_ids);
  }
  std::cout << run_summary(report, use_colour(STDOUT_FILENO), options.verbose) << std::flush;
  write_reports(report, options.reports);
  return exit_status(report);
}

int run_or_report_why(const RunOptions& options) {
  Report report = begin_report("run");
  report.strict = options.strict;
  report.client.name = client_name_in(options.client.client);
  try {
    return run_once(options, report);
  } catch (const std::exception& error) {
    if (report.scenarios.empty()) {
      write_failed_report(std::move(report), error.what(), options.reports);
    }
    throw;
  }
}

// When each scenario file and list was last written.
std::map<std::filesystem::path, std::filesystem::file_time_type> write_times(const RunOptions& options) {
  std::vector<std::filesystem::path> files = files_named_by(options.scenarios);
  files.emplace_back(options.known_failures);
  std::map<std::filesystem::path, std::filesystem::file_time_type> times;
  for (const std::filesystem::path& file : files) {
    std::error_code absent;
    times[file] = last_write_time(file, absent);
  }
  return times;
}

// Returns the status of the last run that ended.
int watch_and_run(RunOptions options) {
  constexpr std::chrono::milliseconds watch_interval{150};
  if (!options.only_failed.empty()) {
    // The runs may replace that report, and must go on with what it said.
    const std::optional<ScenarioSelection> failed = selection_of(options);
    if (!failed) {
      return run_or_report_why(options);
    }
    options.scenarios.clear();
    std::ranges::transform(failed->scenarios, std::back_inserter(options.scenarios), argument_for);
    options.only_failed.clear();
  }
  ClientWatch client(options.client.client, options.client.driver_source);
  int status = 2;
  while (!interrupted()) {
    int latest = 2;
    try {
      latest = run_or_report_why(options);
    } catch (const UserError& error) {
      std::cerr << "rmqconform: " << printable(error.what(), "\n\t") << '\n';
    }
    status = interrupted() ? status : latest;
    const auto times = write_times(options);
    std::cout << (interrupted() ? "" : "Waiting for a change. Ctrl-C ends this.\n") << std::flush;
    while (!interrupted() && !client.changed() && write_times(options) == times) {
      std::this_thread::sleep_for(watch_interval);
    }
  }
  return status;
}

int run_command(RunOptions options) {
  std::vector<std::filesystem::path> inputs = files_named_by(options.scenarios);
  std::ranges::copy(options.client.inputs(), std::back_inserter(inputs));
  // A list may be written over the one that was read, and a report over the one that --only-failed names.
  require_not_among(inputs, options.new_known_failures);
  inputs.insert(inputs.end(), {options.known_failures, options.new_known_failures});
  require_writable(options.reports, inputs);
  options.reports.is_private = options.client.settings.upstream.has_value();
  catch_interrupts();
  return options.watch ? watch_and_run(options) : run_or_report_why(options);
}

}  // namespace

void add_run(CLI::App& app) {
  CLI::App& command = *app.add_subcommand("run", "Test a client with scenarios");
  command.footer(
      "Examples:\n"
      "  rmqconform run --client node --report report.json\n"
      "  rmqconform run 'lite/ack*' --client java@5.0.8\n"
      "  rmqconform run --client java-remoting@./rocketmq --known-failures java-remoting\n"
      "  rmqconform run --client node@. --only-failed report.json --watch\n"
      "  rmqconform run --client go --with java-remoting\n\n"
      "Exits 1 on any failure, 2 if it could not judge, and 0 otherwise.");
  const auto options = std::make_shared<RunOptions>();
  command.add_option("scenarios", options->scenarios, "Globs over ids, files or folders (default: the catalogue)");
  options->client.add_to(command);
  options->client.add_peer_to(command);
  add_report_options(command, options->reports);
  command.add_flag("--slow", options->slow,
                   "Add the scenarios that take long, such as those that wait for a 30 s timer");
  command.add_flag("--strict", options->strict, "Exit 1 on any warning too");
  command.add_flag("--verbose", options->verbose, "Show the details of every failure");
  command
      .add_option("--only-failed", options->only_failed,
                  "Run only what failed, warned or was not judged in this report")
      ->type_name("REPORT");
  command.add_flag("--watch", options->watch, "Run again whenever the client's sources or the scenario files change");
  command
      .add_option("--known-failures", options->known_failures,
                  "Known bugs to accept: a file, or a client's name for the built-in list")
      ->type_name("FILE|NAME");
  command
      .add_option("--write-known-failures", options->new_known_failures,
                  "Write or update a list that accepts this run's failures")
      ->type_name("FILE");
  command.add_option("--require", options->required, "Fail if the client lacks this capability")
      ->type_name("CAPABILITY")
      ->delimiter(',')
      ->allow_extra_args(false);
  command.add_option("--artifacts", options->artifacts, "Keep the journal, log and pcap of each failed scenario here")
      ->type_name("DIR");
  command.add_option("--shard", options->shard, "Run only part I of N; I counts from 1")->type_name("I/N");
  command.add_option("--repeat", options->repeat, "Run each scenario this many times, and report its worst verdict")
      ->check(CLI::Range(1, 10'000));
  on_run(command, [options] { return run_command(*options); });
}

}  // namespace rmqconform::cli
