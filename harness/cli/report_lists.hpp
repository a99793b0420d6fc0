#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "reports/known_failures.hpp"

namespace CLI {
class App;
}

namespace rmqconform::cli {

// A known-failure list that a command will write. Make it before the run, since it throws UserError if the file cannot
// be written, or is there and is not a list.
class ListWriter {
 public:
  // If the file is new, the list starts as the file that `known_failures_argument` names, unless that is one of ours.
  explicit ListWriter(std::filesystem::path path, const std::string& known_failures_argument = {});

  // Writes the list, and says on standard error what changed.
  void write(const std::vector<Report>& reports, std::vector<std::string> existing_ids) const;

 private:
  std::filesystem::path path_;
  std::optional<KnownFailures> old_list_;
};

void add_report_known_failures(CLI::App& parent);

}  // namespace rmqconform::cli
