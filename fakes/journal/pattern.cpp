#include "fakes/journal/pattern.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "fakes/journal/fields.hpp"
#include "fakes/wire/status.hpp"

namespace rmqconform {
namespace {

using Values = std::vector<const Json*>;

bool is_raw_part(std::string_view name) {
  return name == "request" || name == "reply" || name == "metadata";
}

// With `open_last`, a list at the end of the path gives its items, and without it, itself.
void collect(const Json& value, std::string_view path, bool open_last, Values& found) {
  const std::string_view part = path.substr(0, path.find('.'));
  const std::string_view rest = path.substr(std::min(part.size() + 1, path.size()));
  const auto* list = value.if_array();
  if (list != nullptr && (open_last || !path.empty())) {
    if (const auto index = to_integer(part)) {
      if (const Json* item = list->if_contains(static_cast<size_t>(*index))) {
        collect(*item, rest, open_last, found);
      }
      return;
    }
    for (const Json& item : *list) {
      collect(item, path, open_last, found);
    }
  } else if (!path.empty()) {
    collect(member(value, part), rest, open_last, found);
  } else if (!value.is_null()) {
    found.push_back(&value);
  }
}

bool same_value(const Json& left, const Json& right) {
  return left == right || (left.is_number() && right.is_number() && (left.is_double() || right.is_double()) &&
                           left.to_number<double>() == right.to_number<double>());
}

const boost::json::key_value_pair* first_mismatch(const Json& pattern, const Json& record);
bool holds(const Json& wanted, const Json& record, std::string_view path);

bool holds_operator(std::string_view name, const Json& wanted, const Json& record, std::string_view path) {
  if (name == "not") {
    return !holds(wanted, record, path);
  }
  Values values;
  collect(record, path, name != "is", values);
  if (name == "present") {
    return wanted == !values.empty();
  }
  if (name == "size") {
    return holds(wanted, Json(values.size()), {});
  }
  if (name == "all") {
    return !values.empty() && std::ranges::all_of(values, [&](const Json* item) { return holds(wanted, *item, {}); });
  }
  return std::ranges::any_of(values, [&](const Json* value) {
    if (name == "like") {
      return value->is_string() && glob_matches(as_text(wanted), as_text(*value));
    }
    return name == "is" ? same_value(*value, wanted) : first_mismatch(wanted, *value) == nullptr;
  });
}

bool holds(const Json& wanted, const Json& record, std::string_view path) {
  if (const auto* choices = wanted.if_array()) {
    return std::ranges::any_of(*choices, [&](const Json& choice) { return holds(choice, record, path); });
  }
  if (!wanted.is_object()) {
    const Values values = values_at(record, path);
    return wanted.is_null()
               ? values.empty()
               : std::ranges::any_of(values, [&](const Json* value) { return same_value(*value, wanted); });
  }
  const auto in_range = [&](const Json* value) {
    const double number = value->is_number() ? value->to_number<double>() : 0;
    return value->is_number() && number >= real(wanted, "min", number) && number <= real(wanted, "max", number);
  };
  return std::ranges::all_of(wanted.get_object(), [&](const auto& test) {
    const std::string_view name = test.key();
    return name == "min" || name == "max" ? std::ranges::any_of(values_at(record, path), in_range)
                                          : holds_operator(name, test.value(), record, path);
  });
}

const boost::json::key_value_pair* first_mismatch(const Json& pattern, const Json& record) {
  if (!pattern.is_object()) {
    return nullptr;
  }
  const auto matches = [&](const Json& choice) { return first_mismatch(choice, record) == nullptr; };
  for (const auto& field : pattern.get_object()) {
    if (field.key() == "any" ? std::ranges::none_of(field.value().get_array(), matches)
                             : !holds(field.value(), record, field.key())) {
      return &field;
    }
  }
  return nullptr;
}

// Checks a pattern, and rewrites each status to the name that exchanges use.
class PatternReader {
 public:
  explicit PatternReader(const std::vector<std::string>& more_fields) : more_fields_(more_fields) {}

  void read_pattern(Json& pattern, const std::string& prefix) {
    if (!pattern.is_object()) {
      throw ValueError("", "a pattern must be an object");
    }
    for (auto& field : pattern.get_object()) {
      const std::string name(field.key());
      within("/" + name, [&] {
        if (name == "any") {
          read_choices(field.value(), [&](Json& choice) { read_pattern(choice, prefix); });
        } else {
          check_field_path(prefix + name, more_fields_);
          read_test(field.value(), prefix + name);
        }
      });
    }
  }

  bool needs_raw = false;

 private:
  template <class Read>
  static void read_choices(Json& choices, Read read) {
    if (!choices.is_array() || choices.get_array().empty()) {
      throw ValueError("", "this must be a list of at least one choice");
    }
    for (size_t i = 0; i < choices.get_array().size(); ++i) {
      within("/" + std::to_string(i), [&] { read(choices.get_array()[i]); });
    }
  }

  void read_test(Json& test, const std::string& path) {
    const auto parts = split(path, '.');
    const bool raw = is_raw_part(parts.front());
    needs_raw = needs_raw || raw;
    if (test.is_array()) {
      read_choices(test, [&](Json& choice) { read_test(choice, path); });
    } else if (test.is_object()) {
      for (auto& item : test.get_object()) {
        within("/" + std::string(item.key()), [&] { read_operator(item.key(), item.value(), path); });
      }
    } else if (!raw && !test.is_null() && std::ranges::find(parts, "properties") == parts.end()) {
      read_name(test, parts.back());
    }
  }

  static void read_name(Json& name, std::string_view field) {
    const std::string written = name.is_string() ? std::string(as_text(name)) : compact(name);
    if (field == "status") {
      if (!name.is_string()) {
        throw ValueError("", "\"status\" takes a name; match a number with \"status_code\"");
      }
      name = wire::status_named(written).name;
    } else if (field == "grpc_status") {
      const auto code =
          name.is_int64() ? std::optional(static_cast<int>(name.get_int64())) : wire::grpc_status_named(written);
      if (!code) {
        throw ValueError("", unknown_name("gRPC status", written, {}));
      }
      name = wire::grpc_status_name(*code);
    } else if (field == "op" && !std::ranges::binary_search(wire::operation_names(), written)) {
      throw ValueError("", unknown_name("operation", written, wire::operation_names()));
    }
  }

  void read_operator(std::string_view name, Json& argument, const std::string& path) {
    const auto require = [&](bool fits, std::string_view kind) {
      if (!fits) {
        throw ValueError("", fmt::format("\"{}\" takes {}", name, kind));
      }
    };
    if (name == "not" || name == "all" || (name == "is" && argument.is_string())) {
      read_test(argument, path);
    } else if (name == "size") {
      read_test(argument, "size");
    } else if (name == "has") {
      read_pattern(argument, path + ".");
    } else if (name == "min" || name == "max") {
      require(argument.is_number(), "a number");
    } else if (name == "present") {
      require(argument.is_bool(), "true or false");
    } else if (name == "like") {
      require(argument.is_string(), "text");
    } else if (name != "is") {
      throw ValueError(
          "", unknown_name("operator", name, {"all", "has", "is", "like", "max", "min", "not", "present", "size"}));
    }
  }

  const std::vector<std::string>& more_fields_;
};

}  // namespace

Values values_at(const Json& record, std::string_view path) {
  Values found;
  collect(record, path, true, found);
  return found;
}

void check_field_path(std::string_view path, const std::vector<std::string>& more_fields) {
  const auto parts = split(path, '.');
  if (parts.empty()) {
    throw ValueError("", "a field's name cannot be empty");
  }
  for (const std::string_view part : parts) {
    if (is_raw_part(part) || part == "properties" || part == "offset_option") {
      return;
    }
    const auto among = [&](const auto& names) { return std::ranges::find(names, part) != names.end(); };
    if (!among(exchange_field_names()) && !among(more_fields) && !to_integer(part)) {
      std::vector<std::string> known = exchange_field_names();
      known.insert(known.end(), more_fields.begin(), more_fields.end());
      throw ValueError("", unknown_name("field", part, known));
    }
  }
}

Pattern::Pattern(Json source, const std::vector<std::string>& more_fields) : source_(std::move(source)) {
  if (!source_.is_null()) {
    PatternReader reader(more_fields);
    reader.read_pattern(source_, "");
    needs_raw_ = reader.needs_raw;
  }
}

bool Pattern::matches(const Json& record) const {
  return first_mismatch(source_, record) == nullptr;
}

std::string Pattern::mismatch(const Json& record) const {
  const auto* field = first_mismatch(source_, record);
  if (field == nullptr) {
    return {};
  }
  const std::string_view path = field->key();
  if (path == "any") {
    std::vector<std::string> reasons;
    for (const Json& choice : field->value().get_array()) {
      Pattern inner;
      inner.source_ = choice;
      reasons.push_back(inner.mismatch(record));
    }
    return join(reasons, ", and ");
  }
  std::vector<std::string> seen;
  for (const Json* value : values_at(record, path)) {
    seen.push_back(compact(*value));
  }
  return fmt::format("{} is {}", path, seen.empty() ? "absent" : join(seen, ", "));
}

}  // namespace rmqconform
