#pragma once

#include <functional>
#include <string_view>

#include "fakes/journal/pattern.hpp"

// Small changes to a decoded record, from which journal mutants are made.
namespace rmqconform {

// A list on the way stands for each of its items, as in patterns.
void set_at(Json& record, std::string_view path, const Json& value);

// Changes records only as a client could: to values that a field can hold, and never in a field that is not its doing.
class RecordEditor {
 public:
  // `can_add` says whether a client could produce a field that its record lacks.
  explicit RecordEditor(std::function<bool(const FieldPath&)> can_add) : can_add_(std::move(can_add)) {}

  // Each returns whether it could be done.
  bool set(Json& record, const FieldPath& path, const Json& value) const;
  // To the `number`th value that the field does not have now.
  bool change(Json& record, const FieldPath& path, size_t number = 0) const;
  bool make_match(Json& record, const Pattern& pattern) const;
  bool make_mismatch(Json& record, const Pattern& pattern) const;

 private:
  bool set_until(Json& record, const Pattern::Condition& condition, bool should_hold) const;
  void add_candidates(const FieldTest& test, const Field& field, JsonArray& candidates) const;

  std::function<bool(const FieldPath&)> can_add_;
};

}  // namespace rmqconform
