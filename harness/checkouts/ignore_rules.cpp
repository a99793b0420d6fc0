#include "harness/checkouts/ignore_rules.hpp"

#include <fstream>
#include <span>

#include "base/text.hpp"

namespace rmqconform {
namespace {

bool parts_match(std::span<const std::string> pattern, std::span<const std::string> path) {
  if (pattern.empty() || path.empty()) {
    return pattern.empty() && path.empty();
  }
  if (pattern.front() == "**") {
    return pattern.size() == 1 || parts_match(pattern.subspan(1), path) || parts_match(pattern, path.subspan(1));
  }
  return glob_matches(pattern.front(), path.front()) && parts_match(pattern.subspan(1), path.subspan(1));
}

}  // namespace

const std::vector<IgnoreRules::Rule>& IgnoreRules::rules_in(const std::filesystem::path& folder) {
  const auto [known, is_new] = rules_.try_emplace(folder);
  if (!is_new) {
    return known->second;
  }
  for (const char* name : {".git/info/exclude", ".gitignore"}) {
    std::ifstream file(folder / name);
    for (std::string line; std::getline(file, line);) {
      line.erase(line.find_last_not_of(" \r") + 1);
      if (line.empty() || line.starts_with('#')) {
        continue;
      }
      Rule rule{.negated = line.starts_with('!'), .only_folders = line.ends_with('/')};
      line.erase(0, rule.negated ? 1 : 0);
      if (line.find('/') >= line.size() - 1) {
        rule.parts.emplace_back("**");
      }
      for (const std::string_view part : split(line, '/')) {
        rule.parts.emplace_back(part);
      }
      known->second.push_back(std::move(rule));
    }
  }
  return known->second;
}

bool IgnoreRules::ignores(const std::filesystem::path& path, bool is_folder) {
  const std::filesystem::path relative = path.lexically_relative(top_);
  const std::vector<std::string> parts(relative.begin(), relative.end());
  if (parts.empty() || parts.front() == "..") {
    return false;
  }
  // Nothing below an ignored folder can be included again.
  for (size_t end = 1; end <= parts.size(); ++end) {
    bool ignored = false;
    std::filesystem::path folder = top_;
    for (size_t begin = 0; begin < end; folder /= parts[begin++]) {
      for (const Rule& rule : rules_in(folder)) {
        if ((end < parts.size() || is_folder || !rule.only_folders) &&
            parts_match(rule.parts, std::span(parts).subspan(begin, end - begin))) {
          ignored = !rule.negated;
        }
      }
    }
    if (ignored) {
      return true;
    }
  }
  return false;
}

}  // namespace rmqconform
