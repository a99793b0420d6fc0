#pragma once

#include "harness/import/plot.hpp"

namespace rmqconform::import {

// Where the server did not simply say OK. What it caused becomes a rule. What the client brought on itself becomes a
// check, since the model refuses that too, and a rule would also fail a mended client.
class Departures {
 public:
  Departures(const Evidence& evidence, const Plot& plot);

  JsonArray rules;
  JsonArray checks;
  JsonArray waits;                        // Steps that give the rules on a client's own calls the time to fire.
  std::set<std::string> protocols;        // Those that a rule cannot do without.
  std::set<std::string> troubled_groups;  // A request of theirs about a delivery is refused.
  bool troubles_starts = false;
  int64_t request_timeout_ms = 0;  // Where replies are late or withheld: short, but longer than any delay.

  // How a send fares on replay.
  struct Fate {
    bool may_fail = false;
    bool needs_retry = false;
    bool may_leave_copies = false;
    size_t calls = 1;  // How many it takes a client that never retries to meet every rule.
  };
  Fate fate_of(const std::string& message_id) const;

 private:
  bool is_clients_doing(const Json& beat) const;
  JsonObject action_for(const Json& beat);
  void add_send_rules();
  void add_other_rules();
  void add_check(JsonObject check);
  std::string add_rule(const Json& beat, JsonObject rule);

  const Plot& plot_;
  std::set<std::string> blamed_kinds_;
  std::set<std::string> delivered_;
  std::map<std::string, Fate> fates_;  // By topic and body, since rules know no ids.
};

}  // namespace rmqconform::import
