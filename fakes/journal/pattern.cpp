// Matching, and the words for a pattern. pattern_reader.cpp makes them.
#include "fakes/journal/pattern.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"

namespace rmqconform {
namespace {

std::string range_in_words(double least, double most) {
  if (std::isinf(least) || std::isinf(most)) {
    return std::isinf(most) ? fmt::format("is at least {}", least) : fmt::format("is at most {}", most);
  }
  return fmt::format("is from {} to {}", least, most);
}

// `is 1 or 2` in place of `is 1 or is 2`.
std::string joined_tests(const std::vector<FieldTest>& tests, std::string_view conjunction) {
  std::string words;
  for (const FieldTest& test : tests) {
    const std::string next = test.in_words();
    const bool repeats_verb = words.starts_with("is ") && !words.starts_with("is not") && next.starts_with("is ");
    words += words.empty() ? next : fmt::format(" {} {}", conjunction, next.substr(repeats_verb ? 3 : 0));
  }
  return words;
}

}  // namespace

bool FieldTest::holds(const Json& record, std::string_view path) const {
  const auto part_holds = [&](const FieldTest& part) { return part.holds(record, path); };
  if (kind == Kind::one_of || kind == Kind::negation) {
    return std::ranges::any_of(parts, part_holds) == (kind == Kind::one_of);
  }
  if (kind == Kind::all_of) {
    return std::ranges::all_of(parts, part_holds);
  }
  const std::vector<const Json*> values =
      kind == Kind::exactly ? whole_values_at(record, path) : values_at(record, path);
  const auto some = [&](auto fits) { return std::ranges::any_of(values, [&](const Json* one) { return fits(*one); }); };
  switch (kind) {
    case Kind::present:
      return value == !values.empty();
    case Kind::size:
      return parts[0].holds(Json(values.size()), {});
    case Kind::every_item:
      return !values.empty() && !some([&](const Json& one) { return !parts[0].holds(one, {}); });
    case Kind::range:
      return some([&](const Json& one) {
        return one.is_number() && one.to_number<double>() >= least && one.to_number<double>() <= most;
      });
    case Kind::like:
      return some([&](const Json& one) { return one.is_string() && glob_matches(as_text(value), as_text(one)); });
    case Kind::has:
      return some([&](const Json& one) { return item[0].matches(one); });
    default:
      return some([&](const Json& one) { return same_value(one, value); });
  }
}

bool FieldTest::is_about_presence() const {
  if (kind == Kind::size || kind == Kind::present || (kind == Kind::like && value == "*")) {
    return true;
  }
  return !parts.empty() && std::ranges::all_of(parts, &FieldTest::is_about_presence);
}

std::string FieldTest::in_words() const {
  switch (kind) {
    case Kind::one_of:
      return joined_tests(parts, "or");
    case Kind::all_of:
      return joined_tests(parts, "and");
    case Kind::negation: {
      const std::string denied = parts[0].in_words();
      return denied.starts_with("is ") ? "is not " + denied.substr(3) : "never " + denied;
    }
    case Kind::present:
      return value == true ? "is present" : "is absent";
    case Kind::range:
      return range_in_words(least, most);
    case Kind::like:
      return "is like " + compact(value);
    case Kind::every_item:
      return parts[0].in_words() + " in every item";
    case Kind::size:
      return "has a length that " + parts[0].in_words();
    case Kind::has:
      return "has an item whose " + item[0].in_words();
    default:
      return "is " + compact(value);
  }
}

bool Pattern::Condition::holds(const Json& record) const {
  return choices.empty() ? test.holds(record, path.text())
                         : std::ranges::any_of(choices, [&](const Pattern& choice) { return choice.matches(record); });
}

bool Pattern::matches(const Json& record) const {
  return std::ranges::all_of(conditions_, [&](const Condition& condition) { return condition.holds(record); });
}

std::string Pattern::mismatch(const Json& record) const {
  const auto failed = std::ranges::find_if(conditions_, [&](const Condition& one) { return !one.holds(record); });
  if (failed == conditions_.end()) {
    return {};
  }
  std::vector<std::string> parts;
  for (const Pattern& choice : failed->choices) {
    parts.push_back(choice.mismatch(record));
  }
  if (!parts.empty()) {
    return join(parts, ", and ");
  }
  for (const Json* value : failed->path.values_in(record)) {
    parts.push_back(compact(*value));
  }
  return fmt::format("{} is {}", failed->path.text(), parts.empty() ? "absent" : join(parts, ", "));
}

std::string Pattern::in_words() const {
  std::vector<std::string> parts;
  for (const Condition& condition : conditions_) {
    std::vector<std::string> choices;
    for (const Pattern& choice : condition.choices) {
      choices.push_back(choice.in_words());
    }
    parts.push_back(choices.empty() ? condition.path.text() + " " + condition.test.in_words()
                                    : "(" + join(choices, ", or ") + ")");
  }
  return join(parts, " and ");
}

}  // namespace rmqconform
