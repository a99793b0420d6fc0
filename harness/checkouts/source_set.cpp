#include "harness/checkouts/source_set.hpp"

#include <sys/stat.h>

#include <algorithm>

#include "base/digest.hpp"
#include "base/errors.hpp"
#include "base/files.hpp"
#include "base/text.hpp"
#include "harness/checkouts/file_kinds.hpp"
#include "harness/checkouts/manifest_text.hpp"

namespace rmqconform {

namespace fs = std::filesystem;

FileStamp stamp_of(const fs::path& path) {
  constexpr int64_t ns_per_second = 1'000'000'000;
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) {
    return {};
  }
  return {status.st_dev, status.st_ino, status.st_mode, status.st_size,
          status.st_ctim.tv_sec * ns_per_second + status.st_ctim.tv_nsec};
}

fs::path path_from(const fs::path& folder, std::string_view relative) {
  const fs::path path = (folder / relative).lexically_normal();
  return path.has_filename() ? path : path.parent_path();
}

bool is_within(const fs::path& path, const fs::path& folder) {
  return std::mismatch(folder.begin(), folder.end(), path.begin(), path.end()).first == folder.end();
}

std::string read_source(const fs::path& file) {
  return read_file(file, size_t{1} << 30U);
}

const FileStamp& SourceSet::look_at(const Path& path) {
  constexpr size_t most_paths = 200'000;
  const auto [known, is_new] = stamps_.try_emplace(path);
  if (is_new) {
    known->second = stamp_of(path);
  }
  if (stamps_.size() > most_paths) {
    throw UserError(path.parent_path().string() + ": a client's checkout may have at most 200,000 files");
  }
  return known->second;
}

bool SourceSet::is_file(const Path& path) {
  return S_ISREG(look_at(path).mode);
}

bool SourceSet::is_folder(const Path& path) {
  return S_ISDIR(look_at(path).mode);
}

std::string SourceSet::peek(const Path& file) {
  return is_file(file) ? read_source(file) : "";
}

std::vector<fs::path> SourceSet::entries(const Path& folder) {
  std::vector<Path> paths;
  if (!is_folder(folder)) {
    return paths;
  }
  std::error_code error;
  for (const Path& path : fs::directory_iterator(folder, fs::directory_options::skip_permission_denied, error)) {
    if (!is_temporary(path) && !(is_folder(path) && is_derived_folder(path))) {
      paths.push_back(path);
    }
  }
  if (error) {
    throw UserError(folder.string() + ": cannot read: " + error.message());
  }
  std::ranges::sort(paths, {}, [](const Path& path) -> const std::string& { return path.native(); });
  return paths;
}

// `above` holds the folders on the way here, so that a link back to one of them ends the walk.
void SourceSet::walk_below(const Path& path, const Filter& skips, std::vector<FileStamp>& above,
                           std::vector<Path>& files) {
  const FileStamp& stamp = look_at(path);
  const auto is_same = [&](const FileStamp& other) {
    return other.inode == stamp.inode && other.device == stamp.device;
  };
  if (std::error_code no_link; stamp.mode == 0) {
    needed_.push_back(path_from(path.parent_path(), fs::read_symlink(path, no_link).native()));
  }
  if ((skips && skips(path)) || std::ranges::any_of(above, is_same)) {
    return;
  }
  if (S_ISREG(stamp.mode)) {
    files.push_back(path);
    return;
  }
  needed_.push_back(path);
  above.push_back(stamp);
  for (const Path& entry : entries(path)) {
    walk_below(entry, skips, above, files);
  }
  above.pop_back();
}

std::vector<fs::path> SourceSet::walk(const Path& path, const Filter& skips) {
  std::vector<FileStamp> above;
  for (Path folder = path; folder.has_relative_path();) {
    folder = folder.parent_path();
    above.push_back(stamp_of(folder));
  }
  std::vector<Path> files;
  walk_below(path, skips, above, files);
  return files;
}

std::vector<fs::path> SourceSet::expand(const Path& folder, std::string_view glob) {
  std::vector<Path> paths{glob.starts_with('/') ? "/" : folder};
  for (const std::string_view part : split(glob, '/')) {
    std::vector<Path> deeper;
    for (const Path& path : paths) {
      if (part.find_first_of("*?[") == std::string_view::npos) {
        deeper.push_back(path_from(path, part));
        continue;
      }
      std::ranges::copy_if(entries(path), std::back_inserter(deeper),
                           [&](const Path& entry) { return glob_matches(part, entry.filename().native()); });
    }
    paths = std::move(deeper);
  }
  return paths;
}

bool SourceSet::needs(const Path& folder) const {
  return std::ranges::any_of(needed_, [&](const Path& path) { return is_within(path, folder); });
}

void SourceSet::keep(const Path& file, std::string_view content, Use use) {
  SourceFile& source = files_[file];
  source.digest = sha256(content);
  source.use = std::max(source.use, use);
  source.executable = (look_at(file).mode & S_IXUSR) != 0;
}

std::optional<std::string> SourceSet::add(const Path& file) {
  needed_.push_back(file);
  if (!is_file(file) || !added_.insert(file).second) {
    return std::nullopt;
  }
  std::string content = read_source(file);
  keep(file, content, Use::read);
  return content;
}

void SourceSet::add_tree(const Path& path, Use use, const Filter& skips) {
  for (const Path& file : walk(path, skips)) {
    if (const auto known = files_.find(file); known != files_.end()) {
      known->second.use = std::max(known->second.use, use);
    } else if (const std::string content = read_source(file); !is_rmqconform_file(content)) {
      // An empty file may be where the shell sends the output of this very run, so its copy stays empty.
      keep(file, content, content.empty() && use == Use::maybe ? Use::present : use);
      if (content.empty()) {
        files_.at(file).content = content;
      }
    }
  }
}

void SourceSet::make_relative(const Path& file, std::string_view named, const Path& folder) {
  constexpr std::string_view delimiters = " \t\r\n\"'`:>";
  if (!named.starts_with('/') || !files_.contains(file)) {
    return;
  }
  std::string relative = path_from(folder, named).lexically_relative(folder);
  relative.insert(0, relative.starts_with("../") ? "" : "./");
  SourceFile& source = files_.at(file);
  std::string content = " " + (source.content ? *source.content : read_source(file)) + " ";
  for (size_t at = 0; (at = content.find(named, at + 1)) != std::string::npos;) {
    if (contains(delimiters, content.substr(at - 1, 1)) && contains(delimiters, content.substr(at + named.size(), 1))) {
      content.replace(at, named.size(), relative);
    }
  }
  source.content = content.substr(1, content.size() - 2);
  source.digest = sha256(*source.content);
}

}  // namespace rmqconform
