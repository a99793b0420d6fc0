#include "harness/checks/check.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace rmqconform {
namespace {

using FieldFilter = std::function<bool(const FieldPath&)>;

// A field whose absence alone decided whether records match `pattern`, in favour of `passing`; null if there is none.
// A test that asks only whether the field is there is meant to be decided so.
const FieldPath* deciding_absence(const Pattern& pattern, bool passing, const FieldFilter& is_absent) {
  for (const Pattern::Condition& condition : pattern.conditions()) {
    const auto in_choice = [&](const Pattern& choice) { return deciding_absence(choice, passing, is_absent); };
    if (!condition.choices.empty()) {
      if (std::ranges::all_of(condition.choices, in_choice)) {
        return in_choice(condition.choices.front());
      }
    } else if (!condition.test.is_about_presence() && condition.holds(JsonObject()) == passing &&
               (!passing || condition.test.kind != FieldTest::Kind::one_of) && is_absent(condition.path)) {
      return &condition.path;
    }
  }
  return nullptr;
}

}  // namespace

Severity Severity::overridden_by(const Json& source) const {
  Severity own = *this;
  if (has(source, "harm")) {
    own.harm = harm_named(text(source, "harm"));
    own.is_must = own.harm != Harm::minor;
  }
  if (is(source, "level", "should") && has(source, "harm") && own.is_must) {
    throw ValueError("/level", R"(only the harm "minor" may be a "should"; remove "level", or change "harm")");
  }
  if (has(source, "level")) {
    own.is_must = is(source, "level", "must");
    own.harm = own.harm && !own.is_must ? Harm::minor : own.harm;
  }
  return own;
}

std::string missing_capability(const std::vector<std::string>& wanted, const std::vector<std::string>& capabilities) {
  const auto missing = std::ranges::find_if(
      wanted, [&](const std::string& name) { return std::ranges::find(capabilities, name) == capabilities.end(); });
  return missing == wanted.end() ? "" : *missing;
}

Check::Check(const Json& source, const Severity& of_scenario, ReadingContext& context)
    : name(text(source, "name")),
      rule(text(source, "expect")),
      severity(of_scenario.overridden_by(source)),
      when(names_in(member(source, "when"))),
      states_count(has(source, "count")) {
  for (const Json& choice : items(source, "either")) {
    within(fmt::format("/either/{}", either.size()), [&] { either.emplace_back(choice, severity, context); });
  }
  if (!either.empty()) {
    return;
  }
  FieldScope scope;
  selector = Selector(source, context, &scope);
  assertions = read_assertions(source, scope, context);
  assertions.emplace(assertions.begin(), read_count(source));
  if (assertions.size() == 1 && (!states_count || (count().least == 0 && !count().is_capped()))) {
    throw ValueError(states_count ? "/count" : "",
                     "this check asserts nothing; give it one of: is, not, some, a count that can fail, same, "
                     "distinct, values, set, min_gap_ms, agrees");
  }
  if (assertions.size() > 1 && count().most == 0) {
    throw ValueError("/count", "a count of 0 leaves no record for the other assertions; move them into \"where\"");
  }
  if (count().least == 0 && !selector.why_impossible().empty()) {
    throw ValueError("", "this check can never fail, since " + selector.why_impossible());
  }
  keys_in_steps = context.keys;
}

std::string Check::expectation() const {
  std::vector<std::string> parts;
  std::ranges::transform(either, std::back_inserter(parts), &Check::expectation);
  for (size_t index = states_count ? 0 : 1; index < assertions.size(); ++index) {
    parts.push_back(in_words(assertions[index]));
  }
  const std::string words = either.empty() ? fmt::format("{}: {}", selector.description(), join(parts, "; "))
                                           : "either " + join(parts, "; or ");
  return rule.empty() ? words : fmt::format("{} ({})", rule, words);
}

bool Check::needs_driver() const {
  const auto compares_with_driver = [](const Assertion& assertion) {
    return std::holds_alternative<Agreement>(assertion) && std::get<Agreement>(assertion).counterpart.needs_driver();
  };
  return selector.needs_driver() || std::ranges::any_of(assertions, compares_with_driver) ||
         std::ranges::any_of(either, &Check::needs_driver);
}

bool Check::is_empty_on(wire::Protocol protocol) const {
  return either.empty() && count().least == 0 && !selector.exists_in(protocol);
}

std::string Check::field_that_no_record_had(const Records& records) const {
  const std::vector<Selected> all = selector.select_all_of_its_kind(records);
  const FieldFilter is_absent = [&](const FieldPath& path) {
    const bool is_set_by_steps = !path.is_raw() && !path.field().protocol && keys_in_steps.contains(path.field().name);
    const auto has_its_protocol = [&](const Selected& one) {
      return !path.field().protocol || !selector.is_wire() ||
             is(one.fields(), "protocol", wire::name_of(*path.field().protocol));
    };
    const bool may_be_absent =
        path.field().shows_result && (!path.is_raw() || std::ranges::any_of(all, has_its_protocol));
    return !all.empty() && !may_be_absent && !is_set_by_steps &&
           std::ranges::all_of(all, [&](const Selected& one) { return path.values_in(one.fields()).empty(); });
  };
  const FieldPath* absent = count().least == 0 ? deciding_absence(selector.where(), false, is_absent) : nullptr;
  for (const Assertion& assertion : assertions) {
    if (const auto* none = std::get_if<NoneMatches>(&assertion); none != nullptr && absent == nullptr) {
      absent = deciding_absence(none->pattern, false, is_absent);
    } else if (const auto* every = std::get_if<EveryMatches>(&assertion); every != nullptr && absent == nullptr) {
      absent = deciding_absence(every->pattern, true, is_absent);
    }
  }
  if (absent == nullptr) {
    return {};
  }
  const auto& protocol = absent->field().protocol;
  return fmt::format(R"(no record had the field "{}", so this check could not fail{})", absent->text(),
                     protocol
                         ? fmt::format(R"(; correct the name, or add "when": "{}" if the client has another protocol)",
                                       wire::name_of(*protocol))
                         : R"(; correct the name, or test its absence with {"present": false})");
}

CheckResult Check::judge_choices(const Records& records) const {
  CheckResult result{.name = name, .verdict = severity.on_failure(), .expected = expectation(), .harm = severity.harm};
  bool every_choice_blames = true;
  for (const Check& choice : either) {
    const CheckResult tried = choice.judge(records);
    if (tried.verdict == Verdict::pass) {
      return {.name = name, .expected = result.expected, .saw = tried.saw, .judged = tried.judged, .harm = result.harm};
    }
    result.verdict = tried.verdict == Verdict::error ? Verdict::error : result.verdict;
    every_choice_blames = every_choice_blames && !tried.evidence.empty();
    result.saw += (result.saw.empty() ? "" : "; and ") + tried.saw;
    result.evidence.insert(result.evidence.end(), tried.evidence.begin(), tried.evidence.end());
  }
  result.evidence.resize(every_choice_blames ? result.evidence.size() : 0);
  return result;
}

CheckResult Check::judge(const Records& records) const {
  if (!either.empty()) {
    return judge_choices(records);
  }
  const std::vector<Selected> selected = selector.select(records);
  Findings findings;
  findings.judged(std::max<size_t>(selected.size(), count().least == 0 ? 1 : 0));
  if (selector.window(records).first == std::numeric_limits<int64_t>::max()) {
    findings.miss("the earlier event that they must follow never happened");
  }
  if (selected.empty() && count().least > 0) {
    findings.miss("there were no " + selector.description());
  }
  for (const Assertion& assertion : assertions) {
    judge_assertion(assertion, selected, records, findings);
  }
  CheckResult result = findings.result(name, expectation(), severity.on_failure());
  result.harm = severity.harm;
  if (const std::string absent = findings.any() ? "" : field_that_no_record_had(records); !absent.empty()) {
    result.verdict = Verdict::error;
    result.saw = absent;
  }
  return result;
}

}  // namespace rmqconform
