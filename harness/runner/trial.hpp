#pragma once

#include <cstdint>
#include <optional>
#include <stop_token>
#include <vector>

#include "fakes/cluster/cluster.hpp"
#include "harness/runner/processes.hpp"
#include "harness/runner/start_limiter.hpp"
#include "harness/scenario/scenario.hpp"

namespace rmqconform {

class Application;

constexpr size_t reported_log_bytes = 4000;

struct TrialSettings {
  uint64_t seed = 0;
  double time_scale = 1;
  std::optional<Upstream> upstream;
  std::optional<ServerVersion> server;  // For the scenarios that name none.
};

// One run of one scenario, maybe with a mutant.
struct Trial {
  const Scenario* scenario = nullptr;
  const Mutant* mutant = nullptr;
  std::stop_token stop;  // Ends it as an `error`.
  // So does passing this limit, which may change meanwhile. Time in which the driver lags counts less.
  std::function<std::chrono::milliseconds()> patience;
  std::function<void()> on_start;  // Called when its turn has come.
  // Whether a failure is a listed one, which is not worth a second run.
  std::function<bool(ScenarioResult)> is_accepted;
  bool skips_queue = false;  // It starts at once, however many others are starting.
};

struct TrialOutcome {
  ScenarioResult result;
  Records records;
  std::optional<Scenario> adapted;  // On a real cluster, with the names that the records have.
  std::vector<Exchange> exchanges;  // As they were on the wire; only for a result that is no pass.
  std::string driver_output;        // Likewise.
  bool mutant_acted = false;
  bool broke_down = false;  // Its driver did, maybe only while it was watched after the last step.
  bool lag_may_explain = false;
  bool was_starved = false;  // Only steps failed, in a process that mostly waited for a processor.
  bool lag_may_hide_failure = false;
  bool driver_failed = false;
  std::weak_ptr<Application> application;  // Lives on with a shared driver.
};

// Never throws: our own faults and an interruption give the verdict `error`. With `watches_teardown` it waits for the
// clients to close, to see whether a breakdown recurs.
TrialOutcome run_trial(const Trial& trial, TrialProcesses processes, const TrialSettings& settings, StartingPlace place,
                       bool watches_teardown = false);

// For a breakdown that no scenario is blamed for. It makes the verdict `error`, unless that is `fail`.
void note_breakdown(const std::string& reason, std::string log, ScenarioResult& result);

// What the scenario needs and these clients or the server lack; empty if nothing.
std::string why_unsupported(const Scenario& scenario, const Hello& client, const Hello& peer,
                            const TrialSettings& settings);

}  // namespace rmqconform
