#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace rmqconform {

// Applies .gitignore files without git, so that an exported tree gives the same answers as a clone.
class IgnoreRules {
 public:
  // Only `top` and the folders below it supply rules.
  explicit IgnoreRules(std::filesystem::path top) : top_(std::move(top)) {}

  bool ignores(const std::filesystem::path& path, bool is_folder = false);

 private:
  struct Rule {
    std::vector<std::string> parts;
    bool negated = false;
    bool only_folders = false;
  };
  const std::vector<Rule>& rules_in(const std::filesystem::path& folder);

  std::filesystem::path top_;
  std::map<std::string, std::vector<Rule>> rules_;
};

}  // namespace rmqconform
