#include "harness/cli/report.hpp"

#include <unistd.h>

#include <fmt/chrono.h>

#include <CLI/CLI.hpp>
#include <iostream>
#include <memory>

#include "base/errors.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "reports/diff.hpp"
#include "reports/html.hpp"
#include "reports/junit.hpp"
#include "reports/markdown.hpp"
#include "reports/merge.hpp"
#include "reports/terminal.hpp"

namespace rmqconform::cli {
namespace {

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

Report read_and_merge(const std::vector<std::string>& files) {
  std::vector<NamedReport> parts;
  parts.reserve(files.size());
  for (const std::string& file : files) {
    parts.push_back({file, read_report(file)});
  }
  return merge_reports(std::move(parts));
}

void add_report_merge(CLI::App& parent) {
  struct Options {
    std::vector<std::string> files;
    ReportPaths paths;
  };
  const auto options = std::make_shared<Options>();
  CLI::App& command = *parent.add_subcommand("merge", "Join the reports of shards and clients");
  command.add_option("reports", options->files, "JSON reports")->required()->type_name("FILE");
  add_report_path(command, "-o,--output", options->paths.json, "Write the merged JSON report")->required();
  add_derived_report_options(command, options->paths);
  command.footer(
      "Exits as one run of it all would, or with 2 if a shard is missing, repeated or of another build.\n\n"
      "Example:\n  rmqconform report merge shard-*.json -o all.json --html all.html");
  on_run(command, [options] {
    const ReportPaths& paths = options->paths;
    require_writable(paths);
    for (const std::filesystem::path& path : {paths.junit, paths.html, paths.markdown}) {
      require_not_among({options->files.begin(), options->files.end()}, path);
    }
    const Report merged = read_and_merge(options->files);
    write_reports(merged, paths);
    std::cerr << run_summary(merged, use_colour(STDERR_FILENO));
    return exit_status(merged);
  });
}

void add_report_diff(CLI::App& parent) {
  const auto files = std::make_shared<std::pair<std::string, std::string>>();
  CLI::App& command = *parent.add_subcommand("diff", "List what broke, what was fixed and what is no longer run");
  command.add_option("before", files->first, "The earlier JSON report")->required()->type_name("FILE");
  command.add_option("after", files->second, "The later JSON report")->required()->type_name("FILE");
  command.footer(
      "Exits 1 on a regression: a new failure, or a scenario that passed and is no longer run.\n\n"
      "Example:\n  rmqconform report diff main.json branch.json");
  on_run(command, [files] {
    const Report before = read_report(files->first);
    const std::vector<Change> changes = diff_reports(before, read_report(files->second));
    std::cout << diff_text(changes);
    return exit_status(changes);
  });
}

void add_report_form(CLI::App& parent, const std::string& name, const std::string& help,
                     std::string (*render)(const Report&)) {
  struct Options {
    std::vector<std::string> files;
    std::filesystem::path output;
  };
  const auto options = std::make_shared<Options>();
  CLI::App& command = *parent.add_subcommand(name, help);
  command.add_option("reports", options->files, "JSON reports; several are merged first")
      ->required()
      ->type_name("FILE");
  add_report_path(command, "-o,--output", options->output, "Where to write (default: standard output)");
  command.footer("Exits 0 whatever the verdict.\n\nExample:\n  rmqconform report " + name + " node.json java.json");
  on_run(command, [options, render] {
    const std::vector<std::string>& files = options->files;
    require_not_among({files.begin(), files.end()}, options->output);
    const std::string content = render(files.size() == 1 ? read_report(files.front()) : read_and_merge(files));
    if (!options->output.empty()) {
      write_file(options->output, content);
    } else {
      std::cout << content;
    }
    return 0;
  });
}

}  // namespace

std::string wire_report_text(const Report& report, bool colour) {
  const ScenarioResult& result = report.scenarios.at(0);
  std::string out;
  std::vector<std::string> not_judged;
  for (const CheckResult& check : result.checks) {
    if (check.verdict == Verdict::unsupported) {
      not_judged.push_back(check.name);
    } else if (check.verdict == Verdict::pass) {
      out += fmt::format("{}{:<11}{}: {}\n", details_margin, "passed", one_line(check.name), one_line(check.saw));
    }
  }
  if (!not_judged.empty()) {
    out += fmt::format("{}{:<11}{}\n", details_margin, "not judged", printable(join(not_judged, ", ")));
  }
  for (const ClientBuild& client : report.clients) {
    out += fmt::format("{}{:<11}{}\n", details_margin, "client", one_line(client.name + " " + client.version));
  }
  return result_line(result, colour) + out + failure_details(result, colour) + run_summary(report, colour);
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

void add_report(CLI::App& app) {
  CLI::App& command = *app.add_subcommand("report", "Merge, compare and convert JSON reports");
  command.require_subcommand(1);
  add_report_merge(command);
  add_report_diff(command);
  add_report_form(command, "html", "Write one self-contained page", to_html);
  add_report_form(command, "junit", "Write JUnit XML", to_junit);
  add_report_form(command, "markdown", "Write a summary for a job page or a pull request", to_markdown);
  add_report_form(command, "table", "Write the Markdown table of areas against clients", area_table);
}

}  // namespace rmqconform::cli
