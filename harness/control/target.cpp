#include "harness/control/target.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace rmqconform::control {
namespace {

std::string unescape(std::string_view escaped, char plus_means) {
  std::string plain;
  for (size_t i = 0; i < escaped.size(); ++i) {
    if (escaped[i] != '%') {
      plain += escaped[i] == '+' ? plus_means : escaped[i];
      continue;
    }
    const auto byte = from_hex(escaped.substr(i + 1, 2));
    if (!byte || byte->empty()) {
      throw UserError("\"" + std::string(escaped) + "\" has a bad escape; write % as %25");
    }
    plain += *byte;
    i += 2;
  }
  return plain;
}

// What comes before and after the first `separator`.
std::pair<std::string_view, std::string_view> halves(std::string_view whole, char separator) {
  const size_t position = std::min(whole.find(separator), whole.size());
  return {whole.substr(0, position), whole.substr(std::min(position + 1, whole.size()))};
}

}  // namespace

Target::Target(std::string_view encoded) {
  const auto [segments, parameters] = halves(encoded, '?');
  for (const std::string_view segment : split(segments, '/')) {
    path.push_back(unescape(segment, '+'));
  }
  for (const std::string_view parameter : split(parameters, '&')) {
    const auto [name, value] = halves(parameter, '=');
    if (!query.emplace(unescape(name, ' '), unescape(value, ' ')).second) {
      throw UserError("the parameter \"" + std::string(name) + "\" is given twice");
    }
  }
}

std::optional<int64_t> take_number(Query& query, const std::string& name, int64_t largest) {
  const auto taken = query.extract(name);
  if (!taken) {
    return std::nullopt;
  }
  const auto number = to_integer(taken.mapped());
  if (!number || *number < 0 || *number > largest) {
    throw UserError(fmt::format("\"{}\" must be a whole number from 0 to {}", name, largest));
  }
  return number;
}

bool take_flag(Query& query, const std::string& name) {
  const auto taken = query.extract(name);
  if (taken && taken.mapped() != "true" && taken.mapped() != "false") {
    throw UserError(fmt::format("\"{}\" must be true or false", name));
  }
  return taken && taken.mapped() == "true";
}

void require_no_more(const Query& query) {
  if (!query.empty()) {
    throw UserError(fmt::format("this route has no parameter \"{}\"", query.begin()->first));
  }
}

}  // namespace rmqconform::control
