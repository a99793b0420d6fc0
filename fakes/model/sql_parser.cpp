#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "fakes/model/sql_expression.hpp"
#include "fakes/model/sql_tokens.hpp"

namespace rmqconform::model {
namespace {

// From the loosest binding to the tightest: OR, AND, equality, comparison, and the prefixes, NOT among them.
class SqlParser {
 public:
  explicit SqlParser(std::string_view source) : source_(source), token_(read_sql_token(source, 0)) {}

  SqlExpression parse() { return condition(disjunction()); }

 private:
  using Kind = SqlExpression::Kind;
  using Rule = SqlExpression (SqlParser::*)();

  SqlToken take() { return std::exchange(token_, read_sql_token(source_, token_.position + token_.text.size())); }

  bool accept(std::string_view keyword) {
    const bool found = token_.keyword == keyword;
    if (found) {
      take();
    }
    return found;
  }

  [[noreturn]] void refuse_token(std::string_view wanted) const {
    refuse_sql(fmt::format("Expected {} but found \"{}\"", wanted, token_.text.substr(0, 40)), token_.position);
  }

  void expect(std::string_view keyword) {
    if (!accept(keyword)) {
      refuse_token(keyword);
    }
  }

  void limit_depth(int depth) const {
    if (depth > max_sql_depth) {
      refuse_sql(fmt::format("The expression nests deeper than {}", max_sql_depth), token_.position);
    }
  }

  void add_operand(SqlExpression& parent, SqlExpression operand) const {
    parent.depth = std::max(parent.depth, operand.depth + 1);
    limit_depth(parent.depth);
    parent.operands.push_back(std::move(operand));
  }

  template <class... Operands>
  SqlExpression make(Kind kind, Operands... operands) const {
    SqlExpression made{.kind = kind};
    (add_operand(made, std::move(operands)), ...);
    return made;
  }

  template <class Type>
  static bool is_constant(const SqlExpression& expression) {
    return expression.kind == Kind::constant && std::holds_alternative<Type>(expression.value);
  }

  SqlExpression condition(SqlExpression expression) const {
    if (expression.kind == Kind::property) {
      return make(Kind::as_boolean, std::move(expression));
    }
    if (expression.kind == Kind::negative || (expression.kind == Kind::constant && !is_constant<bool>(expression))) {
      refuse_sql("Expression will not result in a boolean value", token_.position);
    }
    return expression;
  }

  // A chain is one node, so that its length costs no depth.
  SqlExpression chain(std::string_view keyword, Kind kind, Rule rule) {
    SqlExpression first = (this->*rule)();
    if (token_.keyword != keyword) {
      return first;
    }
    SqlExpression all = make(kind, condition(std::move(first)));
    while (accept(keyword)) {
      add_operand(all, condition((this->*rule)()));
    }
    return all;
  }

  SqlExpression disjunction() { return chain("OR", Kind::any_of, &SqlParser::conjunction); }
  SqlExpression conjunction() { return chain("AND", Kind::all_of, &SqlParser::equality); }

  SqlExpression equality() {
    SqlExpression left = comparison();
    while (token_.keyword == "=" || token_.keyword == "<>" || token_.keyword == "IS") {
      const std::string operation = take().keyword;
      const bool inverted = operation == "<>" || (operation == "IS" && accept("NOT"));
      SqlExpression right;
      if (operation == "IS") {
        expect("NULL");
      } else {
        right = comparison();
        if (is_constant<std::monostate>(left) || is_constant<std::monostate>(right)) {
          refuse_sql("'NULL' cannot be compared", token_.position);
        }
        if (left.kind == Kind::constant && right.kind == Kind::constant &&
            is_constant<bool>(left) != is_constant<bool>(right)) {
          refuse_sql("A boolean cannot be compared with another kind of value", token_.position);
        }
      }
      left = make(Kind::equal, std::move(left), std::move(right));
      if (inverted) {
        left = make(Kind::logical_not, std::move(left));
      }
    }
    return left;
  }

  template <class... Operands>
  SqlExpression ordering(Kind kind, Operands... operands) const {
    for (const SqlExpression* operand : {&operands...}) {
      const bool is_number = is_constant<int64_t>(*operand) || is_constant<double>(*operand);
      if (!is_number && operand->kind != Kind::property && operand->kind != Kind::negative) {
        refuse_sql("Only numbers and properties can be ordered", token_.position);
      }
    }
    return make(kind, std::move(operands)...);
  }

  // One node, since a copy of the subject for each bound would double the tree at each level of nesting.
  SqlExpression between(SqlExpression subject, bool inverted) {
    SqlExpression low = prefixed();
    expect("AND");
    SqlExpression high = prefixed();
    if (low.kind == Kind::constant && high.kind == Kind::constant &&
        ordering(Kind::greater, low, high).matches(Properties())) {
      refuse_sql("The first bound of BETWEEN is above the second", token_.position);
    }
    SqlExpression range = ordering(Kind::between, std::move(subject), std::move(low), std::move(high));
    range.inverted = inverted;
    return range;
  }

  SqlExpression quoted_text() {
    if (!std::holds_alternative<std::string>(token_.value)) {
      refuse_token("quoted text");
    }
    return {.value = take().value};
  }

  SqlExpression text_test(Kind kind, SqlExpression subject, bool inverted) {
    if (kind == Kind::in && subject.kind != Kind::property) {
      refuse_sql("IN needs a property", token_.position);
    }
    SqlExpression test = make(kind, std::move(subject));
    test.inverted = inverted;
    if (kind != Kind::in) {
      add_operand(test, quoted_text());
      return test;
    }
    expect("(");
    do {
      add_operand(test, quoted_text());
    } while (accept(","));
    expect(")");
    return test;
  }

  template <size_t Size>
  std::optional<Kind> accept_one(const std::array<std::pair<std::string_view, Kind>, Size>& choices) {
    for (const auto& [keyword, kind] : choices) {
      if (accept(keyword)) {
        return kind;
      }
    }
    return std::nullopt;
  }

  SqlExpression comparison() {
    static constexpr std::array<std::pair<std::string_view, Kind>, 4> orderings = {
        {{"<", Kind::less}, {"<=", Kind::less_or_equal}, {">", Kind::greater}, {">=", Kind::greater_or_equal}}};
    static constexpr std::array<std::pair<std::string_view, Kind>, 4> text_tests = {{{"IN", Kind::in},
                                                                                     {"CONTAINS", Kind::contains},
                                                                                     {"STARTSWITH", Kind::starts_with},
                                                                                     {"ENDSWITH", Kind::ends_with}}};
    SqlExpression left = prefixed();
    while (true) {
      if (const auto order = accept_one(orderings)) {
        left = ordering(*order, std::move(left), prefixed());
        continue;
      }
      const bool inverted = accept("NOT");
      if (accept("BETWEEN")) {
        left = between(std::move(left), inverted);
      } else if (const auto test = accept_one(text_tests)) {
        left = text_test(*test, std::move(left), inverted);
      } else if (inverted) {
        refuse_token("BETWEEN, IN, CONTAINS, STARTSWITH or ENDSWITH");
      } else {
        return left;
      }
    }
  }

  SqlExpression prefixed() {
    limit_depth(++nesting_);
    SqlExpression result;
    if (accept("+")) {
      result = prefixed();
    } else if (accept("-")) {
      result = make(Kind::negative, prefixed());
    } else if (accept("NOT")) {
      result = make(Kind::logical_not, condition(prefixed()));
    } else if (accept("(")) {
      result = disjunction();
      expect(")");
    } else {
      result = operand();
    }
    --nesting_;
    return result;
  }

  SqlExpression operand() {
    static constexpr std::array<std::string_view, 8> reserved = {"AND", "OR",       "BETWEEN",    "IN",
                                                                 "IS",  "CONTAINS", "STARTSWITH", "ENDSWITH"};
    if (token_.kind == SqlToken::Kind::literal || token_.keyword == "NULL") {
      return {.value = take().value};
    }
    if (token_.keyword == "TRUE" || token_.keyword == "FALSE") {
      return {.value = take().keyword == "TRUE"};
    }
    if (token_.kind != SqlToken::Kind::word || std::ranges::count(reserved, token_.keyword) != 0) {
      refuse_token("a property or a value");
    }
    return {.kind = Kind::property, .value = std::string(take().text)};
  }

  std::string_view source_;
  SqlToken token_;
  int nesting_ = 0;
};

}  // namespace

SqlExpression parse_sql(std::string_view source) {
  return SqlParser(source).parse();
}

}  // namespace rmqconform::model
