#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "fakes/model/sql_expression.hpp"

namespace rmqconform::model {

struct SqlToken {
  enum class Kind : uint8_t { end, word, symbol, literal };
  Kind kind = Kind::end;
  std::string_view text;
  std::string keyword;  // A word in upper case, or a symbol.
  SqlExpression::Value value;
  size_t position = 0;
};

// Reads the token at or after `position`. Throws a Refusal with subscription_parse_failed.
SqlToken read_sql_token(std::string_view source, size_t position);

[[noreturn]] void refuse_sql(const std::string& cause, size_t position);

}  // namespace rmqconform::model
