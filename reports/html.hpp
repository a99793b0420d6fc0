#pragma once

#include <string>

#include "reports/report.hpp"

namespace rmqconform {

// One page that needs no other file. Its sources are in reports/page.
std::string to_html(const Report& report);

}  // namespace rmqconform
