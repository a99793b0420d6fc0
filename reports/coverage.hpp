#pragma once

#include <string>

#include "reports/report.hpp"

namespace rmqconform {

// For each client, which of its operations met which kinds of fault, and which never did. Safe to print.
// Throws UserError if no scenario of the report recorded its coverage.
std::string coverage_text(const Report& report);

}  // namespace rmqconform
