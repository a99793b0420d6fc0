#pragma once

#include <string_view>

#include "base/json.hpp"

namespace rmqconform {

// Throws ValueError at the first place where `value` breaks a schema in schemas/. `schema` is a file name with an
// optional fragment, such as "rule.schema.json" or "cluster.schema.json#/definitions/topic".
void check_schema(const Json& value, std::string_view schema);

}  // namespace rmqconform
