#include "reports/versions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/finder.hpp>
#include <boost/algorithm/string/iter_find.hpp>
#include <charconv>
#include <cstring>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace rmqconform {
namespace {

struct VersionParts {
  std::vector<uint64_t> numbers;
  std::string suffix;  // What follows the numbers, without "+build" data.

  bool is_wildcard() const { return suffix == ".x" || suffix == ".*"; }
};

VersionParts parts_of(std::string_view version) {
  version.remove_prefix(version.starts_with('v') ? 1 : 0);
  version = version.substr(0, version.find('+'));
  VersionParts parts;
  while (parts.numbers.empty() || version.starts_with('.')) {
    uint64_t number = 0;
    const auto [end, error] = std::from_chars(version.begin() + (parts.numbers.empty() ? 0 : 1), version.end(), number);
    if (error != std::errc()) {
      break;
    }
    parts.numbers.push_back(number);
    version = {end, version.end()};
  }
  parts.suffix = lower(version);
  return parts;
}

int compare_numbers(std::vector<uint64_t> left, std::vector<uint64_t> right, size_t count) {
  left.resize(count);
  right.resize(count);
  return static_cast<int>(left > right) - static_cast<int>(left < right);
}

// Takes the characters at the start of `rest` that pass the test.
std::string_view take_while(std::string_view& rest, auto test) {
  const std::string_view taken(rest.begin(), std::ranges::find_if_not(rest, test));
  rest.remove_prefix(taken.size());
  return taken;
}

}  // namespace

bool is_version_number(std::string_view version) {
  const VersionParts parts = parts_of(version);
  return std::ranges::any_of(parts.numbers, [](uint64_t number) { return number > 0; }) &&
         (parts.numbers.size() > 1 || parts.suffix.empty() || parts.is_wildcard());
}

int compare_versions(std::string_view left, std::string_view right) {
  if (!is_version_number(left) || !is_version_number(right)) {
    return static_cast<int>(is_version_number(right)) - static_cast<int>(is_version_number(left));
  }
  const VersionParts one = parts_of(left);
  const VersionParts other = parts_of(right);
  if (const int order = compare_numbers(one.numbers, other.numbers, std::max(one.numbers.size(), other.numbers.size()));
      order != 0) {
    return order;
  }
  if (one.suffix.empty() || other.suffix.empty()) {
    return static_cast<int>(one.suffix.empty()) - static_cast<int>(other.suffix.empty());
  }
  return strverscmp(one.suffix.c_str(), other.suffix.c_str());
}

bool VersionRange::Condition::holds_for(std::string_view candidate) const {
  const VersionParts bound = parts_of(version);
  const int order = bound.is_wildcard() && is_version_number(candidate)
                        ? compare_numbers(parts_of(candidate).numbers, bound.numbers, bound.numbers.size())
                        : compare_versions(candidate, version);
  if (order == 0) {
    return comparison.empty() || comparison == "<=" || comparison == ">=";
  }
  return comparison == "!=" || comparison.starts_with(order < 0 ? '<' : '>');
}

VersionRange::VersionRange(std::string_view source) {
  const auto refuse = [&](std::string_view cause) {
    throw ValueError("", fmt::format(R"("{}" is not a range of versions: {}; write for example "<5.3.0", )"
                                     R"(">=4.9.0 <5.0.0" or "4.9.x || 5.1.4")",
                                     source, cause));
  };
  const auto is_gap = [](char c) { return c == ' ' || c == '\t' || c == ','; };
  const auto is_sign = [](char c) { return std::string_view("<>=!-").find(c) != std::string_view::npos; };
  const auto is_in_version = [](unsigned char c) { return std::isalnum(c) != 0 || std::strchr(".-+_*", c) != nullptr; };

  std::vector<std::string> texts;
  for (std::string_view rest : boost::iter_split(texts, source, boost::first_finder("||"))) {
    Conditions& conditions = alternatives_.emplace_back();
    for (take_while(rest, is_gap); !rest.empty(); take_while(rest, is_gap)) {
      std::string comparison(take_while(rest, is_sign));
      take_while(rest, is_gap);
      const std::string_view version = take_while(rest, is_in_version);
      if (!is_version_number(version)) {
        refuse(fmt::format(R"(expected a version at "{}{}")", version, rest));
      }
      // This would read as a pre-release that no client has.
      if (const size_t dash = version.find('-');
          dash != std::string_view::npos && parts_of(version.substr(dash + 1)).numbers.size() > 2) {
        refuse(R"(put spaces around the "-")");
      }
      if (comparison == "-" && !conditions.empty() && conditions.back().comparison.empty()) {
        conditions.back().comparison = ">=";
        comparison = "<=";
      } else if (comparison == "=" || comparison == "==") {
        comparison.clear();
      } else if (const auto known = {"", "<", "<=", ">", ">=", "!="}; std::ranges::count(known, comparison) == 0) {
        refuse(fmt::format(R"(unknown comparison "{}")", comparison));
      }
      conditions.push_back({comparison, std::string(version)});
    }
    if (conditions.empty()) {
      refuse("a version is missing");
    }
    if (std::ranges::count(conditions, "", &Condition::comparison) > 1) {
      refuse(R"(put "||" between versions)");
    }
  }
}

bool VersionRange::contains(std::string_view version) const {
  return !is_stated() || std::ranges::any_of(alternatives_, [&](const Conditions& conditions) {
    return std::ranges::all_of(conditions, [&](const Condition& condition) { return condition.holds_for(version); });
  });
}

std::optional<VersionRange> VersionRange::without(std::string_view version) const {
  VersionRange rest;
  for (Conditions conditions : alternatives_) {
    if (std::ranges::all_of(conditions, [&](const Condition& condition) { return condition.holds_for(version); })) {
      const Condition& first = conditions.front();
      if (!is_version_number(version) || (first.comparison.empty() && !parts_of(first.version).is_wildcard())) {
        continue;
      }
      conditions.push_back({"!=", std::string(version)});
    }
    rest.alternatives_.push_back(std::move(conditions));
  }
  return rest.is_stated() ? std::optional(rest) : std::nullopt;
}

std::string VersionRange::to_string() const {
  std::vector<std::string> texts;
  for (const Conditions& conditions : alternatives_) {
    std::vector<std::string> words;
    for (const Condition& condition : conditions) {
      words.push_back(condition.comparison + condition.version);
    }
    texts.push_back(join(words, " "));
  }
  return join(texts, " || ");
}

}  // namespace rmqconform
