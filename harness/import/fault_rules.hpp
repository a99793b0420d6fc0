#pragma once

#include "harness/import/replay_plan.hpp"

namespace rmqconform::import {

// Where the server did not simply say OK. What it caused becomes a rule. What the client brought on itself becomes a
// check, since the model refuses that too, and a rule would also fail a client with the fix.
class FaultRules {
 public:
  FaultRules(const ImportInput& input, const ReplayPlan& plan);

  JsonArray rules;
  JsonArray checks;
  JsonArray waits;                             // Steps that give the rules on a client's own calls the time to fire.
  std::set<std::string> protocols;             // Those that a rule cannot do without.
  std::set<std::string> groups_with_refusals;  // A request of theirs about a delivery is refused.
  bool faults_affect_starts = false;
  int64_t request_timeout_ms = 0;  // Where replies are late or withheld: short, but longer than any delay.

  // How many sends it takes to meet the last rule: by topic, and by the name of a slow finding on its node.
  std::map<std::string, int64_t> sends_needed;
  std::map<std::string, int64_t> slow_sends_needed;

  // How a send ends on replay.
  struct SendOutcome {
    bool may_fail = false;
    bool needs_retry = false;
    bool may_leave_copies = false;
    int64_t fillers_before =
        0;  // They take the place of sends that were left out, so that a rule fires on the same send.
  };
  SendOutcome outcome_of(const std::string& message_id) const;

 private:
  bool is_caused_by_client(const Json& exchange) const;
  JsonObject action_for(const Json& exchange);
  void add_send_rules();
  void add_send_rules(const std::string& topic, const std::vector<const Json*>& sends);
  void add_finding_rules();
  void wait_for_rule(const std::string& op, const std::string& id);
  void add_other_rules();
  void add_check(JsonObject check);
  std::string add_rule(const Json& exchange, JsonObject rule);

  const ReplayPlan& plan_;
  std::set<std::string> blamed_kinds_;
  std::set<std::string> delivered_;
  std::map<std::string, SendOutcome> outcomes_;  // By the id of a send's first message.
};

}  // namespace rmqconform::import
