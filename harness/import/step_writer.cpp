#include "harness/import/step_writer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/errors.hpp"

namespace rmqconform::import {

StepWriter::StepWriter(const ReplayPlan& plan, const FaultRules& faults) : plan_(plan), faults_(faults) {
  for (const auto& [name, topic] : plan.topics) {
    routes_[name] = {topic.starts_routed, topic.type};
  }
  learn_states();
  for (const FindingReplay& finding : plan.replays) {
    if (finding.finding.kind == "stuck-queue") {
      replay_stuck_queue(finding);
    }
  }
  for (const Json& exchange : plan.exchanges) {
    replay_findings_before(real(exchange, "time_ms"));
    replay(exchange);
  }
  replay_findings_before(HUGE_VAL);
  finish();
}

void StepWriter::learn_states() {
  for (const ReplayClient& client : plan_.clients) {
    states_[client.name] = {};
  }
  for (const Json& exchange : plan_.exchanges) {
    const ReplayClient* client = plan_.client_of(exchange);
    if (is(exchange, "op", "end_transaction")) {
      (flag(exchange, "from_check") ? check_back_ : resolutions_[text(exchange, "message_id")]) =
          text(exchange, "resolution");
    }
    if (client == nullptr || client->kind == "producer") {
      continue;
    }
    ClientState& state = states_.at(client->name);
    for (const Json& message : items(exchange, "messages")) {
      if (std::ranges::count(state.gets, text(message, "message_id")) == 0) {
        state.gets.push_back(text(message, "message_id"));
      }
    }
    if (client->kind.ends_with("push") && is_about_a_delivery(exchange) && !is(exchange, "op", "ack")) {
      int64_t& failures = state.failures[text(exchange, "message_id")];
      failures = went_wrong(exchange) ? std::max<int64_t>(failures, 1) : failures + 1;
    }
  }
}

void StepWriter::replay(const Json& exchange) {
  const ReplayClient* client = plan_.client_of(exchange);
  if (is(exchange, "op", "route")) {
    replay_route(exchange);
  } else if (is(exchange, "op", "send")) {
    if (plan_.sends.at(text(exchange, "message_id")).back() == &exchange) {
      replay_send(exchange);
    }
  } else if (client == nullptr || client->kind == "producer") {
    return;
  } else if (is(exchange, "op", "unregister")) {
    states_.at(client->name).has_closed = true;
  } else if (is(exchange, "op", "sync_lite")) {
    replay_lite_sync(*client, exchange);
  } else if (is(exchange, "op", "receive") && !items(exchange, "messages").empty()) {
    replay_delivery(*client, exchange);
  } else if (is_about_a_delivery(exchange) || has(exchange, "commit_offset")) {
    replay_ack_or_commit(*client, exchange);
  } else {
    start(*client);
  }
}

void StepWriter::finish() {
  for (const ReplayClient& client : plan_.clients) {
    start(client);
  }
  for (const auto& [topic, needed] : faults_.sends_needed) {
    send_fillers(topic, needed - sends_made_[topic], "retry");
  }
  if (!check_back_.empty()) {
    add({{"wait", JsonObject{{"wire", "end_transaction"}, {"where", JsonObject{{"from_check", true}}}}}});
  }
  for (const Json& wait : faults_.waits) {
    add(wait.get_object());
  }
  if (granted_sends_ > 0) {
    checks.push_back(JsonObject{{"name", "sends-arrive"},
                                {"wire", "send"},
                                {"where", JsonObject{{"status", "OK"}}},
                                {"count", JsonObject{{"min", granted_sends_}}}});
  }
  for (const ReplayClient& client : plan_.clients) {
    if (client.kind != "producer") {
      finish_consumer(client);
    }
  }
  if (checks.empty() && !plan_.sends.empty()) {
    checks.push_back(JsonObject{{"name", "sends-end"}, {"result", "*"}, {"some", JsonObject{{"call", "send"}}}});
  }
}

void StepWriter::add(JsonObject step) {
  constexpr size_t most_steps = 500;
  if (steps.size() == most_steps) {
    throw UserError(fmt::format(
        "the scenario would have more than {} steps; narrow it with --finding, --from, --to, --client, --topic or "
        "--messages",
        most_steps));
  }
  last_acks_.clear();
  steps.push_back(std::move(step));
}

void StepWriter::call(const ReplayClient& client, JsonObject step) {
  start(client);
  const auto has_same_role = [&](const ReplayClient& other) {
    return &other != &client && (other.kind == "producer") == (client.kind == "producer");
  };
  if (std::ranges::any_of(plan_.clients, has_same_role)) {
    step["by"] = client.name;
  }
  if (states_.at(client.name).may_be_down) {
    step.erase("retry");
    step["if_ok"] = client.name;
    step["may_fail"] = true;
  }
  add(std::move(step));
}

bool StepWriter::has_routes(const ReplayClient& client) const {
  return std::ranges::all_of(client.topics, [&](const std::string& topic) { return routes_.at(topic).exists; });
}

JsonObject StepWriter::start_step(const ReplayClient& client) const {
  JsonObject step{{"start", client.kind}};
  if (plan_.topics.size() > 1) {
    step["topic"] = JsonArray(client.topics.begin(), client.topics.end());
  }
  if (client.kind != "producer") {
    step["group"] = client.group;
  }
  if (!client.tag_filters.empty()) {
    JsonArray& subscriptions = step["subscriptions"].emplace_array();
    for (const std::string& topic : client.topics) {
      const auto tags = client.tag_filters.find(topic);
      subscriptions.push_back(
          JsonObject{{"topic", topic}, {"expression", tags == client.tag_filters.end() ? "*" : tags->second}});
    }
  }
  JsonObject options = client.options;
  if (client.kind == "producer" && faults_.request_timeout_ms > 0) {
    options["request_timeout_ms"] = faults_.request_timeout_ms;
  }
  if (options.contains("transactions") && !check_back_.empty()) {
    step["check_back"] = check_back_;
  }
  if (!options.empty()) {
    step["options"] = std::move(options);
  }
  JsonArray listener;
  if (const std::string& held = states_.at(client.name).held_body; !held.empty()) {
    listener.push_back(JsonObject{{"where", JsonObject{{"body", held}}}, {"times", 1}, {"hold", true}});
  }
  for (const auto& [id, times] : states_.at(client.name).failures) {
    listener.push_back(JsonObject{{"where", plan_.pattern_for({id})}, {"times", times}, {"do", "fail"}});
  }
  if (!listener.empty()) {
    step["listener"] = std::move(listener);
  }
  if (faults_.faults_affect_starts && has_routes(client)) {
    step["retry"] = true;
  }
  return step;
}

// Failing at start for want of a route is fair, and the application then builds a new client.
void StepWriter::start(const ReplayClient& client) {
  ClientState& state = states_.at(client.name);
  if (state.is_started && !(state.may_be_down && has_routes(client))) {
    return;
  }
  JsonObject step = start_step(client);
  if (std::exchange(state.is_started, true)) {
    step.insert({{"as", client.name + "-again"}, {"by", client.name}, {"if_failed", client.name}});
    state.is_recovering = true;
  } else {
    if (!client.kind.starts_with("lite")) {
      inject(state.gets);
    }
    step["as"] = client.name;
  }
  state.may_be_down = !has_routes(client);
  if (state.may_be_down) {
    step["may_fail"] = true;
  }
  add(std::move(step));
}

// A missing route is a state of the cluster, which the model answers for itself.
void StepWriter::replay_route(const Json& exchange) {
  // Servers that disagree make a route come and go without end.
  constexpr int most_changes = 4;
  const std::string topic = text(exchange, "topic");
  const auto found = routes_.find(topic);
  if (found == routes_.end() || !(granted(exchange) || is(exchange, "status", "TOPIC_NOT_FOUND"))) {
    return;
  }
  Route& route = found->second;
  JsonObject change{{"name", topic}};
  if (route.exists != granted(exchange) && (granted(exchange) || ++route.changes < most_changes)) {
    change["routed"] = route.exists = granted(exchange);
  }
  if (const std::string type = type_in_route(exchange); !type.empty() && type != route.type) {
    change["type"] = route.type = type;
  }
  if (change.size() > 1) {
    add({{"server", JsonObject{{"topic", std::move(change)}}}});
  }
  if (granted(exchange)) {
    replay_route_layout(topic, route, exchange);
  }
  if (route.exists || std::exchange(route.was_missed, true)) {
    return;
  }
  for (const ReplayClient& client : plan_.clients) {
    const bool is_new = !states_.at(client.name).is_started;
    if (std::ranges::count(client.topics, topic) > 0 && is_new && client.kind == "producer") {
      // A remoting producer asks for a route only when it has something to send.
      call(client, {{"send", JsonObject{{"topic", topic}, {"body", "early"}}}});
    } else if (std::ranges::count(client.topics, topic) > 0) {
      start(client);
    }
  }
  const JsonObject refusal{{"topic", topic}, {"status", "TOPIC_NOT_FOUND"}};
  add({{"wait", JsonObject{{"wire", "route"}, {"where", refusal}}}, {"within_ms", long_wait_ms}});
  checks.push_back(JsonObject{{"name", "replays-no-route-to-" + topic}, {"wire", "route"}, {"some", refusal}});
}

JsonObject StepWriter::shortened(const std::string& id, const std::string& usual_topic) const {
  JsonObject message;
  for (const auto& [key, value] : plan_.message_to_replay(id)) {
    if (key != "topic" || as_text(value) != usual_topic) {
      message[key] = value;
    }
  }
  return message;
}

void StepWriter::replay_send(const Json& exchange) {
  const std::string id = text(exchange, "message_id");
  if (stored_.contains(id)) {
    return;
  }
  const ReplayClient& client = *plan_.client_of(exchange);
  const FaultRules::SendOutcome outcome = faults_.outcome_of(id);
  JsonArray messages;
  for (const Json& message : items(exchange, "messages")) {
    stored_.insert(text(message, "message_id"));
    messages.push_back(shortened(text(message, "message_id"), client.topics.front()));
  }
  start(client);
  send_fillers(text(exchange, "topic"), outcome.fillers_before, "retry");
  // Few gRPC clients can send a batch, so one that met no trouble goes message by message.
  const bool is_batch =
      messages.size() > 1 && (client.protocol == "remoting" || went_wrong(*plan_.sends.at(id).front()));
  for (const Json& sent : is_batch ? JsonArray(1, Json(messages)) : messages) {
    JsonObject step{{"send", sent}};
    const bool is_oneway = is(exchange, "outcome", "oneway");
    if (is_batch || is_oneway) {
      step["mode"] = is_batch ? "batch" : "oneway";
    } else if (flag(plan_.messages.at(id), "transactional")) {
      step.insert({{"mode", "transaction"}, {"resolve", resolutions_.contains(id) ? resolutions_[id] : "unknown"}});
    }
    const bool is_recovering = std::exchange(states_.at(client.name).is_recovering, false);
    if (outcome.may_fail) {
      step["may_fail"] = true;
    } else if (outcome.needs_retry || is_recovering || faults_.faults_affect_starts || route_changes_ > 0) {
      step["retry"] = true;
    }
    ++sends_made_[text(exchange, "topic")];
    if (is_recovering || faults_.request_timeout_ms > 0) {
      step["within_ms"] = long_wait_ms;
    }
    granted_sends_ += granted(exchange) && !outcome.may_fail && !outcome.may_leave_copies && has_routes(client) ? 1 : 0;
    call(client, std::move(step));
    if (is_oneway) {
      add({{"wait", JsonObject{{"wire", "send"}, {"where", plan_.pattern_for({id}, "messages.")}}}});
    }
  }
}

}  // namespace rmqconform::import
