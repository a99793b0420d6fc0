#include "harness/checkouts/build_systems.hpp"

#include <algorithm>
#include <cstdlib>

namespace rmqconform {

namespace fs = std::filesystem;

std::optional<fs::path> find_folder(SourceSet& sources, const fs::path& top, const SourceSet::Filter& fits) {
  constexpr int most_levels = 6;
  std::vector<fs::path> folders{top};
  for (int level = 0; level < most_levels; ++level) {
    if (const auto found = std::ranges::find_if(folders, fits); found != folders.end()) {
      return fs::canonical(*found);
    }
    std::vector<fs::path> deeper;
    for (const fs::path& folder : folders) {
      std::ranges::copy_if(sources.entries(folder), std::back_inserter(deeper),
                           [&](const fs::path& entry) { return sources.is_folder(entry); });
    }
    folders = std::move(deeper);
  }
  return std::nullopt;
}

std::vector<fs::path> enclosing_folders(const fs::path& folder) {
  const char* home = std::getenv("HOME");
  std::vector<fs::path> folders{folder};
  for (std::error_code ignored; folders.back().has_relative_path() && !fs::exists(folders.back() / ".git", ignored);) {
    const fs::path parent = folders.back().parent_path();
    if (home != nullptr && fs::equivalent(parent, home, ignored)) {
      break;
    }
    folders.push_back(parent);
  }
  return folders;
}

}  // namespace rmqconform
