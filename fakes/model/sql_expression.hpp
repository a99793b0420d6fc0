#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/message.hpp"

namespace rmqconform::model {

// A parsed SQL92 filter, or a part of one.
class SqlExpression {
 public:
  using Value = std::variant<std::monostate, bool, int64_t, double, std::string>;

  enum class Kind : uint8_t {
    constant,
    property,  // `value` is its name.
    any_of,
    all_of,
    logical_not,
    as_boolean,
    negative,
    equal,
    less,
    less_or_equal,
    greater,
    greater_or_equal,
    between,  // Its subject, and the two bounds.
              // These test their first operand against the others, which are constant text.
    in,
    contains,
    starts_with,
    ends_with,
  };

  // False also where the real broker's evaluation would throw, as on comparing a word with a number.
  bool matches(const Properties& properties) const;

  Kind kind = Kind::constant;
  Value value;
  std::vector<SqlExpression> operands;
  bool inverted = false;  // NOT IN, NOT CONTAINS and so on.
  int depth = 1;
};

constexpr int max_sql_depth = 64;

// Throws a Refusal with subscription_parse_failed. As the real parser does, ignores what follows a whole expression.
SqlExpression parse_sql(std::string_view source);

}  // namespace rmqconform::model
