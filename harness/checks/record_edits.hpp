#pragma once

#include <string_view>

#include "base/json.hpp"

// Small changes to a decoded record, from which journal mutants are made.
namespace rmqconform {

// A list on the way stands for each of its items, as in patterns.
void set_at(Json& record, std::string_view path, const Json& value);
// A value of the same type that is not equal to `value`.
Json something_else(const Json& value);

// Changes `record` until it matches `pattern`, or until it does not. Returns whether that could be done.
bool make_match(Json& record, const Json& pattern);
bool make_mismatch(Json& record, const Json& pattern);

}  // namespace rmqconform
