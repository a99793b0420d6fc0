#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "harness/runner/tenancy.hpp"
#include "harness/runner/trial.hpp"

namespace rmqconform {

// Runs trials side by side on one driver process, and alone those that need it or may have broken that process.
class TrialPool {
 public:
  // Called for each trial, one call at a time. A trial that has to run again is reported again.
  using Listener = std::function<void(size_t index, TrialOutcome outcome)>;

  // Starts the driver, to learn what it can do. Throws a UserError.
  TrialPool(DriverProgram program, TrialSettings settings, int jobs);

  const Hello& hello() const { return hello_; }
  // Trials start in the given order. After an interruption, those not yet started are not reported.
  void run(const std::vector<Trial>& trials, const Listener& listener);

 private:
  struct Visit;

  std::shared_ptr<Driver> start_driver() const;
  std::shared_ptr<Driver> shared_driver();
  TrialOutcome run_one(const Trial& trial, Company company, Visit& visit);
  void run_again(const std::vector<Trial>& trials, std::vector<Visit>& visits, const Listener& listener);

  DriverProgram program_;
  TrialSettings settings_;
  std::optional<Tenancy> tenancy_;  // Outlives the drivers.
  size_t jobs_;
  std::mutex driver_mutex_;
  std::shared_ptr<Driver> driver_;
  Hello hello_;
  std::mutex mutex_;
  Admission admission_;
};

}  // namespace rmqconform
