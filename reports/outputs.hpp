#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "reports/report.hpp"

namespace rmqconform {

// Where each form of a report goes. An empty path means that the form is not wanted.
struct ReportPaths {
  std::filesystem::path json;
  std::filesystem::path junit;
  std::filesystem::path html;
  std::filesystem::path markdown;
  // Only the owner may read the files. Set it when they hold real names or data. A report of `exec` always does.
  bool is_private = false;
};

// Throws UserError if writing `output` would destroy one of the files that the command reads, under any name.
// An input may be a folder, such as a client's checkout. A file in it may be replaced only if it is an earlier report.
void require_not_among(const std::vector<std::filesystem::path>& inputs, const std::filesystem::path& output);
// Throws UserError, also if a form would overwrite another or one of `inputs`. Call it before the run.
void require_writable(const ReportPaths& paths, const std::vector<std::filesystem::path>& inputs = {});
// Each file is written whole or not at all. If one cannot be, the others still are, and then it throws UserError.
void write_reports(Report report, const ReportPaths& paths);

// As write_file. A private file can be read only by its owner, also if it replaces one that others could read.
void write_output(const std::filesystem::path& path, std::string_view content, bool is_private);
// Whether only its owner may read it, so that what is made from it must be private too.
bool is_private_file(const std::filesystem::path& path);

}  // namespace rmqconform
