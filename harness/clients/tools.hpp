#pragma once

#include <string>
#include <vector>

#include "base/json.hpp"

namespace rmqconform {

// Empty if it is not set.
std::string environment_variable(const char* name);

// Both take a driver's manifest, and name what to install, such as "Maven (mvn)".

std::vector<std::string> missing_tools(const Json& manifest);
// Those whose description says "VERSION or later", and that report an earlier one. It runs each of them to ask.
std::vector<std::string> outdated_tools(const Json& manifest);

}  // namespace rmqconform
