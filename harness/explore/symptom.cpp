#include "harness/explore/symptom.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "harness/checks/verdict.hpp"

namespace rmqconform::explore {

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
