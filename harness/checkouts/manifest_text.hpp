#pragma once

#include <string_view>
#include <vector>

#include "base/json.hpp"

namespace rmqconform {

// These find the paths that a build file names. They accept any text: the build tool reports what is wrong with it.

inline bool contains(std::string_view source, std::string_view part) {
  return source.find(part) != std::string_view::npos;
}

std::string_view trimmed(std::string_view source, std::string_view characters = " \t\r\n");
std::vector<std::string_view> words_in(std::string_view source, std::string_view separators = " \t\r\n");
// What stands between two single, double or back quotes on one line.
std::vector<std::string_view> quoted_in(std::string_view source);
// A JSON object that may have comments and trailing commas, as tsconfig.json does. Null for anything else.
Json parse_manifest_json(std::string_view source);

}  // namespace rmqconform
