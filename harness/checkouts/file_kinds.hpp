#pragma once

#include <filesystem>
#include <initializer_list>
#include <string_view>

namespace rmqconform {

// Whether the last part of `path` matches one of these globs.
bool is_named(const std::filesystem::path& path, std::initializer_list<std::string_view> globs);

// Installed dependencies, build output, caches and version control.
bool is_derived_folder(const std::filesystem::path& folder);

// Logs, captures, and what editors and merges leave behind.
bool is_temporary(const std::filesystem::path& path);

// A report in any form, a known-failure list or a scenario, under any name.
bool is_rmqconform_file(std::string_view content);

}  // namespace rmqconform
