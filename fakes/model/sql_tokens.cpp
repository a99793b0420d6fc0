#include "fakes/model/sql_tokens.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "base/text.hpp"
#include "fakes/model/refusal.hpp"

namespace rmqconform::model {
namespace {

constexpr std::string_view sql_digits = "0123456789";
constexpr std::string_view sql_word_characters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_$0123456789";

size_t end_of_run(std::string_view source, std::string_view characters, size_t position) {
  return std::min(source.find_first_not_of(characters, position), source.size());
}

size_t skip_blanks_and_comments(std::string_view source, size_t position) {
  while (true) {
    position = end_of_run(source, " \t\r\n\f", position);
    const std::string_view opening = source.substr(position, 2);
    const std::string_view closing = opening == "--" ? "\n" : "*/";
    const size_t end = opening == "--" || opening == "/*" ? source.find(closing, position + 2) : std::string_view::npos;
    if (end == std::string_view::npos) {
      return position;
    }
    position = end + closing.size();
  }
}

// Each of these sets the token's value, and returns how many characters it took.
size_t read_sql_text(std::string_view rest, SqlToken& token) {
  std::string text;
  for (size_t index = 1; index < rest.size(); ++index) {
    if (rest[index] == '\'' && rest.substr(++index, 1) != "'") {
      token.value = std::move(text);
      return index;
    }
    text += rest[index];
  }
  refuse_sql("A quote is not closed", token.position);
}

size_t read_sql_number(std::string_view rest, SqlToken& token) {
  const char* const limit = rest.data() + rest.size();
  double real = 0;
  const auto as_real = std::from_chars(rest.data(), limit, real);
  const auto size = static_cast<size_t>(as_real.ptr - rest.data());
  const bool is_whole = size == end_of_run(rest, sql_digits, 0);
  const auto whole = to_integer(rest.substr(0, size));
  if (as_real.ec != std::errc() || (is_whole && !whole)) {
    refuse_sql("A number is out of range", token.position);
  }
  if (!is_whole) {
    token.value = real;
    return size;
  }
  if (size > 1 && rest.starts_with('0')) {
    token.value = int64_t{0};  // The real grammar has no leading zeros, so the rest is another token.
    return 1;
  }
  token.value = *whole;
  return size + (upper(rest.substr(size, 1)) == "L" ? 1 : 0);
}

}  // namespace

void refuse_sql(const std::string& cause, size_t position) {
  throw Refusal(Code::subscription_parse_failed, fmt::format("{} at column {}.", cause, position + 1));
}

SqlToken read_sql_token(std::string_view source, size_t position) {
  SqlToken token;
  token.position = skip_blanks_and_comments(source, position);
  const std::string_view rest = source.substr(token.position);
  if (rest.empty()) {
    return token;
  }
  const size_t first_digit = rest.starts_with('.') ? 1 : 0;
  if (rest.starts_with('\'') || end_of_run(rest, sql_digits, first_digit) > first_digit) {
    token.kind = SqlToken::Kind::literal;
    token.text = rest.substr(0, rest.starts_with('\'') ? read_sql_text(rest, token) : read_sql_number(rest, token));
    return token;
  }
  token.kind = SqlToken::Kind::word;
  token.text = rest.substr(0, end_of_run(rest, sql_word_characters, 0));
  for (const std::string_view symbol : {"<>", "<=", ">=", "<", ">", "=", "(", ")", ",", "+", "-"}) {
    if (token.text.empty() && rest.starts_with(symbol)) {
      token.kind = SqlToken::Kind::symbol;
      token.text = symbol;
    }
  }
  if (token.text.empty()) {
    refuse_sql(fmt::format("Unexpected character \"{}\"", printable(rest.substr(0, 1))), token.position);
  }
  token.keyword = upper(token.text);
  return token;
}

}  // namespace rmqconform::model
