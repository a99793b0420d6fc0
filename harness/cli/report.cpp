#include "harness/cli/report.hpp"

#include <fmt/chrono.h>

#include <CLI/CLI.hpp>
#include <iostream>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "reports/terminal.hpp"

namespace rmqconform::cli {
namespace {

std::string environment_value(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): we never change the environment.
  return value == nullptr ? "" : value;
}

}  // namespace

CLI::Option* add_report_path(CLI::App& command, const std::string& names, std::filesystem::path& path,
                             const std::string& help) {
  // An unset variable in a CI script must not mean "write no report".
  const auto set = [&path, names](const std::string& value) {
    if (value.empty()) {
      throw CLI::ValidationError(names, "the file name is empty");
    }
    path = value;
  };
  return command.add_option_function<std::string>(names, set, help)->type_name("FILE");
}

void add_derived_report_options(CLI::App& command, ReportPaths& paths) {
  add_report_path(command, "--junit", paths.junit, "Write the report as JUnit XML");
  add_report_path(command, "--html", paths.html, "Write the report as one self-contained page");
  add_report_path(command, "--markdown", paths.markdown, "Write a summary for a job page or a pull request");
}

Report begin_report(std::string command) {
  return {.command = std::move(command),
          .tool_version = std::string(version()),
          .started_at = fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr)))};
}

void write_failed_report(Report report, std::string cause, const ReportPaths& paths) {
  report.errors.push_back(std::move(cause));
  try {
    write_reports(report, paths);
  } catch (const UserError& error) {
    std::cerr << "rmqconform: " << printable(error.what(), "\n") << '\n';
  }
}

void add_report_options(CLI::App& command, ReportPaths& paths) {
  add_report_path(command, "--report", paths.json, "Write the JSON report");
  add_derived_report_options(command, paths);
}

std::string wire_report_text(const Report& report, bool colour) {
  return report_text(report, colour);
}

std::filesystem::path client_path_in(const std::string& client_argument) {
  const size_t at = client_argument.find('@');
  const std::string path = at == std::string::npos ? "" : client_argument.substr(at + 1);
  // The shell does not expand a tilde after "@".
  return path.starts_with("~/") ? environment_value("HOME") + path.substr(1) : path;
}

std::string portable_program() {
  const std::filesystem::path program = program_name();
  if (program.is_absolute()) {
    const std::string search_path = environment_value("PATH");
    for (const std::filesystem::path folder : split(search_path, ':')) {
      if (std::error_code absent; exists(folder / program.filename(), absent)) {
        return equivalent(folder / program.filename(), program, absent) ? program.filename().string()
                                                                        : portable_path(program);
      }
    }
  }
  return portable_path(program);
}

std::string portable_path(const std::string& argument) {
  const std::filesystem::path path = argument;
  if (!path.is_absolute()) {
    return argument;
  }
  // The last part keeps its name if it is a link, since a scenario's id and a package's kind come from that name.
  std::error_code error;
  const std::string near = (relative(path.parent_path(), error) / path.filename()).lexically_normal().string();
  return near == "." || near == ".." || near.starts_with("../") ? near : "./" + near;
}

std::string portable_client(const std::string& client_argument) {
  const size_t at = client_argument.find('@');
  return at == std::string::npos ? client_argument
                                 : client_argument.substr(0, at + 1) + portable_path(client_argument.substr(at + 1));
}

}  // namespace rmqconform::cli
