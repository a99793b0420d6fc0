#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace rmqconform {

// How sure we are that a build reads a file. The build gets every file of a set, and every file is in its cache key.
// The difference is in the build's identity.
enum class Use {
  present,  // Never part of the identity.
  maybe,    // Part of it unless git ignores the file.
  read,     // Always part of it.
};

struct SourceFile {
  std::string digest;
  Use use = Use::present;
  bool executable = false;
  std::optional<std::string> content;  // Set if the copy must differ from the original.
};

// What stat() says of a path. It is all zero if nothing is there.
struct FileStamp {
  uint64_t device = 0;
  uint64_t inode = 0;
  uint32_t mode = 0;
  int64_t size = 0;
  int64_t changed_ns = 0;

  bool operator==(const FileStamp&) const = default;
};
FileStamp stamp_of(const std::filesystem::path& path);

// `folder / relative`, with no "..", "." or final slash.
std::filesystem::path path_from(const std::filesystem::path& folder, std::string_view relative);
// True of the folder itself too.
bool is_within(const std::filesystem::path& path, const std::filesystem::path& folder);

// Collects the files that a build reads. Paths are absolute, and symbolic links are followed. A path that does not
// exist is skipped. All functions throw a UserError if a file cannot be read.
class SourceSet {
 public:
  using Path = std::filesystem::path;
  using Filter = std::function<bool(const Path&)>;

  bool is_file(const Path& path);
  bool is_folder(const Path& path);
  // Reads a file without adding it. Empty if there is none.
  std::string peek(const Path& file);
  // The entries of a folder, sorted, without derived folders and temporary files.
  std::vector<Path> entries(const Path& folder);
  // The files at or below `path`, without the files and folders that `skips` names.
  std::vector<Path> walk(const Path& path, const Filter& skips = {});
  // The paths that a shell glob names.
  std::vector<Path> expand(const Path& folder, std::string_view glob);

  // Returns the content the first time only, so that a caller who follows its references cannot loop.
  std::optional<std::string> add(const Path& file);
  // Adds the files that walk() gives, except rmqconform's own.
  void add_tree(const Path& path, Use use, const Filter& skips = {});
  // Where the added `file` names an absolute path, makes its copy name the same place relative to `folder`.
  void make_relative(const Path& file, std::string_view named, const Path& folder);

  const std::map<std::string, SourceFile>& files() const { return files_; }
  // Whether something at or below `folder` was to be added, even if it was not there.
  bool needs(const Path& folder) const;
  // Every path that we looked at, as it was before we read it.
  const std::map<std::string, FileStamp>& stamps() const { return stamps_; }

 private:
  const FileStamp& look_at(const Path& path);
  void walk_below(const Path& path, const Filter& skips, std::vector<FileStamp>& above, std::vector<Path>& files);
  void keep(const Path& file, std::string_view content, Use use);

  std::map<std::string, SourceFile> files_;
  std::map<std::string, FileStamp> stamps_;
  std::set<std::string> added_;
  std::vector<Path> needed_;
};

std::string read_source(const std::filesystem::path& file);

}  // namespace rmqconform
