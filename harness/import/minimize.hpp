#pragma once

#include <functional>
#include <string>
#include <vector>

#include "harness/scenario/scenario.hpp"

namespace rmqconform::import {

// The failure to preserve.
class Symptom {
 public:
  // By default the first failed check that is no step. Throws UserError if there is no such failure.
  Symptom(ScenarioResult original, const std::string& check);

  const std::string& check() const { return target_.name; }
  // Whether that check fails in the same way, and nothing else has begun to.
  bool shows_in(const ScenarioResult& result) const;

 private:
  ScenarioResult original_;
  CheckResult target_;
};

// Says of each candidate whether it still shows the symptom. It may run them side by side.
using Oracle = std::function<std::vector<bool>(const std::vector<Scenario>&)>;

// Removes steps, rules, other checks and the counts of waits until no single one can go. Mutants go too.
Json minimize(const Scenario& scenario, const std::string& check, const Oracle& still_fails);

}  // namespace rmqconform::import
