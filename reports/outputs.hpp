#pragma once

#include <filesystem>

#include "reports/report.hpp"

namespace rmqconform {

// Where each form of a report goes. An empty path means that the form is not wanted.
struct ReportPaths {
  std::filesystem::path json;
  std::filesystem::path junit;
  std::filesystem::path html;
  std::filesystem::path markdown;
};

// Throws UserError, also if two forms would overwrite each other. Call it before the run.
void require_writable(const ReportPaths& paths);
// Each file is written whole or not at all. If one cannot be, the others still are, and then it throws UserError.
void write_reports(const Report& report, const ReportPaths& paths);

}  // namespace rmqconform
