#include "harness/import/fault_rules.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "fakes/wire/status.hpp"
#include "harness/checks/wire_verdict.hpp"

namespace rmqconform::import {
namespace {

constexpr double notable_delay_ms = 1000;
constexpr double longest_delay_ms = 10'000;

std::string kind_of(const Json& exchange) {
  return fmt::format("{} {} {}", text(exchange, "op"), text(exchange, "group"),
                     text(exchange, "status", text(exchange, "grpc_status")));
}

std::string body_key(const Json& message) {
  return fmt::format("{} {} {}", text(message, "topic"), integer(message, "body_size"), text(message, "body"));
}

std::string name_for(const Json& exchange) {
  std::string name = lower(text(exchange, "op") + "-" +
                           text(exchange, "status", text(exchange, "grpc_status", text(exchange, "outcome"))));
  std::ranges::replace(name, '_', '-');
  return name;
}

// A code that our table lacks is named by its digits.
Json status_to_give(const Json& exchange) {
  return wire::find_status(text(exchange, "status")) != nullptr ? member(exchange, "status")
                                                                : member(exchange, "status_code");
}

bool both_protocols_have(const std::string& name) {
  const wire::Status* status = wire::find_status(name);
  return status != nullptr && wire::status_name(wire::Protocol::grpc, status->grpc_code) == name &&
         wire::status_name(wire::Protocol::remoting, status->remoting_code) == name;
}

}  // namespace

FaultRules::FaultRules(const Evidence& evidence, const ReplayPlan& plan) : plan_(plan) {
  std::set<int64_t> blamed;
  for (const CheckResult& check : judge_invariants(evidence)) {
    if (check.verdict == Verdict::fail) {
      blamed.insert(check.evidence.begin(), check.evidence.end());
    }
  }
  for (const Json& exchange : plan.exchanges) {
    if (blamed.contains(seq_of(exchange))) {
      blamed_kinds_.insert(kind_of(exchange));
    }
    for (const Json& message : items(exchange, "messages")) {
      if (is(exchange, "op", "receive")) {
        delivered_.insert(text(message, "message_id"));
      }
    }
  }
  add_send_rules();
  add_other_rules();
}

bool FaultRules::is_caused_by_client(const Json& exchange) const {
  const wire::Status* status = wire::find_status(text(exchange, "status"));
  if (blamed_kinds_.contains(kind_of(exchange)) || status == nullptr) {
    return blamed_kinds_.contains(kind_of(exchange));
  }
  const auto topic = plan_.topics.find(text(exchange, "topic"));
  if (status->name == "MESSAGE_PROPERTY_CONFLICT_WITH_TYPE" && topic != plan_.topics.end() &&
      has(exchange, "messages")) {
    return topic->second.type != lower(text(items(exchange, "messages")[0], "type"));
  }
  if (status->name == "TOPIC_NOT_FOUND" && topic != plan_.topics.end()) {
    return !topic->second.starts_routed && !topic->second.is_ever_routed;
  }
  // Bad requests and those that are too large. A handle that the server gave and that has expired is not one.
  const int32_t family = status->grpc_code / 100;
  return ((family == 400 || family == 413 || family == 431) && status->name != "INVALID_RECEIPT_HANDLE") ||
         status->name == "MESSAGE_ILLEGAL" || status->name == "INVALID_PARAMETER" ||
         status->name == "SUBSCRIPTION_PARSE_FAILED";
}

// Empty if the model needs no rule to answer alike.
JsonObject FaultRules::action_for(const Json& exchange) {
  const bool is_send = is(exchange, "op", "send");
  const double latency_ms = real(exchange, "latency_ms");
  JsonObject action;
  if (went_wrong(exchange) && is_caused_by_client(exchange)) {
    add_check({{"name", "no-" + name_for(exchange)},
               {"expect", "the client does not repeat the request that the server had to refuse"},
               {"wire", member(exchange, "op")},
               {"where", JsonObject{{"status", member(exchange, "status")}}},
               {"count", 0}});
    return action;
  }
  if (went_wrong(exchange) && has(exchange, "grpc_status")) {
    action["grpc_status"] = member(exchange, "grpc_status");
  } else if (went_wrong(exchange) && !is(exchange, "outcome", "answered")) {
    // A client that waited long was the one to give up.
    action[is(exchange, "outcome", "cancelled") || latency_ms >= notable_delay_ms ? "drop" : "close"] = true;
  } else if (went_wrong(exchange) && (granted(exchange) || is(exchange, "status", "MULTIPLE_RESULTS")) && is_send) {
    JsonArray& entries = action["entries"].emplace_array();
    std::ranges::transform(items(exchange, "receipts"), std::back_inserter(entries), status_to_give);
  } else if (went_wrong(exchange)) {
    action["status"] = status_to_give(exchange);
  }
  if (is_send && is(exchange, "outcome", "answered") && latency_ms >= notable_delay_ms) {
    action["delay_ms"] = static_cast<int64_t>(std::min(latency_ms, longest_delay_ms) / notable_delay_ms) *
                         static_cast<int64_t>(notable_delay_ms);
  }
  if (is_send && !action.empty() && !action.contains("entries")) {
    const std::string id = text(exchange, "message_id");
    const auto explains_it = [](const Json* attempt) { return means_stored(*attempt); };
    if (means_stored(exchange) || (delivered_.contains(id) && std::ranges::none_of(plan_.sends.at(id), explains_it))) {
      action["store"] = true;
    }
  }
  return action;
}

void FaultRules::add_check(JsonObject check) {
  if (std::ranges::none_of(checks, [&](const Json& other) { return member(other, "name") == check["name"]; })) {
    checks.push_back(std::move(check));
  }
}

std::string FaultRules::add_rule(const Json& exchange, JsonObject rule) {
  const Json action = rule["do"];
  const std::string stem = name_for(exchange);
  const auto same_stem =
      std::ranges::count_if(rules, [&](const Json& other) { return text(other, "id").starts_with(stem); });
  const std::string id = same_stem == 0 ? stem : fmt::format("{}-{}", stem, same_stem + 1);
  JsonObject whole{{"id", id}, {"on", member(exchange, "op")}};
  whole.insert(rule.begin(), rule.end());
  rules.push_back(std::move(whole));

  const bool any_client_asks =
      is(exchange, "op", "send") || is(exchange, "op", "route") || is(exchange, "op", "receive");
  if (!any_client_asks || has(action, "grpc_status") || has(action, "entries") ||
      (has(action, "status") && !both_protocols_have(text(exchange, "status")))) {
    protocols.insert(text(exchange, "protocol"));
  }
  if (has(action, "drop") || has(action, "delay_ms")) {
    constexpr int64_t usual_timeout_ms = 3000;
    request_timeout_ms = std::max(request_timeout_ms, integer(action, "delay_ms") + usual_timeout_ms);
  }
  if (member(action, "status").is_string()) {
    add_check({{"name", "replays-" + stem},
               {"wire", member(exchange, "op")},
               {"some", JsonObject{{"status", member(action, "status")}}}});
  }
  return id;
}

void FaultRules::add_send_rules() {
  struct Run {
    JsonObject action;
    const Json* first;
    size_t start;
    size_t length = 0;
  };
  std::map<std::string, std::vector<Run>> runs_by_body;
  std::map<std::string, size_t> bodies_by_topic;
  for (const Json& exchange : plan_.exchanges) {
    if (!is(exchange, "op", "send")) {
      continue;
    }
    const std::string key = body_key(items(exchange, "messages")[0]);
    auto& runs = runs_by_body[key];
    bodies_by_topic[text(exchange, "topic")] += runs.empty() ? 1 : 0;
    if (JsonObject action = action_for(exchange); runs.empty() || runs.back().action != action) {
      runs.push_back({std::move(action), &exchange, runs.empty() ? 0 : runs.back().start + runs.back().length});
    }
    ++runs.back().length;
    SendOutcome& outcome = outcomes_[key];
    outcome.may_leave_copies = outcome.may_leave_copies || runs.back().action.contains("store");
    outcome.needs_retry = outcome.needs_retry || went_wrong(exchange);
    // What ends badly does so however often this client tries.
    outcome.may_fail = went_wrong(exchange) || runs.back().action.contains("delay_ms");
    outcome.calls = outcome.may_fail && member(*runs[0].first, "message_id") == member(exchange, "message_id")
                        ? runs.back().start + 1
                        : 1;
  }

  // Messages that met one fault at every attempt share a rule.
  std::map<std::string, std::pair<const Run*, std::vector<std::string>>> shared;
  for (const auto& [key, runs] : runs_by_body) {
    for (const Run& run : runs) {
      const std::string id = text(*run.first, "message_id");
      if (!run.action.empty() && runs.size() == 1) {
        auto& [example, ids] = shared[text(*run.first, "topic") + compact(run.action)];
        example = &run;
        ids.push_back(id);
      } else if (!run.action.empty()) {
        JsonObject rule{{"where", plan_.pattern_for({id}, "messages.")}};
        if (run.start > 0) {
          rule["skip"] = run.start;
        }
        if (&run != &runs.back()) {
          rule["times"] = run.length;
        }
        rule["do"] = run.action;
        add_rule(*run.first, std::move(rule));
      }
    }
  }
  for (const auto& [key, sharers] : shared) {
    const auto& [example, ids] = sharers;
    const std::string topic = text(*example->first, "topic");
    JsonObject where = ids.size() == bodies_by_topic[topic] ? JsonObject() : plan_.pattern_for(ids, "messages.");
    where["topic"] = topic;
    add_rule(*example->first, {{"where", std::move(where)}, {"do", example->action}});
  }
}

void FaultRules::add_other_rules() {
  // Clients make their background calls at paces of their own, so a count carries over only as "a few".
  constexpr size_t most_background_refusals = 3;
  constexpr int64_t slowest_timer_ms = 55'000;
  struct Tally {
    const Json* first;
    JsonObject action;
    size_t skip;
    std::set<std::string> refused;
  };
  std::map<std::string, Tally> tallies;
  std::map<std::string, std::set<std::string>> settled;
  for (const Json& exchange : plan_.exchanges) {
    const std::string op = text(exchange, "op");
    const bool is_route_state = op == "route" && is(exchange, "status", "TOPIC_NOT_FOUND");
    const bool is_played =
        op == "route" || op == "heartbeat" || op == "settings" || plan_.client_of(exchange) != nullptr;
    // The model keeps its own offsets, and a scenario need not close its clients.
    if (op == "send" || op == "unregister" || is_route_state || is(exchange, "status", "PULL_OFFSET_MOVED") ||
        !is_played) {
      continue;
    }
    auto& earlier = settled[op + " " + text(exchange, "group")];
    if (!went_wrong(exchange)) {
      if (is_about_a_delivery(exchange)) {
        earlier.insert(text(exchange, "message_id"));
      }
      continue;
    }
    if (is_about_a_delivery(exchange)) {
      groups_with_refusals.insert(text(exchange, "group"));
    }
    if (JsonObject action = action_for(exchange); !action.empty()) {
      Tally& tally =
          tallies.emplace(kind_of(exchange), Tally{&exchange, std::move(action), earlier.size()}).first->second;
      if (is_about_a_delivery(exchange) || tally.refused.size() < most_background_refusals) {
        tally.refused.insert(text(exchange, "message_id", std::to_string(seq_of(exchange))));
      }
    }
  }
  std::map<std::string, size_t> taken;
  for (const auto& [kind, tally] : tallies) {
    const Json& exchange = *tally.first;
    JsonObject rule;
    if (const char* field = is(exchange, "op", "route") ? "topic" : "group"; has(exchange, field)) {
      rule["where"] = JsonObject{{field, member(exchange, field)}};
    }
    size_t& next = taken[text(exchange, "op") + " " + text(exchange, "group")];
    if (next = std::max(next, tally.skip); next > 0) {
      rule["skip"] = next;
    }
    next += tally.refused.size();
    rule["times"] = tally.refused.size();
    rule["do"] = tally.action;
    faults_affect_starts = faults_affect_starts || !is_about_a_delivery(exchange);
    const JsonObject fired{{"faults", add_rule(exchange, std::move(rule))}, {"outcome", JsonObject{{"not", "open"}}}};
    waits.push_back(JsonObject{{"wait", JsonObject{{"wire", member(exchange, "op")}, {"where", fired}}},
                               {"within_ms", slowest_timer_ms}});
  }
}

FaultRules::SendOutcome FaultRules::outcome_of(const std::string& message_id) const {
  const auto attempts = plan_.sends.find(message_id);
  return attempts == plan_.sends.end() ? SendOutcome()
                                       : outcomes_.at(body_key(items(*attempts->second[0], "messages")[0]));
}

}  // namespace rmqconform::import
