#pragma once

#include "harness/cli/commands.hpp"
#include "reports/outputs.hpp"

namespace CLI {
class Option;
}

// What the commands that write reports share.
namespace rmqconform::cli {

// --report, --junit, --html and --markdown, for every command that judges. `paths` must outlive the parse.
void add_report_options(CLI::App& command, ReportPaths& paths);
// The last three of those.
void add_derived_report_options(CLI::App& command, ReportPaths& paths);
// An option that names a file to write.
CLI::Option* add_report_path(CLI::App& command, const std::string& names, std::filesystem::path& path,
                             const std::string& help);

// A report of this command that has started now.
Report begin_report(std::string command);

// For a command that could not judge, so that an older report cannot be taken for its own. A path that cannot be
// written is only mentioned, since the caller has a cause of its own to throw.
void write_failed_report(Report report, std::string cause, const ReportPaths& paths);

// The terminal's text for a report of `exec` or `capture check`.
std::string wire_report_text(const Report& report, bool colour);

// The package or checkout that --client names, as an input for require_writable. Empty for a published version.
std::filesystem::path client_path_in(const std::string& client_argument);

// For the commands in a report, which is shared with others: these hold no absolute path, and still work from the
// current folder. None is quoted for the shell.
std::string portable_program();
std::string portable_path(const std::string& argument);  // Changes only an absolute path.
std::string portable_client(const std::string& client_argument);

}  // namespace rmqconform::cli
