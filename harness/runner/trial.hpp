#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "fakes/cluster/cluster.hpp"
#include "harness/clients/driver.hpp"
#include "harness/runner/admission.hpp"
#include "harness/scenario/scenario.hpp"

namespace rmqconform {

constexpr size_t reported_log_bytes = 4000;

struct TrialSettings {
  uint64_t seed = 0;
  double time_scale = 1;
  std::optional<Upstream> upstream;
};

// One run of one scenario, maybe with a mutant.
struct Trial {
  const Scenario* scenario = nullptr;
  const Mutant* mutant = nullptr;
};

struct TrialOutcome {
  ScenarioResult result;
  Evidence evidence;
  std::optional<Scenario> adapted;  // On a real cluster, with the names that the evidence has.
  std::vector<Exchange> exchanges;  // As they were on the wire; only for a result that is no pass.
  std::string driver_output;        // Likewise.
  bool finished_steps = false;
  bool mutant_acted = false;
  std::optional<Breakdown> breakdown;  // Also one during teardown, for a suspect.
};

enum class Company : uint8_t {
  shared,  // Other scenarios use the driver too, so its breakdown says nothing about this one.
  alone,
  suspect,  // Alone after a breakdown, and watched through its teardown to see whether that recurs.
};

// Never throws: our own faults and an interruption give the verdict `error`.
TrialOutcome run_trial(const Trial& trial, Driver& driver, Company company, const TrialSettings& settings,
                       StartingPlace place);

// For a breakdown that no scenario is blamed for. It makes the verdict `error`, unless that is `fail`.
void note_breakdown(const std::string& reason, const Driver& driver, ScenarioResult& result);

// The result for a client that lacks something that the scenario needs.
std::optional<ScenarioResult> unsupported_result(const Scenario& scenario, const Hello& hello);

}  // namespace rmqconform
