#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "harness/checks/evidence.hpp"
#include "harness/checks/findings.hpp"
#include "reports/report.hpp"

namespace rmqconform {

// The usual causes of lost messages that the message account cannot count: `sends-ok`, `same-subscriptions` and
// `unique-client-ids`. Each is a pass, a warning or `unsupported`. It takes exchanges as the account does.
class LossWarnings {
 public:
  // `redact` is applied to each exchange that a result may quote, and only to those.
  explicit LossWarnings(std::function<Json(const Json&)> redact = {}) : redact_(std::move(redact)) {}

  void add(const Json& exchange);
  std::vector<CheckResult> results() const;

 private:
  struct Membership {
    double from_ms = 0;
    double until_ms = 0;
    std::string subscriptions;
    Json latest;
  };

  void add_subscriptions(const Json& exchange);
  void add_client_ids(const Json& exchange);
  Findings find_differing_subscriptions() const;

  std::function<Json(const Json&)> redact_;
  Findings sends_;
  Findings client_ids_;
  std::map<std::string, std::map<std::string, Membership>> memberships_;  // By group and client.
  size_t membership_count_ = 0;
  std::map<std::string, std::string> first_origins_;               // By server. Empty once there is a second.
  std::map<std::string, std::vector<std::string>> origins_by_id_;  // By server and client id.
};

}  // namespace rmqconform
