// A rule for sends names a topic and counts its sends. It never names a body, which is a stand-in: so it fires on the
// same send of the captured program too, when `exec` runs that again.
#include <algorithm>

#include "harness/import/fault_rules.hpp"

namespace rmqconform::import {

void FaultRules::add_send_rules() {
  std::map<std::string, std::vector<const Json*>> by_topic;
  for (const Json& exchange : plan_.exchanges) {
    if (is(exchange, "op", "send")) {
      by_topic[text(exchange, "topic")].push_back(&exchange);
    }
  }
  for (const auto& [topic, sends] : by_topic) {
    add_send_rules(topic, sends);
  }
}

void FaultRules::add_send_rules(const std::string& topic, const std::vector<const Json*>& sends) {
  constexpr int64_t most_fillers = 1000;
  std::vector<JsonObject> actions;
  actions.reserve(sends.size());
  for (const Json* send : sends) {
    actions.push_back(action_for(*send));
  }
  const bool all_alike = std::ranges::count(actions, actions.front()) == std::ssize(actions);
  const bool stores = std::ranges::any_of(actions, [](const JsonObject& action) { return action.contains("store"); });
  size_t last_faulted = 0;
  for (size_t index = 0; index < sends.size(); ++index) {
    last_faulted = actions[index].empty() ? last_faulted : index;
    SendOutcome& outcome = outcomes_[text(*sends[index], "message_id")];
    outcome.may_leave_copies = stores;
    // Clients differ in how often they try, so a rule that counts may meet any message. But it ends, and a retry
    // passes.
    outcome.needs_retry = outcome.needs_retry || went_wrong(*sends[index]) || !all_alike;
    outcome.may_fail = all_alike ? went_wrong(*sends[index]) || actions[index].contains("delay_ms")
                                 : went_wrong(*sends[index]) && actions[index].empty();
  }
  if (all_alike) {
    if (!actions.front().empty()) {
      add_rule(*sends.front(), {{"where", JsonObject{{"topic", topic}}}, {"do", actions.front()}});
    }
    return;
  }

  const std::string& type = plan_.topics.at(topic).type;
  int64_t fillers_left = type.empty() || type == "normal" ? most_fillers : 0;
  int64_t place = 0;
  int64_t retried = 0;  // Every client fails these attempts, and the step then makes another.
  for (size_t index = 0; index <= last_faulted; ++index, ++place) {
    const int64_t fillers = std::min(fillers_left, integer(*sends[index], "left_out_before"));
    outcomes_[text(*sends[index], "message_id")].fillers_before += fillers;
    fillers_left -= fillers;
    place += fillers;
    if (index > 0 && fillers == 0 && actions[index] == actions[index - 1]) {
      if (!actions[index].empty()) {
        ++rules.back().at("times").as_int64();
      }
    } else if (!actions[index].empty()) {
      JsonObject rule{{"where", JsonObject{{"topic", topic}}}};
      if (place > 0) {
        rule["skip"] = place;
      }
      rule.insert({{"times", int64_t{1}}, {"do", actions[index]}});
      add_rule(*sends[index], std::move(rule));
      sends_needed[topic] = place + 1 - retried;
    }
    retried += !actions[index].empty() && went_wrong(*sends[index]) && !means_stored(*sends[index]) &&
                       !actions[index].contains("entries")
                   ? 1
                   : 0;
  }
}

FaultRules::SendOutcome FaultRules::outcome_of(const std::string& message_id) const {
  const auto attempts = plan_.sends.find(message_id);
  return attempts == plan_.sends.end() ? SendOutcome() : outcomes_.at(text(*attempts->second[0], "message_id"));
}

}  // namespace rmqconform::import
