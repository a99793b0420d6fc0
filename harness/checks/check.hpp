#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/checks/assertions.hpp"

namespace rmqconform {

// What it means when a scenario or a check fails.
struct Severity {
  std::optional<Harm> harm;  // Files from before 0.2.0 have none.
  bool is_must = true;

  // With the `harm` and `level` of `source`, where it has them. Throws ValueError.
  Severity overridden_by(const Json& source) const;
  Verdict on_failure() const { return is_must ? Verdict::fail : Verdict::warn; }
  std::string level() const { return is_must ? "must" : "should"; }
};

// The first of `wanted` that is not among `capabilities`; empty if none is missing.
std::string missing_capability(const std::vector<std::string>& wanted, const std::vector<std::string>& capabilities);

// One of a scenario's own checks: a selector, and assertions about what it selects.
struct Check {
  // Throws ValueError.
  Check(const Json& source, const Severity& of_scenario, ReadingContext& context);

  // `error` if it holds only because no record had a field that it tests.
  CheckResult judge(const Records& records) const;
  // Its `expect`, followed by its assertions in words.
  std::string expectation() const;
  bool needs_driver() const;
  // Whether it forbids only what this protocol does not have.
  bool is_empty_on(wire::Protocol protocol) const;
  const Bounds& count() const { return std::get<Count>(assertions.front()).bounds; }

  std::string name;
  std::string rule;  // Its `expect`.
  Severity severity;
  std::vector<std::string> when;
  Selector selector;
  std::vector<Assertion> assertions;  // The first is its count.
  bool states_count = false;
  std::vector<Check> either;
  std::set<std::string> keys_in_steps;  // A field that the steps set may be absent: that may be what it checks.

 private:
  CheckResult judge_choices(const Records& records) const;
  std::string field_that_no_record_had(const Records& records) const;
};

}  // namespace rmqconform
