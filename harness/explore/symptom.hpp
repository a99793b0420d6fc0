#pragma once

#include <string>

#include "reports/report.hpp"

namespace rmqconform::explore {

// The failed check that a search follows up.
std::string worst_check(const ScenarioResult& result);
// Whether the check repeats its own measure before it fails.
bool is_measured_twice(std::string_view check);
// Whether it is about the content of requests and results, which no slow machine can change.
bool is_proved_by_one_run(std::string_view check);

// The failure to preserve while a scenario is made smaller.
class Symptom {
 public:
  // By default the first failed check that is no step. Throws UserError if there is no such failure.
  Symptom(ScenarioResult original, const std::string& check);

  const CheckResult& target() const { return target_; }
  const std::string& check() const { return target_.name; }
  // Whether that check fails in the same way, and nothing else has begun to.
  bool shows_in(const ScenarioResult& result) const;

 private:
  ScenarioResult original_;
  CheckResult target_;
};

}  // namespace rmqconform::explore
