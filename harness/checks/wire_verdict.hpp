#pragma once

#include "harness/checks/client_census.hpp"
#include "harness/checks/verdict.hpp"

// TRANSITIONAL: until `capture check` calls judge() itself.
namespace rmqconform {

inline Evidence replayed(const Evidence& evidence) {
  Evidence fed;
  fed.exchanges = evidence.exchanges;
  fed.whole = evidence.whole;
  for (const Json& exchange : evidence.exchanges) {
    fed.traffic.add(exchange);
  }
  for (size_t count = 0; count < evidence.left_out.requests; ++count) {
    fed.traffic.add(JsonObject{{"from", "client"}, {"outcome", "oneway"}});
  }
  return fed;
}

inline std::vector<CheckResult> judge_invariants(const Evidence& evidence) {
  return judge({}, {}, replayed(evidence)).checks;
}

inline void conclude_on_wire(ScenarioResult& result, const Evidence& evidence) {
  result.checks.erase(result.checks.begin(), result.checks.begin() + std::ssize(judge_invariants(evidence)));
  result = judge(result, {}, replayed(evidence));
}

}  // namespace rmqconform
