#include "harness/cli/report_lists.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <iostream>

#include "base/counted.hpp"
#include "base/files.hpp"
#include "harness/cli/report.hpp"
#include "harness/scenario/known_list.hpp"
#include "reports/list_update.hpp"
#include "reports/summary.hpp"
#include "reports/terminal.hpp"

namespace rmqconform::cli {

ListWriter::ListWriter(std::filesystem::path path, const std::string& known_failures_argument)
    : path_(std::move(path)) {
  rmqconform::require_writable(path_);
  if (std::error_code absent;
      is_regular_file(path_, absent) && file_size(path_, absent) > 0 && !path_.string().starts_with("/dev/std")) {
    try {
      old_list_.emplace(Document::read(path_));
    } catch (const UserError& error) {
      throw UserError(fmt::format("{} ({} was not changed)", error.what(), path_.string()));
    }
  } else if (!published_list(known_failures_argument)) {
    old_list_ = read_known_failures(known_failures_argument);
  }
}

void ListWriter::write(const std::vector<Report>& reports, std::vector<std::string> existing_ids) const {
  const ListUpdate update = update_known_failures(
      reports, {old_list_, published_list(client_to_list(reports, old_list_)), std::move(existing_ids)});
  write_file(path_, update.text);
  for (const std::string& note : update.notes) {
    std::cerr << "Note: " << one_line(note) << '\n';
  }
  std::cerr << fmt::format("Wrote {} with {}: {} added, {} removed, {} narrowed{}\n", one_line(path_.string()),
                           counted(update.entries, "entry", "entries"), update.added, update.removed, update.narrowed,
                           update.unexamined == 0 ? "" : fmt::format("; {} without a cause yet", update.unexamined));
}

void add_report_known_failures(CLI::App& parent) {
  struct Options {
    std::vector<std::filesystem::path> files;
    std::filesystem::path output;
  };
  const auto options = std::make_shared<Options>();
  CLI::App& command =
      *parent.add_subcommand("known-failures", "Make or update a list that accepts the reports' failures");
  command.add_option("reports", options->files, "JSON reports of one client")->required()->type_name("FILE");
  add_report_path(command, "-o,--output", options->output, "The list to write or update")->required();
  command.footer(
      "New failures are added, and entries that now pass are removed. Comments, causes and the entries that the\n"
      "reports did not judge stay.\n\n"
      "Example:\n  rmqconform report known-failures report.json -o known-failures.json");
  on_run(command, [options] {
    require_not_among(options->files, options->output);
    const ListWriter writer(options->output);
    std::vector<Report> reports;
    for (const std::filesystem::path& file : options->files) {
      if (Tally(reports.emplace_back(read_report(file)).scenarios).judged() == 0) {
        throw UserError(file.string() + ": no scenario was judged in this run");
      }
    }
    writer.write(reports, existing_ids());
    return 0;
  });
}

}  // namespace rmqconform::cli
