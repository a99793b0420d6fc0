#include "harness/clients/source_tree.hpp"

#include <algorithm>
#include <vector>

#include "base/digest.hpp"
#include "base/errors.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace rmqconform {
namespace {

namespace fs = std::filesystem;

constexpr size_t most_files = 200'000;
constexpr size_t largest_file = size_t{1} << 30U;

bool has_any(const fs::path& folder, std::initializer_list<const char*> names) {
  return std::ranges::any_of(names, [&](const char* name) { return fs::exists(folder / name); });
}

bool is_derived(const fs::path& path) {
  const fs::path name = path.filename();
  return name == ".git" || name == "node_modules" || name == "__pycache__" ||
         (fs::is_directory(path) && has_any(path, {"pyvenv.cfg", "CACHEDIR.TAG"})) ||
         (name == "target" && has_any(path.parent_path(), {"pom.xml", "Cargo.toml"}));
}

// `above` holds the folders on the way here, so that a link back to one of them ends the walk.
void list_sources(const fs::path& folder, std::vector<fs::path> above, std::vector<fs::path>& files) {
  const fs::path real = fs::canonical(folder);
  if (std::ranges::find(above, real) != above.end()) {
    return;
  }
  above.push_back(real);
  for (const fs::path& path : fs::directory_iterator(folder)) {
    std::error_code dangling;
    if (fs::is_regular_file(path, dangling) && !is_derived(path)) {
      files.push_back(path);
    } else if (fs::is_directory(path, dangling) && !is_derived(path)) {
      list_sources(path, above, files);
    }
    if (files.size() > most_files) {
      throw UserError(above.front().string() + ": more than 200,000 files, which is too many for a client's checkout");
    }
  }
}

}  // namespace

fs::path workspace_of(const fs::path& path) {
  constexpr int most_levels = 3;
  fs::path workspace = path;
  fs::path folder = path;
  for (int level = 0; level < most_levels && fs::is_directory(path); ++level) {
    if (fs::exists(folder / ".git") || is_derived(folder)) {
      break;
    }
    folder = folder.parent_path();
    // The gRPC clients share their repository's protos.
    if (has_any(folder, {"pom.xml", "Cargo.toml", "go.work", "protos"}) && !is_derived(folder)) {
      workspace = folder;
    }
  }
  return workspace;
}

std::vector<fs::path> sources_in(const fs::path& folder) {
  std::vector<fs::path> files;
  list_sources(folder, {}, files);
  std::ranges::sort(files);
  return files;
}

std::string content_hash(const fs::path& path) {
  std::string content;
  if (fs::is_directory(path)) {
    for (const fs::path& file : sources_in(path)) {
      content += file.lexically_relative(path).string() + '\0' + sha256(read_file(file, largest_file));
    }
  } else {
    content = read_file(path, largest_file);
  }
  return "sha256:" + lower(to_hex(sha256(content)));
}

void copy_sources(const fs::path& from, const fs::path& to) {
  const bool is_folder = fs::is_directory(from);
  fs::create_directories(is_folder ? to : to.parent_path());
  for (const fs::path& file : is_folder ? sources_in(from) : std::vector{from}) {
    const fs::path copy = is_folder ? to / file.lexically_relative(from) : to;
    fs::create_directories(copy.parent_path());
    fs::copy_file(file, copy);
    fs::permissions(copy, fs::perms::owner_write, fs::perm_options::add);
  }
}

}  // namespace rmqconform
