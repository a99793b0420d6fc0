#pragma once

#include <string>

#include "reports/report.hpp"

namespace rmqconform {

// One suite for each client and area. What fails or spoils the run as a whole is a test case too.
std::string to_junit(const Report& report);

}  // namespace rmqconform
