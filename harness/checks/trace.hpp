#pragma once

#include <vector>

#include "harness/checks/evidence.hpp"
#include "reports/report.hpp"

namespace rmqconform {

// The records that explain the checks that did not pass: those blamed, the first faults, and what happened
// around them or else at the end. Routine background traffic is left out.
std::vector<TraceEntry> trace_of(const Evidence& evidence, const std::vector<CheckResult>& checks);

}  // namespace rmqconform
