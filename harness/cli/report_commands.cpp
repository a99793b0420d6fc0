#include <unistd.h>

#include <CLI/CLI.hpp>
#include <iostream>
#include <memory>

#include "harness/cli/report.hpp"
#include "harness/cli/report_lists.hpp"
#include "reports/coverage.hpp"
#include "reports/diff.hpp"
#include "reports/html.hpp"
#include "reports/junit.hpp"
#include "reports/markdown.hpp"
#include "reports/merge.hpp"
#include "reports/summary.hpp"
#include "reports/terminal.hpp"

namespace rmqconform::cli {
namespace {

using ReportFiles = std::vector<std::filesystem::path>;

Report read_and_merge(const ReportFiles& files) {
  std::vector<NamedReport> parts;
  parts.reserve(files.size());
  for (const std::filesystem::path& file : files) {
    parts.push_back({file.string(), read_report(file)});
  }
  return merge_reports(std::move(parts));
}

// A single shard can be shown, though it cannot be merged.
Report read_to_show(const ReportFiles& files) {
  Report report = files.size() == 1 ? read_report(files.front()) : read_and_merge(files);
  align_result_with_run(report);
  return report;
}

void add_report_files(CLI::App& command, ReportFiles& files) {
  command.add_option("reports", files, "JSON reports; several are merged first")->required()->type_name("FILE");
}

void add_report_merge(CLI::App& parent) {
  struct Options {
    ReportFiles files;
    ReportPaths paths;
  };
  const auto options = std::make_shared<Options>();
  CLI::App& command = *parent.add_subcommand("merge", "Join the reports of shards and clients");
  command.add_option("reports", options->files, "JSON reports")->required()->type_name("FILE");
  add_report_path(command, "-o,--output", options->paths.json, "Write the merged JSON report")->required();
  add_derived_report_options(command, options->paths);
  command.footer(
      "Exits with the merged report's status, or with 2 if a shard is missing, repeated or from another build.\n\n"
      "Example:\n  rmqconform report merge shard-*.json -o all.json --html all.html");
  on_run(command, [options] {
    ReportPaths& paths = options->paths;
    require_writable(paths, options->files);
    paths.is_private = std::ranges::any_of(options->files, is_private_file);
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
    ReportFiles files;
    std::filesystem::path output;
  };
  const auto options = std::make_shared<Options>();
  CLI::App& command = *parent.add_subcommand(name, help);
  add_report_files(command, options->files);
  add_report_path(command, "-o,--output", options->output, "Where to write (default: standard output)");
  command.footer("Exits 0 whatever the verdict.\n\nExample:\n  rmqconform report " + name + " node.json java.json");
  on_run(command, [options, render] {
    require_not_among(options->files, options->output);
    const std::string content = render(read_to_show(options->files));
    if (!options->output.empty()) {
      write_output(options->output, content, std::ranges::any_of(options->files, is_private_file));
    } else {
      std::cout << content;
    }
    return 0;
  });
}

void add_report_summary(CLI::App& parent) {
  struct Options {
    ReportFiles files;
    bool verbose = false;
  };
  const auto options = std::make_shared<Options>();
  CLI::App& command = *parent.add_subcommand("summary", "Show the failures by harm and cause, as the run did");
  add_report_files(command, options->files);
  command.add_flag("--verbose", options->verbose, "Show every cause, and the details of each failure");
  command.footer("Exits 0 whatever the verdict.\n\nExample:\n  rmqconform report summary report.json --verbose");
  on_run(command, [options] {
    std::cout << report_text(read_to_show(options->files), use_colour(STDOUT_FILENO), options->verbose);
    return 0;
  });
}

}  // namespace

void add_report(CLI::App& app) {
  CLI::App& command = *app.add_subcommand("report", "Show, merge, compare and convert JSON reports");
  command.require_subcommand(1);
  add_report_summary(command);
  add_report_merge(command);
  add_report_diff(command);
  add_report_known_failures(command);
  add_report_form(command, "coverage", "List which operations were tested with which faults", coverage_text);
  add_report_form(command, "html", "Write one self-contained page", to_html);
  add_report_form(command, "junit", "Write JUnit XML", to_junit);
  add_report_form(command, "markdown", "Write a summary for a job page or a pull request", to_markdown);
  add_report_form(command, "table", "Write a Markdown table of results by area and client", area_table);
}

}  // namespace rmqconform::cli
