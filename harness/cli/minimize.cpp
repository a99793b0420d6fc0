#include "harness/import/minimize.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <iostream>

#include "base/files.hpp"
#include "base/text.hpp"
#include "harness/cli/client_options.hpp"
#include "harness/process/interrupt.hpp"
#include "harness/scenario/catalogue.hpp"

namespace rmqconform::cli {
namespace {

struct MinimizeOptions {
  std::string scenario;
  ClientOptions client;
  std::string passes_on;
  std::string check;
  std::filesystem::path output;
  size_t repeat = 3;
};

// Each scenario's results, of `repeat` runs.
std::vector<std::vector<ScenarioResult>> results_on(TrialPool& pool, const std::vector<const Scenario*>& scenarios,
                                                    size_t repeat) {
  std::vector<Trial> trials;
  for (const Scenario* scenario : scenarios) {
    trials.insert(trials.end(), repeat, Trial{scenario});
  }
  std::vector<std::vector<ScenarioResult>> results(scenarios.size(), std::vector<ScenarioResult>(repeat));
  pool.run(trials, [&](size_t index, TrialOutcome outcome) {
    results[index / repeat][index % repeat] = std::move(outcome.result);
  });
  if (interrupted()) {
    throw Interrupted();
  }
  return results;
}

// Clears the answer of each candidate that has a result that is not `wanted`.
void narrow_down(std::vector<bool>& answers, const std::vector<Scenario>& candidates, TrialPool& pool, size_t repeat,
                 const std::function<bool(const ScenarioResult&)>& wanted) {
  std::vector<const Scenario*> hopeful;
  for (size_t index = 0; index < candidates.size(); ++index) {
    if (answers[index]) {
      hopeful.push_back(&candidates[index]);
    }
  }
  const auto results = results_on(pool, hopeful, repeat);
  for (size_t index = 0; index < hopeful.size(); ++index) {
    answers[static_cast<size_t>(hopeful[index] - candidates.data())] = std::ranges::all_of(results[index], wanted);
  }
}

int minimize_scenario(const MinimizeOptions& options) {
  const std::vector<Scenario> selected = select_scenarios({options.scenario}, true).scenarios;
  if (selected.size() != 1) {
    throw UserError(
        fmt::format("{} names {} scenarios; name one, as ID or FILE#VARIANT", options.scenario, selected.size()));
  }
  const Scenario& scenario = selected.front();
  rmqconform::require_writable(options.output);
  catch_interrupts();
  TrialPool pool(options.client.pool_options(options.client.build()));
  const import::Symptom symptom(results_on(pool, {&scenario}, 1)[0][0], options.check);

  const auto passes = [](const ScenarioResult& result) { return result.verdict == Verdict::pass; };
  std::optional<TrialPool> sound;
  if (!options.passes_on.empty()) {
    sound.emplace(options.client.pool_options(ClientChoice{.client = options.passes_on}.build()));
    if (!passes(results_on(*sound, {&scenario}, 1)[0][0])) {
      throw UserError("the scenario does not pass on " + options.passes_on);
    }
  }
  std::cerr << printable("Keeping the failure of " + symptom.check()) << '\n';
  const Json smallest = import::minimize(scenario, symptom.check(), [&](const std::vector<Scenario>& candidates) {
    std::cerr << fmt::format("  trying smaller scenarios: {}\n", candidates.size());
    const auto fails_alike = [&](const ScenarioResult& result) { return symptom.shows_in(result); };
    std::vector<bool> answers(candidates.size(), true);
    narrow_down(answers, candidates, pool, options.repeat, fails_alike);
    if (sound) {
      narrow_down(answers, candidates, *sound, 1, passes);
    }
    return answers;
  });
  write_file(options.output, pretty(smallest) + '\n');
  std::cerr << printable(fmt::format("Wrote {}. Steps: {} of {}, rules: {} of {}.", options.output.string(),
                                     items(smallest, "steps").size(), scenario.steps.size(),
                                     items(smallest, "faults").size(), items(scenario.source, "faults").size()))
            << '\n';
  return 0;
}

}  // namespace

void add_minimize(CLI::App& app) {
  CLI::App& command = *app.add_subcommand("minimize", "Remove steps and rules while the same check keeps failing");
  command.footer("Example:\n  rmqconform minimize incident.json --client node -o smallest.json");
  const auto options = std::make_shared<MinimizeOptions>();
  command.add_option("SCENARIO", options->scenario, "A file or an id")->required();
  options->client.add_to(command);
  command.add_option("-o,--output", options->output, "The scenario to write")->type_name("FILE")->required();
  command.add_option("--check", options->check, "The check to keep failing (default: the first that fails)")
      ->type_name("NAME");
  command.add_option("--passes-on", options->passes_on, "A sound client, on which the result must still pass")
      ->type_name("NAME[@VERSION|@PATH]");
  command.add_option("--repeat", options->repeat, "How many runs of a smaller scenario must all fail")
      ->check(CLI::Range(1, 100))
      ->capture_default_str();
  on_run(command, [options] { return minimize_scenario(*options); });
}

}  // namespace rmqconform::cli
