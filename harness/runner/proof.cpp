#include "harness/runner/proof.hpp"

#include <algorithm>

namespace rmqconform {

std::vector<CheckProof> prove_checks(const Scenario& scenario, const TrialOutcome& passed) {
  std::vector<CheckProof> proofs;
  for (const Check& check : passed.adapted ? passed.adapted->checks : scenario.checks) {
    if (std::ranges::count(passed.result.checks, check.name, &CheckResult::name) == 0) {
      continue;
    }
    for (Proof& proof : prove_on_journal(check, passed.records)) {
      proof.mutant = "in the journal, " + proof.mutant;
      proofs.push_back({check.name, std::move(proof)});
    }
  }
  return proofs;
}

CheckProof judge_mutant(const Mutant& mutant, const TrialOutcome& outcome) {
  Proof proof{mutant.description};
  const auto check = std::ranges::find(outcome.result.checks, mutant.trips, &CheckResult::name);
  if (outcome.result.verdict == Verdict::error) {
    proof.saw = outcome.result.reason;
  } else if (!outcome.mutant_acted) {
    proof.saw = "the mutant never fired";
  } else if (check == outcome.result.checks.end()) {
    proof.saw = "the check had nothing to judge";
  } else {
    proof.caught = check->verdict == Verdict::fail || check->verdict == Verdict::warn;
    proof.saw = check->saw;
  }
  return {mutant.trips, std::move(proof)};
}

}  // namespace rmqconform
