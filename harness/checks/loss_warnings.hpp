#pragma once

#include <vector>

#include "harness/checks/evidence.hpp"
#include "reports/report.hpp"

namespace rmqconform {

// The usual causes of lost messages that are no client's bug. Each is a pass, a warning or `unsupported`.
std::vector<CheckResult> judge_causes_of_loss(const Evidence& evidence);

}  // namespace rmqconform
