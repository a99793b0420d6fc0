#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "harness/checkouts/build_systems.hpp"
#include "harness/checkouts/source_set.hpp"

namespace rmqconform {

// The files that a build of a checkout or a package reads, as they were when this object was made. A build sees only a
// copy of these, so a file that is not in the cache key cannot change it.
class Checkout {
 public:
  // `build_system` is cargo, go, installed, maven, npm or python. With none, the build may read anything at `path`.
  explicit Checkout(const std::filesystem::path& path, const std::string& build_system = {},
                    const PackageNames& packages = {});

  // For a package, both are its file.
  const ProjectFolders& folders() const { return folders_; }
  // The deepest folder that holds all of the files.
  const std::filesystem::path& root() const { return root_; }
  const SourceSet& sources() const { return sources_; }

  // The identity of the build: "sha256:" and hex digits. That of a package is its plain SHA-256.
  std::string content_hash() const;
  // A line for each file as sha256sum writes it, with the path from root(), and "*" before that of an executable.
  std::string checksums() const;

  // Makes `copy` hold what root() does, and only our files. Files that are right keep their times, and no file is
  // changed in place. npm's node_modules and Maven's target folders stay.
  void update_copy(const std::filesystem::path& copy) const;

  // The git submodules that the build needs and that have not been fetched.
  std::vector<std::filesystem::path> missing_submodules() const;

 private:
  SourceSet sources_;
  ProjectFolders folders_;
  std::filesystem::path root_;
};

}  // namespace rmqconform
