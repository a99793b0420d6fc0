#include "harness/checks/stall_effects.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "harness/checks/invariants.hpp"

namespace rmqconform {
namespace {

// Stalls while a client's timer runs do not lengthen its pause. Those at either end do.
double stalled_at_ends_ms(const Evidence& evidence, double from_ms, double to_ms) {
  constexpr double near_ms = 50;
  double stalled = 0;
  for (const Stall& stall : evidence.stalls) {
    if (stall.from_ms < from_ms + near_ms || stall.to_ms > to_ms - near_ms) {
      stalled += std::max(0.0, std::min(stall.to_ms, to_ms) - std::max(stall.from_ms, from_ms));
    }
  }
  return stalled;
}

bool tests_latency(const Pattern& pattern) {
  return std::ranges::any_of(pattern.conditions(), [](const Pattern::Condition& condition) {
    return condition.path.field().name == "latency_ms" || std::ranges::any_of(condition.choices, tests_latency);
  });
}

const Pattern* pattern_of(const Assertion& assertion) {
  return std::visit(
      [](const auto& one) -> const Pattern* {
        if constexpr (requires { one.pattern; }) {
          return &one.pattern;
        }
        return nullptr;
      },
      assertion);
}

// Whether the check would end the other way if each call had taken only the time in which the process ran.
bool latency_decides(const Check& check, const Evidence& evidence) {
  const bool is_timed =
      tests_latency(check.selector.where()) || std::ranges::any_of(check.assertions, [](const Assertion& assertion) {
        return pattern_of(assertion) != nullptr && tests_latency(*pattern_of(assertion));
      });
  if (!is_timed) {
    return false;
  }
  Records without_stalls = evidence;
  for (EventRecord& event : without_stalls.events) {
    if (const double latency_ms = real(event.fields, "latency_ms"); latency_ms > 0) {
      event.fields.as_object()["latency_ms"] =
          latency_ms - stalled_at_ends_ms(evidence, event.time_ms - latency_ms, event.time_ms);
    }
  }
  return check.judge(without_stalls).verdict != check.judge(evidence).verdict;
}

}  // namespace

std::string lag_behind_pass(const Check& check, const Evidence& evidence) {
  if (evidence.stalls.empty()) {
    return {};
  }
  std::string doubt;
  for (const Check& choice : check.either) {
    if (choice.judge(evidence).verdict == Verdict::pass) {
      doubt = lag_behind_pass(choice, evidence);
      if (doubt.empty()) {
        break;
      }
    }
  }
  for (const Assertion& assertion : check.assertions) {
    const auto* gaps = std::get_if<LeastGaps>(&assertion);
    const std::vector<Selected> selected = gaps != nullptr ? check.selector.select(evidence) : std::vector<Selected>();
    for (size_t index = 1; index < selected.size(); ++index) {
      const double from_ms = time_of(selected[index - 1].fields());
      const double to_ms = time_of(selected[index].fields());
      const double stalled_ms = evidence.stalled_ms(from_ms, to_ms);
      if (to_ms - from_ms - stalled_at_ends_ms(evidence, from_ms, to_ms) < gaps->before(index) ||
          to_ms - from_ms - stalled_ms < gaps->before(index) / 2) {
        doubt = fmt::format("gap {} was {:.0f} ms, but the machine was too busy to run the client for {:.0f} ms of it",
                            index, to_ms - from_ms, stalled_ms);
      }
    }
  }
  return doubt.empty() && latency_decides(check, evidence)
             ? "the call took long enough only because the machine was too busy to run the client"
             : doubt;
}

std::string lag_during_quiet_steps(const Evidence& evidence) {
  constexpr double shortest_judged_ms = 500;
  constexpr double most_stalled_share = 0.8;
  for (const auto& [from_ms, to_ms] : evidence.quiet_periods) {
    if (to_ms - from_ms >= shortest_judged_ms &&
        evidence.stalled_ms(from_ms, to_ms) > most_stalled_share * (to_ms - from_ms)) {
      return fmt::format("the machine was too busy to run the client during a quiet time of {:.0f} ms",
                         to_ms - from_ms);
    }
  }
  return {};
}

bool lag_excuses_late_request(const ScenarioResult& result, Evidence& evidence) {
  const auto check = std::ranges::find(result.checks, "silent-after-close", &CheckResult::name);
  if (evidence.stalls.empty() || check == result.checks.end() || check->verdict != Verdict::pass) {
    return false;
  }
  std::vector<Stall> stalls = std::exchange(evidence.stalls, {});
  const bool fails_without_them = is_broken(find_invariant(check->name)->judge(evidence).verdict);
  evidence.stalls = std::move(stalls);
  return fails_without_them;
}

bool lag_may_explain(const ScenarioResult& result, const Expectations& expectations, const Evidence& evidence) {
  // From about this long, a client's own timeouts begin to fire.
  constexpr double long_stall_ms = 1500;
  if (evidence.stalls.empty() || evidence.early_end ||
      (!is_broken(result.verdict) && result.verdict != Verdict::error)) {
    return false;
  }
  // No stall makes a client lose or change a message.
  const auto is_certain = [](const CheckResult& check) {
    const Invariant* invariant = find_invariant(check.name);
    return is_broken(check.verdict) && invariant != nullptr && invariant->needs != Invariant::Needs::application;
  };
  if (std::ranges::any_of(result.checks, is_certain)) {
    return false;
  }
  const auto is_long = [](const Stall& stall) { return stall.to_ms - stall.from_ms > long_stall_ms; };
  const auto is_in_doubt = [&](const Check& check) {
    return !lag_behind_pass(check, evidence).empty() || latency_decides(check, evidence);
  };
  return std::ranges::any_of(evidence.stalls, is_long) || std::ranges::any_of(expectations.checks, is_in_doubt) ||
         (result.verdict == Verdict::error && !lag_during_quiet_steps(evidence).empty());
}

}  // namespace rmqconform
