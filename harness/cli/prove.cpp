#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <iostream>

#include "base/counted.hpp"
#include "harness/cli/client_options.hpp"
#include "harness/cli/progress.hpp"
#include "harness/process/interrupt.hpp"
#include "harness/runner/proof.hpp"
#include "harness/runner/results.hpp"
#include "harness/scenario/catalogue.hpp"
#include "reports/terminal.hpp"

namespace rmqconform::cli {
namespace {

struct ProveOptions {
  std::vector<std::string> scenarios;
  ClientOptions client;
  bool slow = false;
  bool verbose = false;
};

struct Attempt {
  ScenarioResult unmutated;
  std::vector<CheckProof> proofs;
};

// Keyed by the scenario's id.
std::map<std::string, Attempt> attempt_proofs(const std::vector<Scenario>& scenarios, TrialPool& pool) {
  std::map<std::string, Attempt> attempts;
  const std::vector<Trial> plain = longest_first(scenarios, [](const Scenario&) { return false; });
  Progress progress(plain.size());
  pool.run(plain, [&](size_t index, const TrialOutcome& outcome) {
    const bool passed = outcome.result.verdict == Verdict::pass;
    progress.print("", attempts.contains(outcome.result.id) ? 0 : 1);
    attempts[outcome.result.id] = {outcome.result,
                                   passed ? prove_checks(*plain[index].scenario, outcome) : std::vector<CheckProof>()};
  });

  std::vector<Trial> mutated;
  for (const Trial& trial : plain) {
    for (const Mutant& mutant : trial.scenario->mutants) {
      if (!interrupted() && attempts.at(trial.scenario->id).unmutated.verdict == Verdict::pass &&
          missing_capability(mutant.when, pool.hello().capabilities).empty()) {
        mutated.push_back({trial.scenario, &mutant});
      }
    }
  }
  pool.replace_shared_driver();
  progress.add_work(mutated.size());
  std::map<size_t, CheckProof> judged;
  pool.run(mutated, [&](size_t index, const TrialOutcome& outcome) {
    progress.print("", judged.insert_or_assign(index, judge_mutant(*mutated[index].mutant, outcome)).second ? 1 : 0);
  });
  if (interrupted()) {
    throw Interrupted();
  }
  for (auto& [index, proof] : judged) {
    attempts[mutated[index].scenario->id].proofs.push_back(std::move(proof));
  }
  return attempts;
}

// Returns how many mutants survived.
size_t print_attempt(const std::string& id, const Attempt& attempt, bool verbose) {
  const auto survivors = std::ranges::count_if(attempt.proofs, [](const CheckProof& one) { return !one.proof.caught; });
  if (attempt.unmutated.verdict == Verdict::pass && attempt.proofs.empty()) {
    std::cout << fmt::format("{:9} {} (it has no mutant for this client)\n", "not tried", one_line(id));
  } else if (attempt.unmutated.verdict == Verdict::pass) {
    std::cout << fmt::format("{:9} {} ({} of {} caught)\n", survivors == 0 ? "proven" : "SURVIVED", one_line(id),
                             std::ssize(attempt.proofs) - survivors, counted(attempt.proofs.size(), "mutant"));
  } else if (attempt.unmutated.verdict != Verdict::unsupported) {
    std::cout << fmt::format("{:9} {} (its verdict is {} even without a mutant) {}\n", "not tried", one_line(id),
                             name_of(attempt.unmutated.verdict), one_line(attempt.unmutated.reason));
  }
  for (const auto& [check, proof] : attempt.proofs) {
    if (verbose || !proof.caught) {
      std::cout << fmt::format("{0}mutant: {1}\n{0}  {2} \"{3}\": {4}\n", details_margin, one_line(proof.mutant),
                               proof.caught ? "caught by" : "NOT caught by", one_line(check), one_line(proof.saw));
    }
  }
  return static_cast<size_t>(survivors);
}

int prove(const ProveOptions& options) {
  const ScenarioSelection selection = select_scenarios(options.scenarios, options.slow);
  catch_interrupts();
  TrialPool pool(options.client.pool_options(options.client.build()));
  size_t mutants = 0;
  size_t survivors = 0;
  std::map<Verdict, size_t> scenarios;
  for (const auto& [id, attempt] : attempt_proofs(selection.scenarios, pool)) {
    mutants += attempt.proofs.size();
    survivors += print_attempt(id, attempt, options.verbose || selection.scenarios.size() == 1);
    ++scenarios[attempt.unmutated.verdict];
  }
  std::cout << fmt::format(
      "\n{} of {} caught, in {}. Not tried: {} that the client fails, {} unsupported, {}, {} slow.\n",
      mutants - survivors, counted(mutants, "mutant"), counted(scenarios[Verdict::pass], "scenario"),
      scenarios[Verdict::fail] + scenarios[Verdict::warn], scenarios[Verdict::unsupported],
      counted(scenarios[Verdict::error], "error"), selection.left_in_slow_tier.size());
  if (survivors > 0) {
    return 1;
  }
  return mutants == 0 || scenarios[Verdict::error] > 0 ? 2 : 0;
}

}  // namespace

void add_prove(CLI::App& app) {
  CLI::App& command =
      *app.add_subcommand("prove", "Show that scenarios can fail, by making a correct client look faulty");
  command.footer(
      "Example:\n  rmqconform prove 'send/not-ok*' --client java-remoting\n\n"
      "Exits 1 if a mutant survives, 2 if none could be tried or a scenario is an error, and 0 otherwise.");
  const auto options = std::make_shared<ProveOptions>();
  command.add_option("scenarios", options->scenarios, "Globs over ids, files or folders (default: the catalogue)");
  options->client.add_to(command);
  options->client.add_peer_to(command);
  command.add_flag("--slow", options->slow, "Add the scenarios that take long");
  command.add_flag("--verbose", options->verbose, "Show each mutant, and the check that caught it");
  on_run(command, [options] { return prove(*options); });
}

}  // namespace rmqconform::cli
