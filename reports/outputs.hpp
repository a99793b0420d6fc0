#pragma once

#include <filesystem>

#include <vector>
#include "reports/report.hpp"

namespace rmqconform {

// Where each form of a report goes. An empty path means that the form is not wanted.
struct ReportPaths {
  std::filesystem::path json;
  std::filesystem::path junit;
  std::filesystem::path html;
  std::filesystem::path markdown;
};

// Throws UserError if writing `output` would destroy one of the files that the command reads.
void require_not_among(const std::vector<std::filesystem::path>& inputs, const std::filesystem::path& output);
// Throws UserError, also if a form would overwrite another or one of `inputs`. Call it before the run.
void require_writable(const ReportPaths& paths, const std::vector<std::filesystem::path>& inputs = {});
// Each file is written whole or not at all. If one cannot be, the others still are, and then it throws UserError.
void write_reports(const Report& report, const ReportPaths& paths);

}  // namespace rmqconform
