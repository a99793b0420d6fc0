#include "harness/explore/pool_oracle.hpp"

#include <atomic>

namespace rmqconform::explore {

std::vector<int> count_results(TrialPool& pool, const std::vector<Scenario>& scenarios, int tries,
                               const RoundLimits& limits,
                               const std::function<bool(const Scenario&, const TrialOutcome&)>& wanted) {
  std::atomic patience = limits.patience;
  std::vector<Trial> trials;
  for (const Scenario& scenario : scenarios) {
    const Trial trial{.scenario = &scenario, .stop = limits.stop, .patience = [&] { return patience.load(); }};
    trials.insert(trials.end(), static_cast<size_t>(tries), trial);
  }
  std::vector<char> accepted(trials.size());
  pool.run(trials, [&](size_t index, const TrialOutcome& outcome) {
    accepted[index] = wanted(*trials[index].scenario, outcome) ? 1 : 0;
    if (accepted[index] != 0 && limits.ends_early && tries == 1) {
      patience = std::min(patience.load(), std::chrono::milliseconds(outcome.result.duration_ms * 11 / 10 + 100));
    }
  });
  std::vector<int> counts(scenarios.size());
  for (size_t index = 0; index < trials.size(); ++index) {
    counts[index / static_cast<size_t>(tries)] += accepted[index];
  }
  return counts;
}

std::chrono::milliseconds patience_after(const ScenarioResult& original) {
  constexpr int64_t margin_ms = 700;
  return std::chrono::milliseconds(original.duration_ms * 5 / 4 + margin_ms);
}

}  // namespace rmqconform::explore
