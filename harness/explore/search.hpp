#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include "harness/explore/known_causes.hpp"
#include "harness/runner/pool.hpp"

namespace rmqconform::explore {

struct SearchOptions {
  uint64_t seed = 0;
  std::chrono::steady_clock::time_point deadline;
  Shard shard;
  size_t jobs = 0;  // Generated scenarios at once.
  KnownCauses known;
};

// A small scenario that fails, for a cause that neither the list nor an earlier finding has.
struct Finding {
  std::string name;
  JsonObject source;
  ScenarioResult result;
};

struct SearchCounts {
  size_t judged = 0;
  size_t known = 0;  // Failed for a listed cause.
  size_t findings = 0;
  size_t repeated = 0;  // Failed for the cause of a finding.
  size_t shrinking = 0;
  size_t unconfirmed = 0;  // Failed once, but not again, or too late to try.
  size_t not_judged = 0;
};

// Each is called by one thread at a time.
struct SearchListener {
  // For what passed or is a known failure.
  std::function<void(const Scenario&, ScenarioResult)> on_result;
  std::function<void(Finding)> on_finding;
  // For a failure that did not become a finding, or a scenario that could not be judged.
  std::function<void(const Scenario&, const ScenarioResult&)> on_doubt;
  std::function<void(const SearchCounts&)> on_progress;
};

// Runs generated scenarios until the deadline or an interruption, and shrinks their failures meanwhile.
SearchCounts search(TrialPool& pool, const SearchOptions& options, const SearchListener& listener);

}  // namespace rmqconform::explore
