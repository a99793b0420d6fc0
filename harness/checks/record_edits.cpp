#include "harness/checks/record_edits.hpp"

#include <algorithm>
#include <cmath>

#include "base/text.hpp"

namespace rmqconform {
namespace {

// Values of the field's own kind that are not `value`.
JsonArray other_values(const Field& field, const Json& value, size_t count) {
  JsonArray others(field.values.begin(), field.values.end());
  if (field.names == NameKind::status) {
    others = {"SYSTEM_ERROR", "OK", "SYSTEM_BUSY", "TOPIC_NOT_FOUND", "FLUSH_DISK_TIMEOUT"};
  } else if (field.names == NameKind::grpc_status) {
    others = {"UNAVAILABLE", "INTERNAL", "CANCELLED"};
  } else if (field.type == FieldType::boolean || value.is_bool()) {
    others = {true, false};
  } else if (others.empty()) {
    const bool is_number = value.is_number() || field.type == FieldType::integer || field.type == FieldType::number;
    for (int64_t step = 1; step <= static_cast<int64_t>(count); ++step) {
      others.push_back(is_number ? Json(as_integer(value) + step)
                                 : Json(std::string(as_text(value)) + "-mutated-" + std::to_string(step)));
    }
  }
  others.erase(std::remove(others.begin(), others.end(), value), others.end());
  return others;
}

// Some text that a shell pattern matches, if it has no brackets.
std::string text_like(std::string_view glob) {
  std::string sample(glob);
  std::ranges::replace_if(sample, [](char letter) { return letter == '*' || letter == '?'; }, 'x');
  std::erase(sample, '\\');
  return sample;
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

bool RecordEditor::set(Json& record, const FieldPath& path, const Json& value) const {
  const Field& field = path.field();
  const bool adds = !value.is_null() && path.values_in(record).empty();
  if (field.is_fixed || (adds && !can_add_(path)) || (value.is_number() && value.to_number<double>() < field.least)) {
    return false;
  }
  set_at(record, path.text(), value);
  return true;
}

bool RecordEditor::change(Json& record, const FieldPath& path, size_t number) const {
  const std::vector<const Json*> values = path.values_in(record);
  const JsonArray others = other_values(path.field(), values.empty() ? Json() : *values.front(), number + 1);
  return number < others.size() && set(record, path, others[number]);
}

// Values on both sides of each line that `test` draws.
void RecordEditor::add_candidates(const FieldTest& test, const Field& field, JsonArray& candidates) const {
  constexpr size_t longest_list = 40;
  switch (test.kind) {
    case FieldTest::Kind::has:
      make_match(candidates.emplace_back(JsonObject()), test.item[0]);
      return;
    case FieldTest::Kind::size:
      for (size_t size = 1; size < longest_list; ++size) {
        candidates.push_back(JsonArray(size, field.inner != nullptr ? Json(JsonObject()) : Json("mutated")));
      }
      return;
    case FieldTest::Kind::range:
      for (const double bound : {test.least, test.most, test.least - 1, test.most + 1}) {
        candidates.insert(candidates.end(), std::isinf(bound) ? 0 : 1, Json(bound));
      }
      return;
    case FieldTest::Kind::like:
      candidates.emplace_back(text_like(as_text(test.value)));
      return;
    case FieldTest::Kind::equals:
    case FieldTest::Kind::exactly:
      candidates.push_back(test.value);
      std::ranges::copy(other_values(field, test.value, 1), std::back_inserter(candidates));
      return;
    default:
      std::ranges::for_each(test.parts, [&](const FieldTest& part) { add_candidates(part, field, candidates); });
  }
}

bool RecordEditor::set_until(Json& record, const Pattern::Condition& condition, bool should_hold) const {
  if (condition.holds(record) == should_hold) {
    return true;
  }
  JsonArray candidates;
  add_candidates(condition.test, condition.path.field(), candidates);
  std::ranges::copy(other_values(condition.path.field(), Json(), 1), std::back_inserter(candidates));
  candidates.emplace_back(nullptr);
  // A test of presence forbids the very thing that a faulty client would add.
  const RecordEditor adding([](const FieldPath&) { return true; });
  for (const Json& candidate : candidates) {
    Json changed = record;
    if ((condition.test.is_about_presence() ? adding : *this).set(changed, condition.path, candidate) &&
        condition.holds(changed) == should_hold) {
      record = std::move(changed);
      return true;
    }
  }
  return false;
}

bool RecordEditor::make_match(Json& record, const Pattern& pattern) const {
  for (const Pattern::Condition& condition : pattern.conditions()) {
    if (condition.choices.empty()) {
      set_until(record, condition, true);
    } else {
      std::ranges::find_if(condition.choices, [&](const Pattern& choice) { return make_match(record, choice); });
    }
  }
  return pattern.matches(record);
}

bool RecordEditor::make_mismatch(Json& record, const Pattern& pattern) const {
  return std::ranges::any_of(pattern.conditions(), [&](const Pattern::Condition& condition) {
    std::ranges::for_each(condition.choices, [&](const Pattern& choice) { make_mismatch(record, choice); });
    return condition.choices.empty() ? set_until(record, condition, false) : !condition.holds(record);
  });
}

}  // namespace rmqconform
