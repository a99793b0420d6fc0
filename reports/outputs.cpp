#include "reports/outputs.hpp"

#include <sys/stat.h>

#include <fstream>
#include <set>

#include "base/errors.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "reports/html.hpp"
#include "reports/junit.hpp"
#include "reports/markdown.hpp"
#include "reports/summary.hpp"

namespace rmqconform {
namespace {

struct Output {
  std::filesystem::path path;
  std::string (*render)(const Report&);
};

std::vector<Output> wanted_outputs(const ReportPaths& paths) {
  std::vector<Output> outputs = {{paths.json, [](const Report& report) { return pretty(to_json(report)) + "\n"; }},
                                 {paths.junit, to_junit},
                                 {paths.html, to_html},
                                 {paths.markdown, to_markdown}};
  std::erase_if(outputs, [](const Output& output) { return output.path.empty(); });
  return outputs;
}

// Whether the file starts as one of our forms of a report, or as a known-failure list.
bool is_own_output(const std::filesystem::path& path) {
  std::string start(2048, '\0');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  const auto holds = [&](std::string_view words) { return start.find(words) != std::string::npos; };
  return (holds("\"schema\"") && (holds("\"verdict\"") || holds("\"client\"") || holds("\"failures\""))) ||
         holds("<testsuites name=\"rmqconform") || holds(" - RocketMQ conformance</title>") ||
         start.starts_with("## RocketMQ conformance of");
}

bool is_source_in(const std::filesystem::path& folder, const std::filesystem::path& path) {
  std::error_code absent;
  if (!is_directory(folder, absent) || !is_regular_file(path, absent) || file_size(path, absent) == 0 ||
      path.string().starts_with("/dev/")) {
    return false;
  }
  const std::filesystem::path inside = relative(path, folder, absent);
  return !inside.empty() && *inside.begin() != ".." && !is_own_output(path);
}

}  // namespace

void require_not_among(const std::vector<std::filesystem::path>& inputs, const std::filesystem::path& output) {
  for (const std::filesystem::path& input : inputs) {
    if (std::error_code absent; std::filesystem::equivalent(input == "-" ? "/dev/stdin" : input, output, absent)) {
      throw UserError(output.string() + ": this is one of the files to read; write to another file");
    }
    if (is_source_in(input, output)) {
      throw UserError(output.string() + ": this file is part of " + input.string() +
                      ", which the command reads; write to another file, or delete this one first");
    }
  }
}

void require_writable(const ReportPaths& paths, const std::vector<std::filesystem::path>& inputs) {
  std::set<std::filesystem::path> taken;
  for (const Output& output : wanted_outputs(paths)) {
    require_not_among(inputs, output.path);
    require_writable(output.path);
    if (!is_other(output.path) && !taken.insert(weakly_canonical(absolute(output.path))).second) {
      throw UserError(output.path.string() + ": named for two forms of the report; give each its own file");
    }
  }
}

void write_output(const std::filesystem::path& path, std::string_view content, bool is_private) {
  if (!is_private) {
    write_file(path, content);
    return;
  }
  using std::filesystem::perms;
  // The new file takes the mode of the old one.
  if (std::error_code absent; is_regular_file(path, absent)) {
    permissions(path, perms::group_all | perms::others_all, std::filesystem::perm_options::remove, absent);
  }
  struct PrivateUmask {
    mode_t before = umask(S_IRWXG | S_IRWXO);
    ~PrivateUmask() { umask(before); }
  } const while_writing;
  write_file(path, content);
}

bool is_private_file(const std::filesystem::path& path) {
  using std::filesystem::perms;
  std::error_code absent;
  return is_regular_file(path, absent) &&
         (status(path, absent).permissions() & (perms::group_read | perms::others_read)) == perms::none;
}

void write_reports(Report report, const ReportPaths& paths) {
  align_result_with_run(report);
  std::vector<std::string> errors;
  for (const Output& output : wanted_outputs(paths)) {
    try {
      write_output(output.path, output.render(report), paths.is_private || report.command == "exec");
    } catch (const UserError& error) {
      errors.emplace_back(error.what());
    }
  }
  if (!errors.empty()) {
    throw UserError(join(errors, "\n"));
  }
}

}  // namespace rmqconform
