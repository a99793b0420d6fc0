#include "reports/report.hpp"

#include <algorithm>

#include "reports/summary.hpp"

namespace rmqconform {

std::string_view name_of(Verdict verdict) {
  constexpr std::array names = {"pass", "fail", "warn", "unsupported", "known_failure", "error"};
  return names.at(static_cast<size_t>(verdict));
}

int severity(Verdict verdict) {
  constexpr std::array mildest_first = {Verdict::unsupported,   Verdict::pass,  Verdict::warn,
                                        Verdict::known_failure, Verdict::error, Verdict::fail};
  return static_cast<int>(std::ranges::find(mildest_first, verdict) - mildest_first.begin());
}

bool is_judged(Verdict verdict) {
  return verdict != Verdict::unsupported && verdict != Verdict::error;
}

bool is_broken(Verdict verdict) {
  return is_judged(verdict) && verdict != Verdict::pass;
}

std::string_view name_of(Harm harm) {
  constexpr std::array names = {"loss",      "false-success", "crash", "hang", "disorder",
                                "duplicate", "refused",       "leak",  "minor"};
  return names.at(static_cast<size_t>(harm));
}

std::optional<Harm> harm_named(std::string_view name) {
  const auto* found = std::ranges::find(all_harms, name, [](Harm harm) { return name_of(harm); });
  return found == all_harms.end() ? std::nullopt : std::optional(*found);
}

MessageTotals& MessageTotals::operator+=(const MessageTotals& other) {
  constexpr int most_examples_of_a_kind = 5;
  for (const MessageCount& count : message_counts) {
    this->*count.field += other.*count.field;
  }
  for (const MessageExample& example : other.examples) {
    if (std::ranges::count(examples, example.kind, &MessageExample::kind) < most_examples_of_a_kind) {
      examples.push_back(example);
    }
  }
  return *this;
}

bool is_traffic_report(const Report& report) {
  return report.command == "exec" || report.command == "capture check";
}

std::optional<MessageTotals> message_totals(const Report& report) {
  std::optional<MessageTotals> sum;
  for (const ScenarioResult& result : report.scenarios) {
    if (result.messages && sum) {
      *sum += *result.messages;
    } else if (result.messages) {
      sum = result.messages;
    }
  }
  return sum;
}

Verdict overall_verdict(const Report& report) {
  const Tally tally(report.scenarios);
  if (tally.of(Verdict::fail) > 0 || !report.failures.empty()) {
    return Verdict::fail;
  }
  if (tally.of(Verdict::error) > 0 || !report.errors.empty() || tally.judged() == 0) {
    return Verdict::error;
  }
  const bool results_warn = tally.of(Verdict::warn) > 0 && (report.strict || is_traffic_report(report));
  return results_warn || !report.warnings.empty() ? Verdict::warn : Verdict::pass;
}

int exit_status(const Report& report) {
  const Verdict verdict = overall_verdict(report);
  if (verdict == Verdict::error) {
    return 2;
  }
  return verdict == Verdict::fail || (verdict == Verdict::warn && report.strict) ? 1 : 0;
}

}  // namespace rmqconform
