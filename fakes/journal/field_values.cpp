// Which values a field can hold. A check that names any other could never fail, or never pass.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "fakes/journal/field_path.hpp"
#include "fakes/journal/fields.hpp"
#include "fakes/wire/status.hpp"

namespace rmqconform {
namespace {

ValueError wrong_type(const FieldPath& path, const Json& value, std::string_view type, const std::string& correction) {
  return {"", fmt::format(R"("{}" is {}, so it never equals {}{})", path.text(), type, compact(value),
                          correction.empty() ? "" : "; write " + correction)};
}

std::string read_grpc_status_name(const Json& value) {
  const auto code =
      value.is_int64() ? std::optional(static_cast<int>(value.get_int64())) : wire::grpc_status_named(as_text(value));
  if (!code) {
    throw ValueError("", unknown_name("gRPC status", as_text(value, compact(value)), {}));
  }
  if (*code == 0) {
    throw ValueError("", R"("grpc_status" is absent when it is OK; write null)");
  }
  return std::string(wire::grpc_status_name(*code));
}

void check_number(const FieldPath& path, const Json& value) {
  if (!value.is_number()) {
    throw wrong_type(path, value, "a number", to_integer(as_text(value)) ? std::string(as_text(value)) : "");
  }
  const auto number = value.to_number<double>();
  if (number < path.field().least) {
    throw ValueError("", fmt::format(R"("{}" is never less than {})", path.text(), path.field().least));
  }
  if (path.field().type == FieldType::integer && std::floor(number) != number) {
    throw wrong_type(path, value, "a whole number", "");
  }
}

bool is_a_status(double number) {
  const auto code = static_cast<int32_t>(std::min(number, 1e9));
  return wire::status_name(wire::Protocol::grpc, code) != std::to_string(code) ||
         wire::status_name(wire::Protocol::remoting, code) != std::to_string(code);
}

void check_text(const FieldPath& path, std::string_view value, const FieldScope& scope) {
  const Field& field = path.field();
  const std::vector<std::string>& allowed = field.names == NameKind::operation ? wire::operation_names() : field.values;
  // Filters have stars of their own, and an application may put one into a message.
  const bool may_have_stars = path.is_raw() || field.name == "expression" || field.names == NameKind::content;
  if (!may_have_stars && (value.starts_with('*') || value.ends_with('*'))) {
    throw ValueError("", fmt::format(R"(a star is plain text here; write {{"like": {}}})", compact(Json(value))));
  }
  if (!allowed.empty() && std::ranges::find(allowed, value) == allowed.end()) {
    throw ValueError("", unknown_name(field.names == NameKind::operation ? "operation" : field.name, value, allowed));
  }
  if (field.names == NameKind::operation && !scope.owners.empty() &&
      std::ranges::find(scope.owners, value) == scope.owners.end()) {
    throw ValueError("", fmt::format(R"(only {} is selected here, never "{}")", join(scope.owners, " or "), value));
  }
  if (field.name == "body" && value.size() > longest_shown_body) {
    throw ValueError("", R"(a record has "body" only up to 256 bytes; use "body_size" or "body_hash")");
  }
  if (scope.check_name) {
    scope.check_name(field, value, false);
  }
}

}  // namespace

Json FieldPath::read_value(const Json& value, const FieldScope& scope) const {
  if (value.is_null() || field_.type == FieldType::any || field_.type == FieldType::raw) {
    return value;
  }
  if (field_.names == NameKind::status) {
    if (!value.is_string()) {
      throw ValueError("", R"("status" takes a name; match a number with "status_code")");
    }
    return Json(wire::status_named(as_text(value)).name);
  }
  if (field_.names == NameKind::grpc_status) {
    return Json(read_grpc_status_name(value));
  }
  if (field_.type == FieldType::integer || field_.type == FieldType::number) {
    check_number(*this, value);
    if (field_.name == "status_code" && scope.check_name && !is_a_status(value.to_number<double>())) {
      scope.check_name(field_, compact(value), false);
    }
  } else if (field_.type == FieldType::boolean && !value.is_bool()) {
    throw wrong_type(*this, value, "true or false", value == "true" || value == "false" ? as_text(value).data() : "");
  } else if (field_.type == FieldType::text && !value.is_string()) {
    throw wrong_type(*this, value, "text", value.is_primitive() ? "\"" + compact(value) + "\"" : "");
  } else if (field_.type == FieldType::text) {
    check_text(*this, as_text(value), scope);
  } else if (field_.type != FieldType::boolean && !value.is_object()) {
    throw wrong_type(*this, value, "an object", fmt::format(R"(a path into it, as in "{}.NAME")", text_));
  }
  return value;
}

void FieldPath::check_glob(std::string_view glob, const FieldScope& scope) const {
  if (field_.type != FieldType::text && field_.type != FieldType::any) {
    throw ValueError("", fmt::format(R"("like" matches text, and "{}" is no text)", text_));
  }
  const std::vector<std::string>& allowed =
      field_.names == NameKind::operation ? wire::operation_names() : field_.values;
  if (!allowed.empty() &&
      std::ranges::none_of(allowed, [&](const std::string& value) { return glob_matches(glob, value); })) {
    throw ValueError("", fmt::format(R"("{}" matches none of: {})", glob, join(allowed, ", ")));
  }
  if (glob.starts_with(".*") || glob.starts_with('^') || glob.ends_with(".*$")) {
    throw ValueError("", R"("like" takes a shell pattern, not a regular expression; write * for any text)");
  }
  if (field_.names == NameKind::prose && glob.find_first_of("*?[") == std::string_view::npos) {
    throw ValueError("", fmt::format(R"("like" must match the whole text; write "*{}*")", glob));
  }
  if (field_.names == NameKind::status && glob != upper(glob)) {
    throw ValueError("", fmt::format(R"(status names are in upper case; write "{}")", upper(glob)));
  }
  if (scope.check_name) {
    scope.check_name(field_, glob, true);
  }
}

}  // namespace rmqconform
