#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "harness/checks/selector.hpp"
#include "reports/report.hpp"

namespace rmqconform {

// A number, or {"min", "max"}. The least is 1 unless stated, so that matching nothing is no pass by accident.
struct Bounds {
  // Throws ValueError.
  explicit Bounds(const Json& source);
  bool is_capped() const { return most != std::numeric_limits<int64_t>::max(); }
  std::string description() const;

  int64_t least = 1;
  int64_t most = std::numeric_limits<int64_t>::max();
};

// One of a scenario's own checks: a selector, and assertions about what it selects.
struct Check {
  // Throws ValueError.
  Check(const Json& source, ReadingContext& context);

  // `on_failure` is `fail` or `warn`.
  CheckResult judge(const Evidence& evidence, Verdict on_failure) const;
  std::string expectation() const;

  Json source;
  std::string name;
  Selector selector;
  Pattern every;  // "is"
  Pattern none;   // "not"
  Pattern some;
  Bounds count;
  std::optional<Selector> counterpart;  // "agrees"
  std::vector<Check> either;
};

}  // namespace rmqconform
