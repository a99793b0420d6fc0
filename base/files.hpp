#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace rmqconform {

// All three throw a UserError that names the file and the cause.
std::string read_file(const std::filesystem::path& path, size_t max_bytes);
// The file has its old content or all of the new, whatever happens. A device or pipe is written in place.
void write_file(const std::filesystem::path& path, std::string_view content);
// Lets a long run refuse a bad output path before it starts.
void require_writable(const std::filesystem::path& path);

}  // namespace rmqconform
