#include "harness/scenario/variants.hpp"

#include <fmt/format.h>

#include "base/errors.hpp"
#include "base/schema.hpp"
#include "base/text.hpp"

namespace rmqconform {
namespace {

constexpr size_t most_variants = 256;

const Json& parameter(const JsonObject& parameters, std::string_view name) {
  if (const Json* value = parameters.if_contains(name)) {
    return *value;
  }
  std::vector<std::string> known;
  for (const auto& item : parameters) {
    known.emplace_back(item.key());
  }
  throw ValueError("", unknown_name("parameter", name, known));
}

// A string that is one whole placeholder takes the parameter's type.
Json filled_text(std::string_view source, const JsonObject& parameters) {
  std::string out;
  for (size_t open = source.find("${"); open != std::string_view::npos; open = source.find("${")) {
    const size_t close = source.find('}', open);
    if (close == std::string_view::npos) {
      break;
    }
    const Json& value = parameter(parameters, source.substr(open + 2, close - open - 2));
    if (out.empty() && open == 0 && close + 1 == source.size()) {
      return value;
    }
    out.append(source.substr(0, open)).append(value.is_string() ? std::string(as_text(value)) : compact(value));
    source.remove_prefix(close + 1);
  }
  return Json(out.append(source));
}

Json filled(const Json& source, const JsonObject& parameters) {
  if (source.is_string()) {
    return filled_text(as_text(source), parameters);
  }
  // A parameter that is null takes its key or item away.
  if (const auto* object = source.if_object()) {
    JsonObject out;
    for (const auto& item : *object) {
      Json value = within("/" + std::string(item.key()), [&] { return filled(item.value(), parameters); });
      if (!value.is_null() || item.value().is_null()) {
        out[as_text(filled_text(item.key(), parameters), item.key())] = std::move(value);
      }
    }
    return out;
  }
  if (const auto* array = source.if_array()) {
    JsonArray out;
    for (size_t index = 0; index < array->size(); ++index) {
      Json value = within(fmt::format("/{}", index), [&] { return filled((*array)[index], parameters); });
      if (!value.is_null() || (*array)[index].is_null()) {
        out.push_back(std::move(value));
      }
    }
    return out;
  }
  return source;
}

}  // namespace

Json Variant::fill(const Json& root) const {
  if (name.empty()) {
    return root;
  }
  Json source = root;
  source.as_object().erase("variants");
  return filled(source, parameters);
}

std::vector<Variant> variants_of(const Json& root) {
  std::vector<Variant> all(1);
  if (has(root, "variants")) {
    within("/variants", [&] { check_schema(member(root, "variants"), "scenario.schema.json#/definitions/variants"); });
  }
  for (const Json& choices : as_list(member(root, "variants"))) {
    if (all.size() * choices.as_object().size() > most_variants) {
      throw ValueError("/variants", fmt::format("a file may have at most {} variants", most_variants));
    }
    for (const Variant& so_far : std::exchange(all, {})) {
      for (const auto& choice : choices.as_object()) {
        Variant& variant = all.emplace_back(so_far);
        variant.name.append(so_far.name.empty() ? "" : "-").append(choice.key());
        for (const auto& value : choice.value().as_object()) {
          variant.parameters[value.key()] = value.value();
        }
      }
    }
  }
  return all;
}

}  // namespace rmqconform
