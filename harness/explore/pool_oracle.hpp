#pragma once

#include "harness/explore/shrinker.hpp"
#include "harness/explore/symptom.hpp"
#include "harness/runner/pool.hpp"

namespace rmqconform::explore {

// Says how often each scenario gave a result that `wanted` accepts. Each trial is like `settings`, with its scenario.
std::vector<int> count_results(TrialPool& pool, const std::vector<Scenario>& scenarios, int tries,
                               const Trial& settings,
                               const std::function<bool(const Scenario&, const TrialOutcome&)>& wanted);

// A smaller scenario has no reason to run much longer than the original. One that does is waiting out a time limit,
// for another cause, and is given up.
std::chrono::milliseconds patience_after(const ScenarioResult& original);

}  // namespace rmqconform::explore
