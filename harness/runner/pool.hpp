#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "harness/clients/driver_build.hpp"
#include "harness/process/scratch.hpp"
#include "harness/runner/trial.hpp"
#include "harness/runner/upstream_names.hpp"

namespace rmqconform {

// Starts a driver with this home folder. Throws a UserError.
using DriverStarter = std::function<std::shared_ptr<Driver>(std::shared_ptr<ScratchFolder> home)>;
DriverStarter starter_of(DriverProgram program, double time_scale);

struct PoolOptions {
  DriverStarter client;
  DriverStarter peer;  // Empty if there is no second client.
  TrialSettings settings;
  size_t jobs = 64;
  // Closed clients may live on in a process, so a long search replaces the shared driver.
  size_t trials_per_driver = SIZE_MAX;
  // For a search, which loses many trials at each breakdown of the shared driver. They then run again in small groups,
  // and alone only if their group breaks down too. Called once for each breakdown, with its cause and the output.
  std::function<void(const std::string& cause, const std::string& output)> on_shared_breakdown;
};

// Runs trials side by side on one driver process, and alone those that need it or may have broken that process.
class TrialPool {
 public:
  // Called for each trial, one call at a time. A trial that has to run again may be reported again.
  using Listener = std::function<void(size_t index, TrialOutcome outcome)>;

  // Starts the driver, to learn what it can do. Throws a UserError.
  explicit TrialPool(PoolOptions options);

  const Hello& hello() const { return hello_; }
  const Hello& peer_hello() const { return peer_hello_ ? *peer_hello_ : hello_; }
  // Trials start in the given order. After an interruption, those not yet started are not reported. Several threads
  // may call it at once.
  void run(const std::vector<Trial>& trials, const Listener& listener);
  // Of the shared driver, so far.
  LagMeter::Duration lag();
  // Later trials get a new process.
  void replace_shared_driver();

 private:
  enum class Placement : uint8_t {
    shared,
    in_group,
    alone,
    suspect,  // Alone after a breakdown, and watched through its teardown to see whether that recurs.
  };
  struct SharedRun;

  std::shared_ptr<Driver> shared_driver(size_t new_trials = 0);
  std::shared_ptr<Driver> group_driver();
  std::shared_ptr<Driver> peer_driver();
  // Gives it no more trials. False if it has had only one.
  bool retire_if_shared(const std::shared_ptr<Driver>& driver);
  void limit_finished_clusters(const TrialOutcome& outcome);
  TrialOutcome run_first(const Trial& trial, SharedRun& shared_run);
  TrialOutcome run_one(const Trial& trial, Placement placement, SharedRun& shared_run);
  void run_again_after_breakdowns(const std::vector<Trial>& trials, std::vector<SharedRun>& runs,
                                  const Listener& report);
  TrialOutcome run_again_after_lag(const Trial& trial, TrialOutcome first);

  PoolOptions options_;
  std::optional<UpstreamNames> upstream_names_;  // Outlives the drivers.
  std::mutex driver_mutex_;
  std::shared_ptr<Driver> driver_;
  std::shared_ptr<Driver> peer_;
  std::weak_ptr<Driver> group_driver_;
  std::weak_ptr<Driver> last_broken_;
  size_t trials_on_driver_ = 0;
  size_t trials_in_group_ = 0;
  std::deque<std::weak_ptr<Application>> finished_;
  Hello hello_;
  std::optional<Hello> peer_hello_;
  StartLimiter start_limiter_;
};

}  // namespace rmqconform
