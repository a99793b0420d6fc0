#pragma once

#include "harness/cli/commands.hpp"
#include "reports/outputs.hpp"

namespace rmqconform::cli {

// --report, --junit, --html and --markdown, for every command that judges. `paths` must outlive the parse.
void add_report_options(CLI::App& command, ReportPaths& paths);

// A report of this command that has started now.
Report begin_report(std::string command);

}  // namespace rmqconform::cli
