#include "harness/import/fault_rules.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "fakes/wire/status.hpp"
#include "harness/import/capture_judge.hpp"

namespace rmqconform::import {
namespace {

// Clients make their background calls at paces of their own, so a count carries over only as "a few".
constexpr int64_t most_background_faults = 3;
constexpr double longest_delay_ms = 10'000;

std::string kind_of(const Json& exchange) {
  return fmt::format("{} {} {}", text(exchange, "op"), text(exchange, "group"),
                     text(exchange, "status", text(exchange, "grpc_status")));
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

FaultRules::FaultRules(const ImportInput& input, const ReplayPlan& plan) : plan_(plan) {
  const std::set<uint64_t> blamed = blamed_exchanges(input.exchanges);
  for (const Json& exchange : plan.exchanges) {
    if (blamed.contains(static_cast<uint64_t>(seq_of(exchange)))) {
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
  add_finding_rules();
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

// Empty if the model gives the same answer with no rule.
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
  } else if (went_wrong(exchange) && is(exchange, "outcome", "reset")) {
    action["rst_stream"] = true;
  } else if (has(exchange, "ended_by_server") && went_wrong(exchange)) {
    action[text(exchange, "ended_by_server")] = true;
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
  for (const captures::Finding& slow : plan_.slow_refusals) {
    if (is_among_slow(exchange, slow)) {
      action.emplace("delay_ms", static_cast<int64_t>(slow.latency_ms));
    }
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
  if (!any_client_asks || has(action, "grpc_status") || has(action, "rst_stream") || has(action, "entries") ||
      (has(action, "status") && !both_protocols_have(text(exchange, "status")))) {
    protocols.insert(text(exchange, "protocol"));
  }
  if (has(action, "drop") || has(action, "delay_ms")) {
    constexpr int64_t usual_timeout_ms = 3000;
    request_timeout_ms = std::max(request_timeout_ms, integer(action, "delay_ms") + usual_timeout_ms);
  }
  if (has(action, "delay_ms") && !has(action, "status")) {
    add_check({{"name", "replays-slow-send"}, {"wire", "send"}, {"some", JsonObject{{"faults", id}}}});
  }
  if (member(action, "status").is_string()) {
    add_check({{"name", "replays-" + stem},
               {"wire", member(exchange, "op")},
               {"some", JsonObject{{"status", member(action, "status")}}}});
  }
  return id;
}

void FaultRules::add_finding_rules() {
  constexpr int64_t most_skipped = 200;
  constexpr int64_t most_slow_sends = 20;
  for (const FindingReplay& replay : plan_.replays) {
    const captures::Finding& finding = replay.finding;
    const bool is_on_broker = plan_.brokers.contains(finding.node) && plan_.brokers.size() > 1;
    if (finding.kind == "outage") {
      faults_affect_starts = true;
      for (const ReplayClient& client : plan_.clients) {
        groups_with_refusals.insert(client.group);
      }
    }
    if (finding.kind != "slow" || is_on_broker) {
      protocols.insert(finding.node == "proxy" ? "grpc" : "remoting");
    }
    if (finding.kind != "slow") {
      continue;
    }
    const std::string& op = finding.ops.front();
    const auto delay_ms = static_cast<int64_t>(std::min(finding.latency_ms, longest_delay_ms));
    const int64_t fitting = std::max<int64_t>(1, static_cast<int64_t>(longest_delay_ms) / delay_ms);
    const int64_t times = std::min({finding.count, fitting, op == "send" ? most_slow_sends : most_background_faults});
    JsonObject where;
    JsonObject rule{{"id", replay.name}, {"on", op}};
    if (op == "send") {
      where["topic"] = replay.topic;
      slow_sends_needed[replay.name] = std::min(replay.earlier_requests, most_skipped) + times;
    }
    if (is_on_broker && (op != "send" || plan_.topics.at(replay.topic).brokers.contains(finding.node))) {
      where["node"] = finding.node;
    }
    if (!where.empty()) {
      rule["where"] = where;
    }
    if (op == "send" && replay.earlier_requests > 0) {
      rule["skip"] = std::min(replay.earlier_requests, most_skipped);
    }
    rule.insert({{"times", times}, {"do", JsonObject{{"delay_ms", delay_ms}}}});
    rules.push_back(std::move(rule));
    where["latency_ms"] = JsonObject{{"min", delay_ms * 9 / 10}};
    add_check({{"name", "replays-" + replay.name},
               {"wire", op},
               {"where", where},
               {"count", JsonObject{{"min", op == "send" ? (times + 1) / 2 : 1}}}});
    if (op != "send") {
      const auto example = std::ranges::find_if(plan_.exchanges, [&](const Json& one) { return is(one, "op", op); });
      protocols.insert(text(*example, "protocol"));
      wait_for_rule(op, replay.name);
    }
  }
}

void FaultRules::wait_for_rule(const std::string& op, const std::string& id) {
  constexpr int64_t slowest_timer_ms = 55'000;
  const JsonObject fired{{"faults", id}, {"outcome", JsonObject{{"not", "open"}}}};
  waits.push_back(JsonObject{{"wait", JsonObject{{"wire", op}, {"where", fired}}}, {"within_ms", slowest_timer_ms}});
}

void FaultRules::add_other_rules() {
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
      if (is_about_a_delivery(exchange) || std::ssize(tally.refused) < most_background_faults) {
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
    wait_for_rule(text(exchange, "op"), add_rule(exchange, std::move(rule)));
  }
}

}  // namespace rmqconform::import
