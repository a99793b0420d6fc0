#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string>

#include "harness/checks/evidence.hpp"
#include "harness/runner/admission.hpp"
#include "harness/runner/application.hpp"

namespace rmqconform {

// Ways in which a scenario ends before its last step. Any other exception is our own fault.
struct StepFailed {
  std::string expected;
  std::string saw;
  int64_t blamed_seq = 0;
};
struct NotSupported {
  std::string why;
};
struct DriverBrokeDown {};

// What the steps of one scenario act on and watch.
struct Stage {
  std::shared_ptr<Cluster> cluster;
  Driver& driver;
  std::shared_ptr<Application> application;
  Detail detail = Detail::fields;
  double time_scale = 1;
  bool clock_is_real = false;    // Then the only way to move it is to wait.
  StartingPlace starting_place;  // Held until the client shows a sign of life, or for 5 s.
  std::chrono::steady_clock::time_point began = std::chrono::steady_clock::now();
  Evidence evidence{.has_application = true};

  std::chrono::milliseconds scaled(int64_t duration_ms) const;
  // The clock of every deadline. It slows down while the driver lags, so that a busy machine fails nobody.
  std::chrono::steady_clock::time_point now() const;
  // Keeps the evidence current until `done` holds, and returns false if the deadline came first. Throws Interrupted,
  // NotSupported and DriverBrokeDown. The cutoff is a second deadline, on the real clock.
  bool wait_until(std::chrono::steady_clock::time_point deadline, const std::function<bool()>& done,
                  std::chrono::steady_clock::time_point cutoff = std::chrono::steady_clock::time_point::max());
  // On the real clock, since a scenario may have to stay within one of the client's own timers.
  void pause(std::chrono::milliseconds duration);
};

}  // namespace rmqconform
