#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "harness/checkouts/source_set.hpp"

namespace rmqconform {

struct ProjectFolders {
  std::filesystem::path client;     // The client's own module or package.
  std::filesystem::path workspace;  // Where its build starts.
};

// Each finds the client in the folder that the user named, and adds what its build reads. `packages` are the client's
// name in that build system, and then the others that the driver needs. Each throws a UserError if it finds no client.
using PackageNames = std::vector<std::string>;
ProjectFolders add_cargo_sources(SourceSet& sources, const std::filesystem::path& named, const PackageNames& packages);
ProjectFolders add_go_sources(SourceSet& sources, const std::filesystem::path& named, const PackageNames& packages);
ProjectFolders add_maven_sources(SourceSet& sources, const std::filesystem::path& named, const PackageNames& packages);
ProjectFolders add_npm_sources(SourceSet& sources, const std::filesystem::path& named, const PackageNames& packages);
ProjectFolders add_python_sources(SourceSet& sources, const std::filesystem::path& named, const PackageNames& packages);
// For a C or C++ library that is installed in `named`. `packages` are the library's name and one of its headers.
ProjectFolders add_installed_sources(SourceSet& sources, const std::filesystem::path& named,
                                     const PackageNames& packages);

// The least deep folder at or below `top` that `fits`.
std::optional<std::filesystem::path> find_folder(SourceSet& sources, const std::filesystem::path& top,
                                                 const SourceSet::Filter& fits);

// `folder` and those above it, up to the top of its git repository. With no repository, up to the home folder, whose
// files belong to the user and not to a checkout.
std::vector<std::filesystem::path> enclosing_folders(const std::filesystem::path& folder);

}  // namespace rmqconform
