#pragma once

#include <string>
#include <vector>

#include "harness/checks/check.hpp"
#include "harness/checks/evidence.hpp"

namespace rmqconform {

// A step that goes wrong is reported as a failed check of this name followed by its own.
constexpr std::string_view step_check_prefix = "step:";

// What a run must show, besides the invariants.
struct Expectations {
  Severity severity;
  std::vector<Check> checks;
  std::vector<std::string> waived;  // Invariants to leave out.
};

// The one way from evidence to a verdict, for scenarios, programs and captures. `result` has its id and title, and any
// checks that only the caller can judge.
ScenarioResult judge(ScenarioResult result, const Expectations& expectations, const Evidence& evidence);

}  // namespace rmqconform
