#include "harness/checks/traffic_checks.hpp"

#include "harness/checks/invariants.hpp"

namespace rmqconform {

TrafficChecks::TrafficChecks() {
  for (const Invariant& invariant : invariants()) {
    if (invariant.watch != nullptr) {
      checks_.emplace(invariant.name, invariant.watch());
    }
  }
}

bool TrafficChecks::add(const Json& exchange) {
  requests_ += is(exchange, "from", "client") ? 1 : 0;
  if (first_gap_.empty() && flag(exchange, "gap")) {
    first_gap_ = summarize(exchange);
  }
  const JsonArray& rules = items(exchange, "faults");
  ++counts_[{text(exchange, "op"), std::string(rules.empty() ? "" : as_text(rules[0]))}];
  bool is_blamed = false;
  for (const auto& [name, check] : checks_) {
    is_blamed = check->add(exchange) || is_blamed;
  }
  return is_blamed;
}

Findings TrafficChecks::findings_of(std::string_view invariant, const Evidence& evidence) const {
  return checks_.at(invariant)->findings(evidence);
}

}  // namespace rmqconform
