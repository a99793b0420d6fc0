#pragma once

#include <string>

#include "reports/report.hpp"

namespace rmqconform::explore {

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
