#pragma once

#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"
#include "fakes/journal/field_path.hpp"

namespace rmqconform {

class Pattern;

// What a pattern asks of one field.
struct FieldTest {
  enum class Kind : uint8_t { equals, one_of, all_of, negation, present, range, like, every_item, size, exactly, has };

  Kind kind = Kind::equals;
  Json value;  // For equals, like and exactly; for present, true or false.
  double least = -std::numeric_limits<double>::infinity();
  double most = std::numeric_limits<double>::infinity();
  std::vector<FieldTest> parts;
  std::vector<Pattern> item;  // For has: one pattern.

  // An empty path tests `record` itself.
  bool holds(const Json& record, std::string_view path) const;
  // Whether it asks only if the field is there.
  bool is_about_presence() const;
  // Such as `is "Orders" or "Chat"`.
  std::string in_words() const;
};

// The `where` of rules, checks and waits; docs/reference/exchanges.md has the syntax. Null matches everything.
class Pattern {
 public:
  // A field with its test, or else the choices of an "any".
  struct Condition {
    FieldPath path;
    FieldTest test;
    std::vector<Pattern> choices;

    bool holds(const Json& record) const;
  };

  Pattern() = default;
  // Throws ValueError at whatever no record of the scope can match, since a typo could otherwise pass a check.
  explicit Pattern(Json source, const FieldScope& scope = exchange_scope());

  bool matches(const Json& record) const;
  // Says which field differs and what it holds; empty on a match.
  std::string mismatch(const Json& record) const;
  // Such as `topic is "Orders" and attempt is at least 2`.
  std::string in_words() const;
  bool needs_raw() const { return needs_raw_; }
  bool empty() const { return conditions_.empty(); }
  const std::vector<Condition>& conditions() const { return conditions_; }
  // With each status under the name that records use.
  const Json& source() const { return source_; }

 private:
  Json source_;
  std::vector<Condition> conditions_;
  bool needs_raw_ = false;
};

}  // namespace rmqconform
