#pragma once

#include <string_view>

#include "base/json.hpp"

namespace rmqconform {

// The `schema` key of reports and of known-failure lists.
constexpr int format_version = 1;

// Throws ValueError. The version comes first, since a later format would be refused for some key that is new in it.
void check_format(const Json& root, std::string_view kind, std::string_view schema_file);

}  // namespace rmqconform
