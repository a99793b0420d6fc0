#include "fakes/journal/field_path.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "fakes/journal/grpc_schema.hpp"

namespace rmqconform {
namespace {

void collect_values(const Json& value, std::string_view path, bool open_last, std::vector<const Json*>& found) {
  const std::string_view part = path.substr(0, path.find('.'));
  const std::string_view rest = path.substr(std::min(part.size() + 1, path.size()));
  const auto* list = value.if_array();
  if (list != nullptr && (open_last || !path.empty())) {
    if (const auto index = to_integer(part)) {
      if (const Json* item = list->if_contains(static_cast<size_t>(*index))) {
        collect_values(*item, rest, open_last, found);
      }
      return;
    }
    for (const Json& item : *list) {
      collect_values(item, path, open_last, found);
    }
  } else if (!path.empty()) {
    // A property's name may have dots in it.
    const bool is_one_key = !rest.empty() && has(value, path);
    collect_values(member(value, is_one_key ? path : part), is_one_key ? "" : rest, open_last, found);
  } else if (!value.is_null()) {
    found.push_back(&value);
  }
}

bool is_in_scope(const Field& field, const FieldScope& scope) {
  return scope.owners.empty() ||
         std::ranges::any_of(scope.owners, [&](const std::string& owner) { return field.belongs_to(owner); });
}

const Field* find_field(std::string_view name, const FieldScope& scope) {
  for (const FieldTable* table : scope.tables) {
    if (const Field* field = table->find(name); field != nullptr && is_in_scope(*field, scope)) {
      return field;
    }
  }
  return nullptr;
}

std::string subject_of(const FieldScope& scope) {
  std::vector<std::string> owners;
  for (const std::string& owner : scope.owners) {
    owners.push_back(owner.starts_with("result.") ? "the result of " + owner.substr(owner.find('.') + 1) : owner);
  }
  constexpr size_t most_named = 4;
  return owners.empty() || owners.size() > most_named ? "this record" : join(owners, " or ");
}

ValueError no_such_field(std::string_view name, std::string_view rest, const FieldScope& scope) {
  std::vector<std::string> known;
  bool others_have_it = false;
  for (const FieldTable* table : scope.tables) {
    others_have_it = others_have_it || table->find(name) != nullptr;
    for (const Field& field : table->fields) {
      if (!is_in_scope(field, scope)) {
        continue;
      }
      known.push_back(field.name);
      if (field.inner != nullptr && find_field(name, scope.of_items(field)) != nullptr) {
        return {"", fmt::format(R"("{0}" is a field of the items of "{1}"; write "{1}.{2}")", name, field.name, rest)};
      }
    }
  }
  if (others_have_it) {
    return {"", fmt::format(R"({} never has the field "{}"; `rmqconform explain fields` lists what it has)",
                            subject_of(scope), name)};
  }
  return {"", unknown_name("field", name, known)};
}

Field raw_field(const Field& part, std::span<const std::string_view> path, const FieldScope& scope) {
  if (path.empty()) {
    return part;
  }
  const std::string name(path.back());
  if (part.name == "metadata") {
    if (name != lower(name)) {
      throw ValueError("", fmt::format(R"(header names are in lower case; write "{}")", lower(name)));
    }
    return {.name = name, .protocol = wire::Protocol::grpc};
  }
  for (const auto& [key, type] : {std::pair("code", FieldType::integer),
                                  {"remark", FieldType::text},
                                  {"fields", path.size() > 1 ? FieldType::text : FieldType::map},
                                  {"body", FieldType::any},
                                  {"malformed", FieldType::text}}) {
    if (path.front() == key) {
      // Such a request names only the kind of group that leaves.
      const bool is_optional = scope.owners == std::vector<std::string>{"unregister"} && name.ends_with("erGroup");
      return {.name = name, .type = type, .protocol = wire::Protocol::remoting, .shows_result = is_optional};
    }
  }
  return grpc_raw_field(scope.owners, part.name == "request" ? wire::Direction::request : wire::Direction::reply, path);
}

bool has_type(const Json& value, FieldType type) {
  switch (type) {
    case FieldType::text:
      return value.is_string();
    case FieldType::integer:
    case FieldType::number:
      return value.is_number();
    case FieldType::boolean:
      return value.is_bool();
    case FieldType::record:
    case FieldType::map:
      return value.is_object();
    default:
      return true;
  }
}

std::string first_impossible_value(const Field& field, const Json& value, const FieldScope& scope) {
  if (value.is_null()) {
    return {};
  }
  if (!has_type(value, field.type) ||
      (!field.values.empty() && std::ranges::find(field.values, as_text(value)) == field.values.end()) ||
      (value.is_number() && value.to_number<double>() < field.least)) {
    return fmt::format("{} cannot be {}", field.name, compact(value));
  }
  return field.inner != nullptr ? first_impossible_field(value, scope.of_items(field)) : "";
}

}  // namespace

std::vector<const Json*> values_at(const Json& record, std::string_view path) {
  std::vector<const Json*> found;
  collect_values(record, path, true, found);
  return found;
}

std::vector<const Json*> whole_values_at(const Json& record, std::string_view path) {
  std::vector<const Json*> found;
  collect_values(record, path, false, found);
  return found;
}

bool same_value(const Json& left, const Json& right) {
  return left == right || (left.is_number() && right.is_number() && (left.is_double() || right.is_double()) &&
                           left.to_number<double>() == right.to_number<double>());
}

FieldScope FieldScope::of_items(const Field& list, bool keeps_own) const {
  FieldScope items{{list.inner}, {}, check_name};
  std::ranges::copy_if(owners, std::back_inserter(items.owners),
                       [&](const std::string& owner) { return list.belongs_to(owner); });
  if (keeps_own) {
    items.tables.insert(items.tables.end(), tables.begin(), tables.end());
  }
  return items;
}

FieldScope exchange_scope(std::vector<std::string> operations) {
  return {{&exchange_fields()}, std::move(operations)};
}

FieldScope event_scope(std::vector<std::string> events) {
  return {{&event_fields()}, std::move(events)};
}

FieldPath::FieldPath(std::string_view path, const FieldScope& scope) : text_(path) {
  const std::vector<std::string_view> parts = split(path, '.');
  if (parts.empty() || path.starts_with('.') || path.ends_with('.') || path.find("..") != std::string_view::npos) {
    throw ValueError("", "a field's name cannot be empty");
  }
  FieldScope inner = scope;
  Field outer;
  for (size_t index = 0; index < parts.size() && !is_raw_; ++index) {
    const auto rest = std::span(parts).subspan(index);
    if (field_.is_list && to_integer(parts[index]).value_or(-1) >= 0) {
      field_.is_list = false;
      continue;
    }
    if (field_.type == FieldType::map || field_.type == FieldType::any) {
      const FieldType type = field_.type == FieldType::map ? FieldType::text : FieldType::any;
      field_ = {.name = fmt::to_string(fmt::join(rest, ".")), .type = type, .names = NameKind::content};
      break;
    }
    if (index > 0 && field_.inner == nullptr) {
      throw ValueError("", fmt::format(R"("{}" has no part "{}")", field_.name, parts[index]));
    }
    if (index > 0) {
      inner = inner.of_items(field_);
      outer = field_;
    }
    const Field* found = find_field(parts[index], inner);
    if (found == nullptr) {
      throw no_such_field(parts[index], fmt::to_string(fmt::join(rest, ".")), inner);
    }
    is_raw_ = found->type == FieldType::raw;
    field_ = is_raw_ ? raw_field(*found, rest.subspan(1), inner) : *found;
  }
  field_.protocol = field_.protocol ? field_.protocol : outer.protocol;
  field_.is_fixed = field_.is_fixed || outer.is_fixed;
}

void check_field_path(std::string_view path) {
  static_cast<void>(FieldPath(path, exchange_scope()));
}

std::string first_impossible_field(const Json& record, const FieldScope& scope) {
  for (const auto& [name, value] : record.as_object()) {
    const Field* field = find_field(name, scope);
    if (field == nullptr && !value.is_null()) {
      return fmt::format("{} never has {}", subject_of(scope), std::string_view(name));
    }
    for (const Json& item : field == nullptr ? JsonArray() : field->is_list ? as_list(value) : JsonArray(1, value)) {
      if (std::string reason = first_impossible_value(*field, item, scope); !reason.empty()) {
        return reason;
      }
    }
  }
  return {};
}

}  // namespace rmqconform
