#pragma once

#include <string>

#include "reports/report.hpp"

namespace rmqconform {

// One suite for each client and area. A failure, error or warning of the whole run is a test case too.
std::string to_junit(const Report& report);

}  // namespace rmqconform
