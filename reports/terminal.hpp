#pragma once

#include <string>
#include <string_view>

#include "reports/report.hpp"

// A report as plain text. All of it is safe to print, and ends with a newline unless it is empty.
namespace rmqconform {

constexpr std::string_view details_margin = "      ";

// Whether `fd` is a terminal that shows colour, and NO_COLOR is not set.
bool use_colour(int fd);

std::string result_line(const ScenarioResult& result, bool colour);
// Goes under the result line. Empty for a pass and for what is unsupported; only the cause for a known failure.
std::string failure_details(const ScenarioResult& result, bool colour);
std::string run_summary(const Report& report, bool colour);

// Text from outside as part of one line, with no newline at its end.
std::string one_line(std::string_view source);

}  // namespace rmqconform
