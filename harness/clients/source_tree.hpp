#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace rmqconform {

// The folder that a build of `path` needs: the workspace or multi-module project that it is part of, or else itself.
std::filesystem::path workspace_of(const std::filesystem::path& path);

// Follows links, and leaves out version control, dependencies and build output.
std::vector<std::filesystem::path> sources_in(const std::filesystem::path& folder);

// Both take a file or the sources in a folder. The hash is "sha256:" and hex digits; a file's is its plain SHA-256.
std::string content_hash(const std::filesystem::path& path);
void copy_sources(const std::filesystem::path& from, const std::filesystem::path& to);

}  // namespace rmqconform
