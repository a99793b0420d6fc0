#pragma once

#include <string>

#include "reports/report.hpp"

namespace rmqconform {

// A summary short enough for a comment on a pull request.
std::string to_markdown(const Report& report);
// Areas against clients.
std::string area_table(const Report& report);

}  // namespace rmqconform
