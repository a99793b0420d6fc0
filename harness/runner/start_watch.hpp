#pragma once

#include <condition_variable>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "harness/runner/pool.hpp"

namespace rmqconform {

// Stops a long run early if the build cannot start any client, since each scenario would wait out its time limit.
// When no start has succeeded for a while, it tries a plain start of each kind of client, in a process of its own.
class StartWatch {
 public:
  // Gives the trials their stop token. It does nothing for a short run.
  StartWatch(TrialPool& pool, std::vector<Trial>& trials);

  void note(const TrialOutcome& outcome);
  // Why the run was stopped; empty if it was not.
  std::string failure() const;

 private:
  void watch(const std::stop_token& run_ended);

  TrialPool& pool_;
  std::stop_source stop_run_;
  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  bool has_started_a_client_ = false;
  size_t failed_trials_ = 0;
  std::string failure_;
  std::jthread watcher_;
};

}  // namespace rmqconform
