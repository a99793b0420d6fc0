#pragma once

#include <vector>

#include "harness/checks/journal_mutants.hpp"
#include "harness/runner/trial.hpp"

namespace rmqconform {

struct CheckProof {
  std::string check;
  Proof proof;
};

// The mutants of a passing run's journal, for each of the scenario's checks that applied to the client.
std::vector<CheckProof> prove_checks(const Scenario& scenario, const TrialOutcome& passed);
// Whether the check that a mutant names caught it, and did so by what it saw and not by a timeout.
CheckProof judge_mutant(const Mutant& mutant, const TrialOutcome& outcome);

}  // namespace rmqconform
