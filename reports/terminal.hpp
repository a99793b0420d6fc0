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
// The counts and examples of the message account.
std::string message_lines(const ScenarioResult& result);

// Whether a run prints failure_details under each result line.
bool shows_details(size_t scenario_count, bool verbose);
// The end of a run: its failures by harm and cause, and then its verdict. It fits one screen unless it shows details.
std::string run_summary(const Report& report, bool colour, bool verbose = false);
// A whole report: the details, if they are shown, and the summary. For a traffic report, every check.
std::string report_text(Report report, bool colour, bool verbose = false);

// A line of details; nothing if `value` is empty. Its later lines stand behind a bar, so that a client's text cannot
// pose as a result, or as a command to a CI system.
std::string labelled(std::string_view label, std::string_view value);
// Text from outside as part of one line, with no newline at its end.
std::string one_line(std::string_view source);

}  // namespace rmqconform
