#pragma once

#include <functional>
#include <future>
#include <string>
#include <vector>

#include "harness/scenario/scenario.hpp"

namespace rmqconform::explore {

// Runs each scenario `tries` times, side by side, and says how often each showed the symptom.
using Oracle = std::function<std::vector<int>(const std::vector<Scenario>& scenarios, int tries)>;

struct ShrinkOptions {
  std::string check;
  int confirmations = 3;  // How many runs of the result must all fail. If they do not, it is a race.
  // With `async`, the confirming runs start beside each round that may be the last. The oracle must be thread-safe.
  std::launch confirming = std::launch::deferred;
  // Asked before each round. The rest of the time goes to confirming.
  std::function<bool()> has_time = [] { return true; };
  // Applied to each smaller scenario before it runs.
  std::function<Scenario(Scenario)> adjust = std::identity();
};

struct Shrunk {
  Scenario scenario;
  int failures = 0;  // Of the confirming runs.
  int runs = 0;
  bool is_smallest = false;  // No single cut was left to make.
};

// Makes a failing scenario smaller until no single cut is left, for `minimize` and `explore`.
Shrunk shrink(const Scenario& scenario, const ShrinkOptions& options, const Oracle& count_failures);

// Its source, for a file. A race gets variants, so that one of them is all but sure to fail, and states its rate.
JsonObject source_that_fails_again(const Shrunk& shrunk);

}  // namespace rmqconform::explore
