#include "harness/checks/record_edits.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "fakes/journal/pattern.hpp"
#include "harness/checks/evidence.hpp"

namespace rmqconform {
namespace {

bool record_matches(const Json& record, const Json& pattern) {
  return Pattern(pattern, event_field_names()).matches(record);
}

// Values on both sides of each line that `test` draws.
void add_candidates(const Json& test, JsonArray& candidates) {
  if (const auto* choices = test.if_array()) {
    for (const Json& choice : *choices) {
      add_candidates(choice, candidates);
    }
  } else if (const auto* operators = test.if_object()) {
    for (const auto& item : *operators) {
      if (item.key() == "has") {
        make_match(candidates.emplace_back(JsonObject()), item.value());
      } else if (item.key() == "is") {
        candidates.push_back(item.value());
      } else if (item.key() == "size") {
        constexpr size_t longest_list = 40;
        for (size_t size = 1; size < longest_list; ++size) {
          candidates.push_back(JsonArray(size, "mutated"));
        }
      } else {
        add_candidates(item.value(), candidates);
      }
    }
  } else {
    candidates.push_back(test);
    candidates.push_back(something_else(test));
    if (test.is_number()) {
      candidates.emplace_back(as_integer(test) - 1);
    }
  }
}

bool set_until(Json& record, const boost::json::key_value_pair& field, bool should_match) {
  const Json alone = JsonObject{{field.key(), field.value()}};
  if (record_matches(record, alone) == should_match) {
    return true;
  }
  JsonArray candidates;
  add_candidates(field.value(), candidates);
  candidates.emplace_back("mutated");
  candidates.emplace_back(nullptr);
  for (const Json& candidate : candidates) {
    Json changed = record;
    set_at(changed, field.key(), candidate);
    if (record_matches(changed, alone) == should_match) {
      record = std::move(changed);
      return true;
    }
  }
  return false;
}

}  // namespace

void set_at(Json& record, std::string_view path, const Json& value) {
  if (path.empty()) {
    record = value;
    return;
  }
  const std::string_view part = path.substr(0, path.find('.'));
  const std::string_view rest = path.substr(std::min(part.size() + 1, path.size()));
  if (const auto index = to_integer(part); index && *index >= 0 && *index < 1000 && !record.is_object()) {
    JsonArray& list = record.is_array() ? record.get_array() : record.emplace_array();
    list.resize(std::max(list.size(), static_cast<size_t>(*index) + 1));
    set_at(list[static_cast<size_t>(*index)], rest, value);
  } else if (record.is_array() && !record.get_array().empty()) {
    for (Json& item : record.get_array()) {
      set_at(item, path, value);
    }
  } else {
    set_at((record.is_object() ? record.get_object() : record.emplace_object())[part], rest, value);
  }
}

Json something_else(const Json& value) {
  if (value.is_bool()) {
    return !value.get_bool();
  }
  return value.is_number() ? Json(as_integer(value) + 1) : Json(std::string(as_text(value)) + "-mutated");
}

bool make_match(Json& record, const Json& pattern) {
  if (pattern.is_object()) {
    for (const auto& field : pattern.get_object()) {
      field.key() == "any" ? make_match(record, field.value().at(0)) : set_until(record, field, true);
    }
  }
  return record_matches(record, pattern);
}

bool make_mismatch(Json& record, const Json& pattern) {
  return std::ranges::any_of(pattern.as_object(), [&](const auto& field) {
    if (field.key() != "any") {
      return set_until(record, field, false);
    }
    for (const Json& choice : field.value().as_array()) {
      make_mismatch(record, choice);
    }
    return !record_matches(record, pattern);
  });
}

}  // namespace rmqconform
