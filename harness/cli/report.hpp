#pragma once

#include "harness/cli/commands.hpp"
#include "reports/outputs.hpp"

namespace rmqconform::cli {

// --report, --junit, --html and --markdown, for every command that judges. `paths` must outlive the parse.
void add_report_options(CLI::App& command, ReportPaths& paths);

// A report of this command that has started now.
Report begin_report(std::string command);

// For a command that could not judge, so that an older report cannot be taken for its own. A path that cannot be
// written is only mentioned, since the caller has a cause of its own to throw.
void write_failed_report(Report report, std::string cause, const ReportPaths& paths);

// For a report of one result that was judged on the wire: every check in a line, then the details and the total.
std::string wire_report_text(const Report& report, bool colour);

}  // namespace rmqconform::cli
