#include "base/json.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <cmath>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace rmqconform {
namespace {

constexpr size_t line_width = 120;

constexpr auto needs_no_escape = [] {
  std::array<bool, 256> table{};
  for (size_t byte = ' '; byte <= '~'; ++byte) {
    table[byte] = byte != '"' && byte != '\\';
  }
  return table;
}();

// Stops early once `out` passes `limit`, since the caller then throws the line away.
void write_line(std::string& out, const Json& value, bool spaced, size_t limit = std::string::npos) {
  std::string_view separator;
  const std::string_view comma = spaced ? ", " : ",";
  if (const auto* object = value.if_object()) {
    out += '{';
    for (const auto* item = object->begin(); item != object->end() && out.size() <= limit; ++item) {
      out += std::exchange(separator, comma);
      append_json_string(out, item->key());
      out += spaced ? ": " : ":";
      write_line(out, item->value(), spaced, limit);
    }
    out += '}';
  } else if (const auto* array = value.if_array()) {
    out += '[';
    for (const auto* item = array->begin(); item != array->end() && out.size() <= limit; ++item) {
      out += std::exchange(separator, comma);
      write_line(out, *item, spaced, limit);
    }
    out += ']';
  } else if (value.is_string()) {
    append_json_string(out, value.get_string());
  } else if (value.is_int64()) {
    out += fmt::format_int(value.get_int64()).c_str();
  } else if (value.is_double()) {
    // Boost.JSON would write 1.5 as 1.5E0.
    out += std::isfinite(value.get_double()) ? fmt::to_string(value.get_double()) : "null";
  } else {
    out += boost::json::serialize(value);
  }
}

void write_indented(std::string& out, const Json& value, size_t indent, size_t column) {
  const size_t start = out.size();
  const size_t limit = start + line_width - std::min(column + 1, line_width);
  write_line(out, value, true, limit);
  if (out.size() <= limit || !value.is_structured()) {
    return;
  }
  out.resize(start);
  const size_t inner = indent + 2;
  std::string_view separator = "\n";
  out += value.is_object() ? '{' : '[';
  if (value.is_object()) {
    for (const auto& item : value.get_object()) {
      out.append(std::exchange(separator, ",\n")).append(inner, ' ');
      append_json_string(out, item.key());
      out += ": ";
      write_indented(out, item.value(), inner, inner + item.key().size() + 4);
    }
  } else {
    for (const Json& item : value.get_array()) {
      out.append(std::exchange(separator, ",\n")).append(inner, ' ');
      write_indented(out, item, inner, inner);
    }
  }
  out.append(1, '\n').append(indent, ' ').append(1, value.is_object() ? '}' : ']');
}

}  // namespace

const Json& member(const Json& object, std::string_view key) {
  static const Json absent;
  const Json* found = object.is_object() ? object.get_object().if_contains(key) : nullptr;
  return found != nullptr ? *found : absent;
}

std::string_view as_text(const Json& value, std::string_view fallback) {
  return value.is_string() ? std::string_view(value.get_string()) : fallback;
}

int64_t as_integer(const Json& value, int64_t fallback) {
  boost::json::error_code error;
  const auto number = value.to_number<int64_t>(error);
  return error ? fallback : number;
}

std::string text(const Json& object, std::string_view key, std::string_view fallback) {
  return std::string(as_text(member(object, key), fallback));
}

int64_t integer(const Json& object, std::string_view key, int64_t fallback) {
  return as_integer(member(object, key), fallback);
}

double real(const Json& object, std::string_view key, double fallback) {
  const Json& value = member(object, key);
  return value.is_number() ? value.to_number<double>() : fallback;
}

bool flag(const Json& object, std::string_view key, bool fallback) {
  const Json& value = member(object, key);
  return value.is_bool() ? value.get_bool() : fallback;
}

const JsonArray& items(const Json& object, std::string_view key) {
  static const JsonArray none;
  const Json& value = member(object, key);
  return value.is_array() ? value.get_array() : none;
}

const JsonObject& members(const Json& object, std::string_view key) {
  static const JsonObject none;
  const Json& value = member(object, key);
  return value.is_object() ? value.get_object() : none;
}

JsonArray as_list(const Json& value) {
  if (value.is_array()) {
    return value.get_array();
  }
  return JsonArray(value.is_null() ? 0 : 1, value);
}

std::vector<std::string> names_in(const Json& written) {
  std::vector<std::string> names;
  for (const Json& name : as_list(written)) {
    names.emplace_back(as_text(name));
  }
  return names;
}

Json parse_json(std::string_view source) {
  boost::json::error_code error;
  Json value = boost::json::parse(source, error, {}, {.max_depth = 64});
  if (error) {
    throw DecodeError("bad JSON: " + error.message());
  }
  return value;
}

void append_json_string(std::string& out, std::string_view source) {
  if (std::ranges::all_of(source, [](unsigned char byte) { return needs_no_escape[byte]; })) {
    out += '"';
    out += source;
    out += '"';
  } else {
    // JSON allows DEL and the C1 controls as they are, but a terminal would act on them.
    const std::string quoted = boost::json::serialize(boost::json::string_view(valid_utf8(source)));
    for (size_t i = 0; i < quoted.size(); ++i) {
      const bool c1 = quoted[i] == '\xc2' && static_cast<unsigned char>(quoted[i + 1]) < 0xa0;
      if (c1 || quoted[i] == '\x7f') {
        out += fmt::format("\\u{:04x}", static_cast<unsigned char>(quoted[c1 ? ++i : i]));
      } else {
        out += quoted[i];
      }
    }
  }
}

std::string compact(const Json& value) {
  std::string out;
  write_line(out, value, false);
  return out;
}

std::string pretty(const Json& value) {
  std::string out;
  write_indented(out, value, 0, 0);
  return out;
}

}  // namespace rmqconform
