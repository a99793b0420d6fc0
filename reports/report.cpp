#include "reports/report.hpp"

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

Verdict overall_verdict(const Report& report) {
  const Tally tally(report.scenarios);
  if (tally.of(Verdict::fail) > 0 || !report.failures.empty()) {
    return Verdict::fail;
  }
  return tally.of(Verdict::error) > 0 || !report.errors.empty() || tally.judged() == 0 ? Verdict::error : Verdict::pass;
}

int exit_status(const Report& report) {
  const Verdict verdict = overall_verdict(report);
  if (verdict == Verdict::pass) {
    return 0;
  }
  return verdict == Verdict::fail ? 1 : 2;
}

}  // namespace rmqconform
