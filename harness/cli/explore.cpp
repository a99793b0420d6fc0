#include <fmt/format.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <iostream>

#include "base/counted.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "harness/cli/client_options.hpp"
#include "harness/cli/progress.hpp"
#include "harness/cli/report.hpp"
#include "harness/explore/search.hpp"
#include "harness/process/interrupt.hpp"
#include "harness/runner/shard.hpp"
#include "harness/scenario/known_list.hpp"
#include "reports/summary.hpp"
#include "reports/terminal.hpp"

namespace rmqconform::cli {
namespace {

namespace fs = std::filesystem;

struct ExploreOptions {
  ClientOptions client;
  ReportPaths reports;
  fs::path folder;
  std::string known_failures;
  std::string shard;
  uint64_t seconds = 120;
  bool strict = false;
  bool verbose = false;
};

std::string counts_in_words(const explore::SearchCounts& counts) {
  std::string words =
      fmt::format("{} judged, {}, {} known", counts.judged, counted(counts.findings, "finding"), counts.known);
  for (const auto& [count, label] : {std::pair(counts.repeated, "repeating a finding"),
                                     {counts.shrinking, "being shrunk"},
                                     {counts.unconfirmed, "unconfirmed"},
                                     {counts.not_judged, "not judged"}}) {
    words += count > 0 ? fmt::format(", {} {}", count, label) : "";
  }
  return words;
}

// Collects what the search reports into files, the terminal and the report.
class ExploreRun {
 public:
  ExploreRun(const ExploreOptions& options, Report& report) : options_(options), report_(report) {}

  void perform() {
    constexpr size_t trials_per_driver = 200;
    constexpr std::chrono::milliseconds time_to_end{1500};
    const std::optional<KnownFailures> list = read_known_failures(options_.known_failures);
    const ClientChoice::Programs programs = options_.client.build();
    began_ = std::chrono::steady_clock::now();
    PoolOptions pool_options = options_.client.pool_options(programs);
    pool_options.trials_per_driver = trials_per_driver;
    pool_options.on_shared_breakdown = [this](const std::string& cause, const std::string& output) {
      breakdowns_.push_back(cause + "\n\n" + output);
    };
    TrialPool pool(std::move(pool_options));
    options_.client.describe_in(report_, programs, pool);
    if (list) {
      list->require_client(report_.client.name);
    }
    const explore::SearchOptions search_options{
        .seed = options_.client.settings.seed,
        .deadline = began_ + std::chrono::seconds(options_.seconds) -
                    std::min(time_to_end, std::chrono::milliseconds(options_.seconds * 100)),
        .shard = report_.shard.value_or(Shard()),
        .jobs = options_.client.jobs,
        .known = list ? explore::KnownCauses(*list, setup_of(report_, report_.client), report_.client.capabilities)
                      : explore::KnownCauses()};
    std::cout << one_line(fmt::format("Exploring {} {} with seed {} for {} s", report_.client.name,
                                      report_.client.version, search_options.seed, options_.seconds))
              << '\n';
    const explore::SearchCounts counts = explore::search(
        pool, search_options,
        {[this](const Scenario& scenario, ScenarioResult result) { keep_result(scenario, std::move(result)); },
         [this](explore::Finding finding) { keep_finding(std::move(finding)); },
         [this](const Scenario& scenario, const ScenarioResult& result) { keep_doubt(scenario, result); },
         [this](const explore::SearchCounts& so_far) {
           progress_.show_status(fmt::format("{} s: {}", elapsed_ms() / 1000, counts_in_words(so_far)));
         }});
    report_.duration_ms = elapsed_ms();
    progress_.show_status("");
    std::cout << counts_in_words(counts) << '\n';
    if (counts.unconfirmed > 0) {
      report_.warnings.push_back(
          fmt::format("{} failed once, but could not be reproduced in the remaining time; see {}",
                      counted(counts.unconfirmed, "scenario"), portable_path(options_.folder / "unconfirmed")));
    }
    keep_breakdowns();
    if (counts.not_judged > counts.judged) {
      report_.errors.push_back(
          fmt::format("{} could not be judged; the last: {}", counted(counts.not_judged, "scenario"), last_error_));
    }
  }

 private:
  int64_t elapsed_ms() const { return (std::chrono::steady_clock::now() - began_) / std::chrono::milliseconds(1); }

  // Returns the command that runs it.
  std::string write_scenario(const fs::path& path, const Json& source) {
    try {
      create_directories(path.parent_path());
      write_file(path, pretty(source) + '\n');
    } catch (const std::exception& error) {
      report_.errors.emplace_back(error.what());
    }
    return options_.client.reproduce(path.string());
  }

  static std::string file_name_of(const Scenario& scenario) {
    std::string name = scenario.id + ".json";
    std::ranges::replace(name, '/', '-');
    return name;
  }

  void keep_result(const Scenario& scenario, ScenarioResult result) {
    // A long search passes thousands, and the same seed makes them again.
    std::erase_if(result.checks, [](const CheckResult& check) { return check.verdict == Verdict::pass; });
    result.trace.clear();
    result.title = explore::Features(scenario, report_.client.capabilities).in_words();
    result.reproduce = options_.client.reproduce_search();
    report_.scenarios.push_back(std::move(result));
  }

  void keep_finding(explore::Finding finding) {
    const fs::path path = options_.folder / (finding.name + ".json");
    ScenarioResult& result = report_.scenarios.emplace_back(std::move(finding.result));
    result.id = (options_.folder / finding.name).lexically_normal().string();
    result.reproduce = write_scenario(path, finding.source);
    progress_.print(
        fmt::format("After {} s:\n", elapsed_ms() / 1000) + result_line(result, progress_.colour()) +
            (options_.verbose ? failure_details(result, progress_.colour()) : labelled("rule", result.title)),
        0);
  }

  void keep_doubt(const Scenario& scenario, const ScenarioResult& result) {
    const bool failed = result.verdict == Verdict::fail;
    last_error_ = failed ? last_error_ : result.reason;
    JsonObject source{{"about", headline_of(result)}};
    source.insert(scenario.source.as_object().begin(), scenario.source.as_object().end());
    if (failed || options_.verbose) {
      write_scenario(options_.folder / (failed ? "unconfirmed" : "not-judged") / file_name_of(scenario), source);
    }
  }

  // A crash may be a rare race that no scenario repeats, and then its output is all that there is.
  void keep_breakdowns() {
    if (breakdowns_.empty()) {
      return;
    }
    const fs::path path = options_.folder / "crashes.log";
    write_file(path, join(breakdowns_, "\n\n----\n"));
    report_.warnings.push_back(fmt::format("the client's process died or froze {}; see {}",
                                           counted(breakdowns_.size(), "time"), portable_path(path)));
  }

  const ExploreOptions& options_;
  Report& report_;
  Progress progress_;
  std::chrono::steady_clock::time_point began_;
  std::string last_error_;
  std::vector<std::string> breakdowns_;
};

int explore_client(const ExploreOptions& options) {
  if (std::error_code error; !fs::create_directories(options.folder, error) && error) {
    throw UserError(options.folder.string() + ": cannot make this folder: " + error.message());
  }
  rmqconform::require_writable(options.folder / "finding.json");
  std::vector<fs::path> inputs = options.client.inputs();
  inputs.emplace_back(options.known_failures);
  require_writable(options.reports, inputs);
  if (const fs::path& json = options.reports.json;
      !json.empty() && equivalent(absolute(json).parent_path(), options.folder)) {
    throw UserError(json.string() + ": the top of the output folder is for findings only; put the report elsewhere");
  }
  Report report = begin_report("explore");
  report.strict = options.strict;
  report.client.name = client_name_in(options.client.client);
  if (!options.shard.empty()) {
    report.shard = read_shard(options.shard, fmt::format("explore {}", options.client.settings.seed));
  }
  catch_interrupts();
  try {
    ExploreRun(options, report).perform();
  } catch (const std::exception& error) {
    write_failed_report(std::move(report), error.what(), options.reports);
    throw;
  }
  if (interrupted()) {
    report.errors.emplace_back("the search was interrupted");
  }
  std::cout << run_summary(report, use_colour(STDOUT_FILENO)) << std::flush;
  write_reports(report, options.reports);
  return exit_status(report);
}

}  // namespace

void add_explore(CLI::App& app) {
  CLI::App& command = *app.add_subcommand("explore", "Search for new bugs, and save each as a small scenario");
  command.footer(
      "Example:\n  rmqconform explore --client node@. --known-failures node --time 30m -o findings\n\n"
      "Exits 1 if it found a new failure, 2 if it could not judge, and 0 otherwise.");
  const auto options = std::make_shared<ExploreOptions>();
  options->client.jobs = 128;
  options->client.add_to(command, "The same seed gives the same scenarios");
  command.add_option("-o,--output", options->folder, "The folder for the findings")->type_name("DIR")->required();
  command.add_option("--time", options->seconds, "How long to search, such as 90s, 30m or 2h (default: 120s)")
      ->transform(CLI::AsNumberWithUnit(std::map<std::string, uint64_t>{{"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}})
                      .description(""))
      ->check(CLI::Range(1, 604'800).description(""))
      ->type_name("TIME");
  command
      .add_option("--known-failures", options->known_failures,
                  "Known bugs to skip: a file, or a client's name for the built-in list")
      ->type_name("FILE|NAME");
  command.add_option("--shard", options->shard, "Run only part I of N; I counts from 1")->type_name("I/N");
  add_report_options(command, options->reports);
  command.add_flag("--strict", options->strict, "Also exit 1 if a failure could not be reproduced");
  command.add_flag("--verbose", options->verbose,
                   "Show the details of each finding, and keep the scenarios that were not judged");
  on_run(command, [options] { return explore_client(*options); });
}

}  // namespace rmqconform::cli
