#pragma once

#include <span>
#include <string_view>

namespace rmqconform {

// A source file that the build put into the binary, by its path from the project's root. See cmake/embed.cmake.
struct EmbeddedFile {
  std::string_view path;
  std::string_view content;
};
using EmbeddedFiles = std::span<const EmbeddedFile>;

inline const EmbeddedFile* find_embedded(EmbeddedFiles files, std::string_view path) {
  for (const EmbeddedFile& file : files) {
    if (file.path == path) {
      return &file;
    }
  }
  return nullptr;
}

EmbeddedFiles embedded_schemas();

}  // namespace rmqconform
