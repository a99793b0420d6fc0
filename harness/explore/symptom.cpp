#include "harness/explore/symptom.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "harness/checks/invariants.hpp"
#include "harness/checks/verdict.hpp"

namespace rmqconform::explore {

bool is_measured_twice(std::string_view check) {
  return check == "no-leak" || check == "no-spin";
}

bool is_proved_by_one_run(std::string_view check) {
  constexpr std::string_view about_content =
      "no-false-success receipts-agree sent-intact delivered-intact resend-keeps-id unique-ids answered-once no-loss "
      "lite-topic-kept well-formed";
  return std::ranges::count(split(about_content, ' '), check) > 0;
}

// After a crash or a failed step, the other checks see a run that was cut short. A failed measure of the process needs
// no second run, and a listed bug in some request must not hide it.
std::string worst_check(const ScenarioResult& result) {
  const auto rank = [](const CheckResult& check) {
    return std::tuple(check.verdict != Verdict::fail, check.name != crash_check, !is_measured_twice(check.name),
                      check.harm.value_or(Harm::minor));
  };
  return std::ranges::min_element(result.checks, {}, rank)->name;
}

Symptom::Symptom(ScenarioResult original, const std::string& check) : original_(std::move(original)) {
  const auto rank = [&](const CheckResult& each) {
    const bool qualifies = is_broken(each.verdict) && (check.empty() || each.name == check);
    return std::tuple(qualifies, each.verdict == Verdict::fail, !each.name.starts_with(step_check_prefix));
  };
  const auto best = std::ranges::max_element(original_.checks, {}, rank);
  if (best == original_.checks.end() || !std::get<0>(rank(*best)) || !is_broken(original_.verdict)) {
    throw UserError((check.empty() ? "no check fails" : "the check \"" + check + "\" does not fail") +
                    " on this client, so there is no failure to shrink; the verdict is " +
                    std::string(name_of(original_.verdict)) + (original_.reason.empty() ? "" : ": ") +
                    original_.reason);
  }
  target_ = *best;
}

bool Symptom::shows_in(const ScenarioResult& result) const {
  // A check that blamed a record must still do so. One that now merely misses something fails for another reason.
  const auto is_target = [&](const CheckResult& each) {
    return each.name == target_.name && each.verdict == target_.verdict &&
           each.evidence.empty() == target_.evidence.empty();
  };
  const auto is_new_failure = [&](const CheckResult& each) {
    const auto before = std::ranges::find(original_.checks, each.name, &CheckResult::name);
    return is_broken(each.verdict) && (before == original_.checks.end() || !is_broken(before->verdict));
  };
  return is_broken(result.verdict) && std::ranges::any_of(result.checks, is_target) &&
         std::ranges::none_of(result.checks, is_new_failure);
}

}  // namespace rmqconform::explore
