#pragma once

#include <string>
#include <string_view>

#include "base/json.hpp"

namespace rmqconform::wire {

// Remoting bodies may have bare numbers and whole objects as keys. Such a key becomes a string that holds its JSON
// text. Throws DecodeError.
Json parse_loose_json(std::string_view source);
// The reverse for objects: a key that holds the text of an object is written bare.
std::string write_loose_json(const Json& value);

}  // namespace rmqconform::wire
