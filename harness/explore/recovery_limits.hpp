#pragma once

#include "harness/explore/features.hpp"

namespace rmqconform::explore {

// Gives each `settle` step the time that a correct client may need to get over what the scenario does.
Scenario with_recovery_limits(const Scenario& scenario, const std::vector<std::string>& capabilities);

}  // namespace rmqconform::explore
