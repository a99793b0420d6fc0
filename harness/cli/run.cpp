#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <iostream>

#include "base/counted.hpp"
#include "base/files.hpp"
#include "base/schema.hpp"
#include "base/text.hpp"
#include "harness/cli/client_options.hpp"
#include "harness/cli/progress.hpp"
#include "harness/cli/report.hpp"
#include "harness/process/interrupt.hpp"
#include "harness/runner/artifacts.hpp"
#include "harness/runner/results.hpp"
#include "harness/runner/shard.hpp"
#include "harness/scenario/known_list.hpp"
#include "reports/terminal.hpp"

namespace rmqconform::cli {
namespace {

struct RunOptions {
  std::vector<std::string> scenarios;
  ClientOptions client;
  ReportPaths reports;
  std::string known_failures;
  std::string new_known_failures;
  std::string artifacts;
  std::string shard;
  std::vector<std::string> required;
  int repeat = 1;
  bool slow = false;
};

void check_before_starting(const RunOptions& options) {
  if (!options.new_known_failures.empty()) {
    rmqconform::require_writable(options.new_known_failures);
  }
  if (!options.artifacts.empty()) {
    prepare_artifacts(options.artifacts);
  }
  for (const std::string& capability : options.required) {
    try {
      check_schema(Json(capability), "scenario.schema.json#/definitions/capability");
    } catch (const ValueError& error) {
      throw UserError("--require " + capability + ": " + error.what());
    }
  }
}

class Run {
 public:
  explicit Run(const RunOptions& options)
      : options_(options),
        selection_(select_scenarios(options.scenarios, options.slow)),
        known_(read_known_failures(options.known_failures)),
        report_(begin_report("run")) {
    check_before_starting(options);
    if (known_) {
      existing_ids_ = existing_ids(selection_);
    }
    if (!options.shard.empty()) {
      report_.shard = keep_shard(selection_, options.shard);
    }
    report_.seed = options.client.settings.seed;
    report_.left_in_slow_tier = selection_.left_in_slow_tier;
    report_.client.name = client_name_in(options.client.client);
  }

  int perform() {
    catch_interrupts();
    ResultTable results(selection_.scenarios);
    auto began = std::chrono::steady_clock::now();
    try {
      const DriverProgram program = options_.client.program();
      began = std::chrono::steady_clock::now();
      TrialPool pool(program, options_.client.settings, options_.client.jobs);
      meet(pool.hello(), program);
      judge(pool, results);
    } catch (const Interrupted&) {  // NOLINT(bugprone-empty-catch)
      // Reported below, like an interruption between scenarios.
    }
    report_.duration_ms = (std::chrono::steady_clock::now() - began) / std::chrono::milliseconds(1);
    conclude(results);
    return exit_status(report_);
  }

  bool has_concluded() const { return !report_.scenarios.empty(); }

 private:
  void meet(const Hello& hello, const DriverProgram& program) {
    report_.client = {options_.client.client.empty() ? hello.client : report_.client.name, hello.version,
                      program.content_hash, hello.capabilities};
    if (known_) {
      known_->require_client(report_.client.name);
    }
    for (const std::string& capability : options_.required) {
      if (!missing_capability(Json(capability), hello.capabilities).empty()) {
        report_.failures.push_back("the client lacks the required capability " + capability);
      }
    }
    std::cout << one_line(fmt::format("Judging {} {} on {}", report_.client.name, hello.version,
                                      counted(selection_.scenarios.size(), "scenario")))
              << '\n';
  }

  void judge(TrialPool& pool, ResultTable& results) {
    // A known failure often waits out a time limit.
    const std::vector<Trial> trials = longest_first(
        selection_.scenarios, [&](const Scenario& scenario) { return known_ && known_->awaits_a_step(scenario.id); });
    Progress progress(trials.size() * static_cast<size_t>(options_.repeat));
    for (int round = 0; round < options_.repeat && !interrupted(); ++round) {
      pool.run(trials, [&](size_t index, TrialOutcome outcome) {
        ScenarioResult& result = outcome.result;
        result.reproduce = options_.client.reproduce(*trials[index].scenario);
        if (known_) {
          known_->apply(result);
        }
        leave_artifacts(outcome);
        const bool is_routine =
            result.verdict == Verdict::unsupported || (progress.is_live() && result.verdict == Verdict::pass);
        const ResultTable::Added added = results.add(round, result);
        progress.print(added.is_news && !is_routine && !interrupted()
                           ? result_line(result, progress.colour()) + failure_details(result, progress.colour())
                           : "",
                       added.is_first_of_round ? 1 : 0);
      });
    }
  }

  void leave_artifacts(const TrialOutcome& outcome) {
    try {
      if (!options_.artifacts.empty() && !outcome.result.trace.empty()) {
        write_artifacts(options_.artifacts, outcome);
      }
    } catch (const std::exception& error) {
      report_.errors.emplace_back(error.what());
    }
  }

  void conclude(const ResultTable& results) {
    report_.scenarios = results.worst();
    for (ScenarioResult& result : report_.scenarios) {
      result.reproduce = options_.client.reproduce(*std::ranges::find(selection_.scenarios, result.id, &Scenario::id));
    }
    std::ranges::copy(results.unsteady(), std::back_inserter(report_.errors));
    if (interrupted()) {
      report_.errors.emplace_back("the run was interrupted");
    } else if (known_) {
      std::ranges::copy(known_->stale(report_.scenarios, existing_ids_), std::back_inserter(report_.failures));
    }
    std::cout << run_summary(report_, use_colour(STDOUT_FILENO)) << std::flush;
    write_reports(report_, options_.reports);
    if (!options_.new_known_failures.empty() && !interrupted()) {
      write_file(options_.new_known_failures, first_known_failures(report_));
    }
  }

  const RunOptions& options_;
  ScenarioSelection selection_;
  std::optional<KnownFailures> known_;
  std::vector<std::string> existing_ids_;  // Those of other shards too.
  Report report_;
};

int run_or_report_why(const RunOptions& options) {
  std::vector<std::filesystem::path> inputs = files_named_by(options.scenarios);
  // A list may be written over the one that was read, which keeps its causes.
  require_not_among(inputs, options.new_known_failures);
  inputs.emplace_back(options.known_failures);
  require_writable(options.reports, inputs);
  std::optional<Run> run;
  try {
    return run.emplace(options).perform();
  } catch (const std::exception& error) {
    if (!run || !run->has_concluded()) {
      Report report = begin_report("run");
      report.client.name = client_name_in(options.client.client);
      write_failed_report(std::move(report), error.what(), options.reports);
    }
    throw;
  }
}

}  // namespace

void add_run(CLI::App& app) {
  CLI::App& command = *app.add_subcommand("run", "Judge a client on scenarios");
  command.footer(
      "Examples:\n"
      "  rmqconform run --client node --report report.json\n"
      "  rmqconform run 'lite/ack*' --client java@5.0.8\n"
      "  rmqconform run --client java-remoting@./rocketmq --known-failures java-remoting\n\n"
      "Exits 1 on any failure, 2 if it could not judge, and 0 otherwise.");
  const auto options = std::make_shared<RunOptions>();
  command.add_option("scenarios", options->scenarios, "Globs over ids, files or folders (default: the catalogue)");
  options->client.add_to(command);
  add_report_options(command, options->reports);
  command.add_flag("--slow", options->slow, "Add the scenarios that wait for a client's 30 s timers");
  command
      .add_option("--known-failures", options->known_failures, "A list of accepted bugs, or a client's name for ours")
      ->type_name("FILE|NAME");
  command
      .add_option("--write-known-failures", options->new_known_failures,
                  "Write a list that accepts this run's failures")
      ->type_name("FILE");
  command.add_option("--require", options->required, "Fail if the client lacks this capability")
      ->type_name("CAPABILITY")
      ->delimiter(',')
      ->allow_extra_args(false);
  command.add_option("--artifacts", options->artifacts, "Keep the journal, log and pcap of each failed scenario here")
      ->type_name("DIR");
  command.add_option("--shard", options->shard, "Run only this share of the scenarios, from 1")->type_name("I/N");
  command.add_option("--repeat", options->repeat, "Run everything this often, and keep the worst verdicts")
      ->check(CLI::Range(1, 10'000));
  on_run(command, [options] { return run_or_report_why(*options); });
}

}  // namespace rmqconform::cli
