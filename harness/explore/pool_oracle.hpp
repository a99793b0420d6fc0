#pragma once

#include "harness/explore/shrinker.hpp"
#include "harness/explore/symptom.hpp"
#include "harness/runner/pool.hpp"

namespace rmqconform::explore {

struct RoundLimits {
  std::chrono::milliseconds patience;
  // Once one result is accepted, the other trials get only a little longer than it took.
  bool ends_early = false;
  std::stop_token stop;
};

// Says how often each scenario gave a result that `wanted` accepts.
std::vector<int> count_results(TrialPool& pool, const std::vector<Scenario>& scenarios, int tries,
                               const RoundLimits& limits,
                               const std::function<bool(const Scenario&, const TrialOutcome&)>& wanted);

// A smaller scenario has no reason to run much longer than the original. One that does is waiting out a time limit,
// for another cause, and is given up.
std::chrono::milliseconds patience_after(const ScenarioResult& original);

}  // namespace rmqconform::explore
