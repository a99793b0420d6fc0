#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <iostream>
#include <thread>

#include "base/files.hpp"
#include "base/text.hpp"
#include "harness/cli/client_options.hpp"
#include "harness/explore/pool_oracle.hpp"
#include "harness/process/interrupt.hpp"
#include "harness/scenario/catalogue.hpp"
#include "reports/outputs.hpp"

namespace rmqconform::cli {
namespace {

struct MinimizeOptions {
  std::string scenario;
  ClientOptions client;
  std::string passes_on;
  std::string check;
  std::filesystem::path output;
  int repeat = 3;
};

ScenarioResult result_on(TrialPool& pool, const Scenario& scenario) {
  ScenarioResult result;
  pool.run({{&scenario}}, [&](size_t, TrialOutcome outcome) { result = std::move(outcome.result); });
  return result;
}

// A race may need several runs to show.
ScenarioResult failed_result_on(TrialPool& pool, const Scenario& scenario) {
  constexpr size_t more_runs = 11;
  ScenarioResult result = result_on(pool, scenario);
  pool.run(std::vector<Trial>(result.verdict == Verdict::pass ? more_runs : 0, {&scenario}),
           [&](size_t, TrialOutcome outcome) {
             result = is_broken(outcome.result.verdict) ? std::move(outcome.result) : result;
           });
  return result;
}

// Clears the count of each failing candidate that the correct client does not pass.
void keep_those_that_pass(TrialPool& correct, const std::vector<Scenario>& candidates, std::vector<int>& failures) {
  std::vector<Trial> trials;
  for (size_t index = 0; index < candidates.size(); ++index) {
    trials.insert(trials.end(), failures[index] > 0 ? 1 : 0, {&candidates[index]});
  }
  correct.run(trials, [&](size_t index, const TrialOutcome& outcome) {
    failures[static_cast<size_t>(trials[index].scenario - candidates.data())] *=
        outcome.result.verdict == Verdict::pass ? 1 : 0;
  });
}

int minimize_scenario(const MinimizeOptions& options) {
  constexpr size_t trials_per_driver = 200;
  const std::vector<Scenario> selected = select_scenarios({options.scenario}, true).scenarios;
  if (selected.size() != 1) {
    throw UserError(
        fmt::format("{} names {} scenarios; name one, as ID or FILE#VARIANT", options.scenario, selected.size()));
  }
  const Scenario& scenario = selected.front();
  rmqconform::require_writable(options.output);
  require_not_among(options.client.inputs(), options.output);
  require_not_among({scenario.file}, options.output);
  catch_interrupts();
  PoolOptions pool_options = options.client.pool_options(options.client.build());
  pool_options.trials_per_driver = trials_per_driver;
  TrialPool pool(pool_options);
  const ScenarioResult original = failed_result_on(pool, scenario);
  const explore::Symptom symptom(original, options.check);
  // The correct client may reject the very candidate that ended a round.
  const explore::RoundLimits limits{explore::patience_after(original), options.passes_on.empty()};

  std::optional<TrialPool> correct;
  if (!options.passes_on.empty()) {
    pool_options.client = options.client.pool_options(ClientChoice{.client = options.passes_on}.build()).client;
    if (result_on(correct.emplace(pool_options), scenario).verdict != Verdict::pass) {
      throw UserError("the scenario does not pass on " + options.passes_on);
    }
  }
  std::cerr << printable("Keeping the failure of " + symptom.check()) << '\n';
  const auto count_failures = [&](const std::vector<Scenario>& candidates, int tries) {
    if (tries == 1 || candidates.size() > 1) {
      std::cerr << fmt::format("  trying smaller scenarios: {}\n", candidates.size());
    }
    std::vector<int> failures = explore::count_results(
        pool, candidates, tries, limits,
        [&](const Scenario&, const TrialOutcome& outcome) { return symptom.shows_in(outcome.result); });
    if (correct) {
      keep_those_that_pass(*correct, candidates, failures);
    }
    if (interrupted()) {
      throw Interrupted();
    }
    return failures;
  };
  const explore::Shrunk shrunk =
      explore::shrink(scenario, {symptom.check(), options.repeat, std::launch::async}, count_failures);
  if (shrunk.failures == 0) {
    throw UserError("the failure could not be reproduced; run the scenario with --repeat to see how often it happens");
  }
  if (shrunk.failures < shrunk.runs) {
    std::cerr << fmt::format(
        "This is a race: it failed in {} of {} runs. The file has variants that run it often enough.\n",
        shrunk.failures, shrunk.runs);
  }
  const Json smallest = explore::source_that_fails_again(shrunk);
  write_file(options.output, pretty(smallest) + '\n');
  std::cerr << printable(fmt::format("Wrote {}. Steps: {} of {}, rules: {} of {}.", options.output.string(),
                                     items(smallest, "steps").size(), scenario.steps.size(),
                                     items(smallest, "faults").size(), items(scenario.source, "faults").size()))
            << '\n';
  return 0;
}

}  // namespace

void add_minimize(CLI::App& app) {
  CLI::App& command = *app.add_subcommand("minimize", "Make a failing scenario as small as it can be");
  command.footer("Example:\n  rmqconform minimize incident.json --client node -o smallest.json");
  const auto options = std::make_shared<MinimizeOptions>();
  command.add_option("SCENARIO", options->scenario, "A file or an id")->required();
  options->client.jobs = size_t{8} * std::max(1U, std::thread::hardware_concurrency());
  options->client.add_to(command);
  command.add_option("-o,--output", options->output, "The scenario to write")->type_name("FILE")->required();
  command.add_option("--check", options->check, "The check to keep failing (default: the first that fails)")
      ->type_name("NAME");
  command.add_option("--passes-on", options->passes_on, "A correct client, on which the result must still pass")
      ->type_name("NAME[@VERSION|@PATH]");
  command.add_option("--repeat", options->repeat, "How many runs of the result must all fail")
      ->check(CLI::Range(1, 100))
      ->capture_default_str();
  on_run(command, [options] { return minimize_scenario(*options); });
}

}  // namespace rmqconform::cli
