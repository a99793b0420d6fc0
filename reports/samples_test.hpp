#pragma once

#include <gmock/gmock.h>

#include <string>
#include <utility>
#include <vector>

#include "base/errors.hpp"
#include "reports/known_failures.hpp"

namespace rmqconform::samples {

constexpr const char* stored_report = "reports/fixtures/report-schema-1.json";

inline CheckResult check(std::string name, Verdict verdict) {
  return {.name = std::move(name), .verdict = verdict, .expected = "this", .saw = "that", .judged = 1};
}

// Without `checks`, it has one that is named "only" and shares its verdict.
inline ScenarioResult scenario(std::string id, Verdict verdict, std::vector<CheckResult> checks = {}) {
  if (checks.empty() && is_judged(verdict)) {
    checks.push_back(check("only", verdict));
  }
  return {.id = std::move(id),
          .verdict = verdict,
          .reason = is_judged(verdict) ? "" : "a reason",
          .checks = std::move(checks)};
}

inline ScenarioResult leaking(std::vector<std::string> parts, std::vector<std::string> possible_parts = {}) {
  ScenarioResult result = scenario("a", Verdict::fail, {check("no-leak", Verdict::fail)});
  result.checks[0].parts = std::move(parts);
  result.checks[0].possible_parts = std::move(possible_parts);
  return result;
}

inline Report run_of(std::vector<ScenarioResult> scenarios, std::string client = "node", std::string version = "1.0") {
  return {.client = {.name = std::move(client), .version = std::move(version)}, .scenarios = std::move(scenarios)};
}

inline KnownFailures list_from(std::string source) {
  return KnownFailures(Document("known.json", std::move(source)));
}

template <class Action>
std::string refusal(Action action) {
  try {
    action();
  } catch (const UserError& error) {
    return error.what();
  }
  return "(accepted)";
}

}  // namespace rmqconform::samples
