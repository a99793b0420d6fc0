#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"
#include "fakes/journal/field_table.hpp"

namespace rmqconform {

// The values at a dotted path. A list on the way stands for each of its items, unless the next part is an index.
std::vector<const Json*> values_at(const Json& record, std::string_view path);
// The same, but a list at the end of the path is one value.
std::vector<const Json*> whole_values_at(const Json& record, std::string_view path);
// Equality, in which 2 is 2.0.
bool same_value(const Json& left, const Json& right);

// Throws ValueError if a scenario has no such topic, step or the like.
using NameCheck = std::function<void(const Field& field, std::string_view name, bool is_glob)>;

// The fields that some records can have.
struct FieldScope {
  std::vector<const FieldTable*> tables;  // The first that has a name defines it.
  std::vector<std::string> owners;        // Their operations or events; empty for any.
  NameCheck check_name;

  // The scope of the items of `list`. With `keeps_own`, each item has its record's other fields too.
  FieldScope of_items(const Field& list, bool keeps_own = false) const;
};

FieldScope exchange_scope(std::vector<std::string> operations = {});
FieldScope event_scope(std::vector<std::string> events = {});

// A dotted path that names a field of a scope. Every assertion reads fields through one of these.
class FieldPath {
 public:
  FieldPath() = default;
  // Throws ValueError, with the correction where there is one.
  FieldPath(std::string_view path, const FieldScope& scope);

  const std::string& text() const { return text_; }
  // The last field on the path, with the protocol and flags of those that lead to it.
  const Field& field() const { return field_; }
  bool is_raw() const { return is_raw_; }
  std::vector<const Json*> values_in(const Json& record) const { return values_at(record, text_); }

  // `value` as records spell it: "SEND_OK" gives "OK". Throws ValueError if the field can never hold it.
  Json read_value(const Json& value, const FieldScope& scope) const;
  // Throws ValueError if no value of the field can match.
  void check_glob(std::string_view glob, const FieldScope& scope) const;

 private:
  std::string text_;
  Field field_;
  bool is_raw_ = false;
};

// Throws ValueError if `path` names a field that no exchange has.
void check_field_path(std::string_view path);

// The first field of `record` that the scope does not allow, with the reason; empty if there is none.
std::string first_impossible_field(const Json& record, const FieldScope& scope);

}  // namespace rmqconform
