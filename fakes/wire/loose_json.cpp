#include "fakes/wire/loose_json.hpp"

#include <vector>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace rmqconform::wire {
namespace {

// The size of the string, object or bare word that `source` starts with.
size_t token_size(std::string_view source) {
  if (source[0] != '"' && source[0] != '{') {
    return std::min(source.find_first_of(": \t\r\n"), source.size());
  }
  int depth = 0;
  bool in_string = false;
  for (size_t i = 0; i < source.size(); ++i) {
    if (in_string && source[i] == '\\') {
      ++i;
    } else if (source[i] == '"') {
      in_string = !in_string;
    } else if (!in_string) {
      depth += static_cast<int>(source[i] == '{') - static_cast<int>(source[i] == '}');
    }
    if (!in_string && depth == 0) {
      return i + 1;
    }
  }
  throw DecodeError("bad JSON: a string or object never ends");
}

std::string with_quoted_keys(std::string_view source) {
  std::string out;
  std::vector<char> open_brackets;
  bool key_is_next = false;
  while (!source.empty()) {
    const char next = source[0];
    size_t size = 1;
    if (next == ' ' || next == '\n' || next == '\r' || next == '\t') {
      out += next;
    } else if (next == '"') {
      size = token_size(source);
      out += source.substr(0, size);
      key_is_next = false;
    } else if (key_is_next && next != '}' && next != ':') {
      size = token_size(source);
      append_json_string(out, source.substr(0, size));
      key_is_next = false;
    } else {
      if (next == '{' || next == '[') {
        open_brackets.push_back(next);
      } else if ((next == '}' || next == ']') && !open_brackets.empty()) {
        open_brackets.pop_back();
      }
      key_is_next = next == '{' || (next == ',' && !open_brackets.empty() && open_brackets.back() == '{');
      out += next;
    }
    source.remove_prefix(size);
  }
  return out;
}

bool holds_an_object(std::string_view key) {
  try {
    return key.starts_with('{') && parse_json(key).is_object();
  } catch (const DecodeError&) {
    return false;
  }
}

void write_loose(std::string& out, const Json& value, BrokerIds broker_ids, bool has_bare_keys = false) {
  std::string_view separator;
  if (const auto* object = value.if_object()) {
    out += '{';
    for (const auto& item : *object) {
      out += std::exchange(separator, ",");
      if (holds_an_object(item.key()) || has_bare_keys) {
        out.append(item.key());
      } else {
        append_json_string(out, item.key());
      }
      out += ':';
      write_loose(out, item.value(), broker_ids, broker_ids == BrokerIds::bare && item.key() == "brokerAddrs");
    }
    out += '}';
  } else if (const auto* array = value.if_array()) {
    out += '[';
    for (const Json& item : *array) {
      out += std::exchange(separator, ",");
      write_loose(out, item, broker_ids);
    }
    out += ']';
  } else {
    out += compact(value);
  }
}

}  // namespace

Json parse_loose_json(std::string_view source) {
  return parse_json(with_quoted_keys(source));
}

std::string write_loose_json(const Json& value, BrokerIds broker_ids) {
  std::string out;
  write_loose(out, value, broker_ids);
  return out;
}

BrokerIds broker_ids_in(std::string_view source) {
  return source.find(R"("brokerAddrs":{")") == std::string_view::npos ? BrokerIds::bare : BrokerIds::quoted;
}

int64_t loose_integer(const Json& object, std::string_view key, int64_t fallback) {
  return integer(object, key, to_integer(as_text(member(object, key))).value_or(fallback));
}

}  // namespace rmqconform::wire
