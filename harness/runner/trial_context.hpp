#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <stop_token>
#include <string>

#include "harness/runner/application.hpp"
#include "harness/runner/processes.hpp"
#include "harness/runner/start_limiter.hpp"

namespace rmqconform {

// Thrown when a step goes wrong. An EarlyEnd is thrown when anything else ends the scenario.
struct StepFailed {
  std::string expected;
  std::string saw;
  int64_t blamed_seq = 0;
};

// Thrown when `settle` fails, since later steps would only wait for the same consumers.
struct ConsumersStuck {};

// What the steps of one scenario act on and watch.
struct TrialContext {
  using Clock = std::chrono::steady_clock;

  std::shared_ptr<Cluster> cluster;
  TrialProcesses processes;
  std::shared_ptr<Application> application;
  Detail detail = Detail::fields;
  double time_scale = 1;
  bool clock_is_real = false;    // Then the only way to move it is to wait.
  StartingPlace starting_place;  // Held until the client shows a sign of life, or for 5 s.
  std::stop_token stop;
  Evidence evidence;
  Clock::time_point began = Clock::now();
  std::function<bool()> is_given_up = [] { return false; };
  bool measures_lag = true;  // Pings cost CPU time.
  std::map<const Driver*, size_t> late_pings_seen;

  std::chrono::milliseconds scaled(int64_t duration_ms) const;
  // The clock of every deadline. It slows down while the driver lags, so that a busy machine fails nobody.
  Clock::time_point now() const;
  // The clock of the records.
  double now_ms() const { return static_cast<double>(cluster->now_us()) / 1000; }
  // Keeps the evidence current until `done` holds, and returns false if the deadline came first. Throws EarlyEnd. The
  // cutoff is a second deadline, on the real clock.
  bool wait_until(Clock::time_point deadline, const std::function<bool()>& done,
                  Clock::time_point cutoff = Clock::time_point::max());
  // On the real clock, since a scenario may have to stay within one of the client's own timers.
  void pause(std::chrono::milliseconds duration);
  // Runs a command of the cluster, and tells the evidence what it needs to know of it.
  Json command(const std::string& name, const Json& arguments = {});

 private:
  void catch_up();
  void note_stall(Clock::time_point from, Clock::time_point to);
};

}  // namespace rmqconform
