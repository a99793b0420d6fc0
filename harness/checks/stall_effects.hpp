#pragma once

#include <string>

#include "harness/checks/verdict.hpp"

// On a busy machine the driver's process stalls. These say where a stall could explain a result; each is empty if not.
namespace rmqconform {

// A stall can look like a pause that the client made.
std::string lag_behind_pass(const Check& check, const Evidence& evidence);
// A process that does not run cannot show what it must not do.
std::string lag_during_quiet_steps(const Evidence& evidence);

// Whether a request after a close counts as already on its way only because of a stall. It restores the evidence.
bool lag_excuses_late_request(const ScenarioResult& result, Evidence& evidence);

// Whether a second run, on a quieter machine, may give another result.
bool lag_may_explain(const ScenarioResult& result, const Expectations& expectations, const Evidence& evidence);

}  // namespace rmqconform
