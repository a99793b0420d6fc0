#include "reports/outputs.hpp"

#include <set>

#include "base/errors.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "reports/html.hpp"
#include "reports/junit.hpp"
#include "reports/markdown.hpp"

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

}  // namespace

void require_not_among(const std::vector<std::filesystem::path>& inputs, const std::filesystem::path& output) {
  for (const std::filesystem::path& input : inputs) {
    if (std::error_code absent; std::filesystem::equivalent(input, output, absent)) {
      throw UserError(output.string() + ": this is one of the files to read; write to another file");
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

void write_reports(const Report& report, const ReportPaths& paths) {
  std::vector<std::string> errors;
  for (const Output& output : wanted_outputs(paths)) {
    try {
      write_file(output.path, output.render(report));
    } catch (const UserError& error) {
      errors.emplace_back(error.what());
    }
  }
  if (!errors.empty()) {
    throw UserError(join(errors, "\n"));
  }
}

}  // namespace rmqconform
