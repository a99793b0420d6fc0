#pragma once

#include <boost/json/array.hpp>
#include <boost/json/object.hpp>
#include <boost/json/value.hpp>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace rmqconform {

// Beware that `Json copy{other}` makes an array of one; write `Json copy = other`.
using Json = boost::json::value;
using JsonObject = boost::json::object;
using JsonArray = boost::json::array;

// Readers that never throw: a missing key, or a value of another type, gives null, the fallback or an empty container.
const Json& member(const Json& object, std::string_view key);
inline bool has(const Json& object, std::string_view key) {
  return !member(object, key).is_null();
}
std::string_view as_text(const Json& value, std::string_view fallback = {});
int64_t as_integer(const Json& value, int64_t fallback = 0);
std::string text(const Json& object, std::string_view key, std::string_view fallback = {});
int64_t integer(const Json& object, std::string_view key, int64_t fallback = 0);
double real(const Json& object, std::string_view key, double fallback = 0);
bool flag(const Json& object, std::string_view key, bool fallback = false);
const JsonArray& items(const Json& object, std::string_view key);
const JsonObject& members(const Json& object, std::string_view key);

// An array as it is, null as no items, and anything else as one item.
JsonArray as_list(const Json& value);
// A name or a list of names.
std::vector<std::string> names_in(const Json& written);

// Strict JSON from a peer, nested at most 64 deep. Throws DecodeError.
Json parse_json(std::string_view source);

// These write valid UTF-8 whatever the strings hold. `pretty` indents, and keeps on one line what fits 120 columns.
std::string compact(const Json& value);
std::string pretty(const Json& value);
void append_json_string(std::string& out, std::string_view source);

}  // namespace rmqconform
