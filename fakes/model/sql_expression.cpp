#include "fakes/model/sql_expression.hpp"

#include <algorithm>
#include <charconv>
#include <compare>
#include <optional>

#include "base/text.hpp"

namespace rmqconform::model {
namespace {

// Three-valued logic, in which null is "unknown". A failed conversion fails the whole evaluation.
class SqlEvaluation {
 public:
  using Value = SqlExpression::Value;
  using Kind = SqlExpression::Kind;

  explicit SqlEvaluation(const Properties& properties) : properties_(properties) {}

  bool holds(const SqlExpression& expression) { return evaluate(expression) == Value(true) && !failed_; }

 private:
  static bool is_null(const Value& value) { return std::holds_alternative<std::monostate>(value); }

  Value evaluate(const SqlExpression& expression) {
    switch (expression.kind) {
      case Kind::constant:
        return expression.value;
      case Kind::property: {
        const auto found = properties_.find(std::get<std::string>(expression.value));
        return found ? Value(std::string(*found)) : Value();
      }
      case Kind::any_of:
      case Kind::all_of:
        return combine(expression.operands, expression.kind == Kind::any_of);
      case Kind::logical_not:
      case Kind::as_boolean:
      case Kind::negative:
        return apply_unary(expression.kind, evaluate(expression.operands[0]));
      case Kind::in:
      case Kind::contains:
      case Kind::starts_with:
      case Kind::ends_with:
        return test_text(expression);
      case Kind::between:
        return test_range(expression);
      default:
        return compare(expression.kind, evaluate(expression.operands[0]), evaluate(expression.operands[1]));
    }
  }

  Value combine(const std::vector<SqlExpression>& operands, bool decisive) {
    Value result = !decisive;
    for (const SqlExpression& operand : operands) {
      const Value outcome = evaluate(operand);
      if (outcome == Value(decisive)) {
        return decisive;
      }
      if (is_null(outcome)) {
        result = Value();
      }
    }
    return result;
  }

  static Value apply_unary(Kind kind, const Value& operand) {
    if (is_null(operand)) {
      return {};
    }
    if (kind != Kind::negative) {
      return (operand == Value(true)) == (kind == Kind::as_boolean);
    }
    if (const auto* whole = std::get_if<int64_t>(&operand)) {
      return -*whole;
    }
    const auto* real = std::get_if<double>(&operand);
    return real != nullptr ? Value(-*real) : Value();
  }

  // As "subject >= low AND subject <= high", or inverted, "subject < low OR subject > high".
  Value test_range(const SqlExpression& expression) {
    const bool outside = expression.inverted;
    const Value subject = evaluate(expression.operands[0]);
    Value by_low = compare(outside ? Kind::less : Kind::greater_or_equal, subject, evaluate(expression.operands[1]));
    if (by_low == Value(outside)) {
      return by_low;
    }
    Value by_high = compare(outside ? Kind::greater : Kind::less_or_equal, subject, evaluate(expression.operands[2]));
    return by_high == Value(outside) || !is_null(by_low) ? by_high : by_low;
  }

  Value test_text(const SqlExpression& expression) {
    const Value subject = evaluate(expression.operands[0]);
    const auto* text = std::get_if<std::string>(&subject);
    if (text == nullptr) {
      return expression.kind == Kind::in ? Value() : Value(false);
    }
    const auto fits = [&](const SqlExpression& operand) {
      const auto& wanted = std::get<std::string>(operand.value);
      switch (expression.kind) {
        case Kind::contains:
          return text->find(wanted) != std::string::npos;
        case Kind::starts_with:
          return text->starts_with(wanted);
        case Kind::ends_with:
          return text->ends_with(wanted);
        default:
          return *text == wanted;
      }
    };
    return std::any_of(expression.operands.begin() + 1, expression.operands.end(), fits) != expression.inverted;
  }

  template <class Number>
  Number read_number(std::string_view text) {
    text.remove_prefix(text.starts_with('+') ? 1 : 0);
    Number number{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    failed_ = failed_ || error != std::errc() || end != text.data() + text.size();
    return number;
  }

  // Text takes the type of what it is compared with, and a whole number becomes real beside a real one.
  Value converted(const Value& value, const Value& other) {
    const auto* text = std::get_if<std::string>(&value);
    if (text == nullptr) {
      const auto* whole = std::get_if<int64_t>(&value);
      return whole != nullptr && std::holds_alternative<double>(other) ? Value(static_cast<double>(*whole)) : value;
    }
    if (const auto* whole = std::get_if<int64_t>(&other)) {
      const bool is_small = *whole >= INT32_MIN && *whole <= INT32_MAX;
      return is_small ? int64_t{read_number<int32_t>(*text)} : read_number<int64_t>(*text);
    }
    if (std::holds_alternative<double>(other)) {
      return read_number<double>(*text);
    }
    return std::holds_alternative<bool>(other) ? Value(lower(*text) == "true") : value;
  }

  Value compare(Kind kind, const Value& left, const Value& right) {
    if (is_null(left) || is_null(right)) {
      if (kind != Kind::equal || !is_null(right)) {
        return {};
      }
      return is_null(left);
    }
    // Two texts can be ordered only as numbers.
    const bool as_reals =
        kind != Kind::equal && std::holds_alternative<std::string>(left) && std::holds_alternative<std::string>(right);
    if (std::holds_alternative<bool>(left) && !std::holds_alternative<bool>(right)) {
      return false;  // Only text on the left becomes a boolean.
    }
    const Value first = converted(left, as_reals ? Value(0.0) : right);
    const Value second = converted(right, as_reals ? Value(0.0) : left);
    const auto order = first.index() == second.index() ? first <=> second : std::partial_ordering::less;
    switch (kind) {
      case Kind::less:
        return std::is_lt(order);
      case Kind::less_or_equal:
        return std::is_lteq(order);
      case Kind::greater:
        return std::is_gt(order);
      case Kind::greater_or_equal:
        return std::is_gteq(order);
      default:
        return std::is_eq(order);
    }
  }

  const Properties& properties_;
  bool failed_ = false;
};

}  // namespace

bool SqlExpression::matches(const Properties& properties) const {
  return SqlEvaluation(properties).holds(*this);
}

}  // namespace rmqconform::model
