#include "harness/import/script.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"

namespace rmqconform::import {

Script::Script(const Plot& plot, const Departures& departures) : plot_(plot), departures_(departures) {
  for (const auto& [name, topic] : plot.topics) {
    routes_[name] = {topic.starts_routed, topic.type};
  }
  learn_parts();
  for (const Json& beat : plot.beats) {
    play(beat);
  }
  finish();
}

void Script::learn_parts() {
  for (const Actor& actor : plot_.actors) {
    parts_[actor.name] = {};
  }
  for (const Json& beat : plot_.beats) {
    const Actor* actor = plot_.actor_of(beat);
    if (is(beat, "op", "end_transaction")) {
      (flag(beat, "from_check") ? check_back_ : resolutions_[text(beat, "message_id")]) = text(beat, "resolution");
    }
    if (actor == nullptr || actor->kind == "producer") {
      continue;
    }
    Part& part = parts_.at(actor->name);
    for (const Json& message : items(beat, "messages")) {
      if (std::ranges::count(part.gets, text(message, "message_id")) == 0) {
        part.gets.push_back(text(message, "message_id"));
      }
    }
    if (actor->kind.ends_with("push") && is_about_a_delivery(beat) && !is(beat, "op", "ack")) {
      int64_t& failures = part.failures[text(beat, "message_id")];
      failures = went_wrong(beat) ? std::max<int64_t>(failures, 1) : failures + 1;
    }
  }
}

void Script::play(const Json& beat) {
  const Actor* actor = plot_.actor_of(beat);
  if (is(beat, "op", "route")) {
    play_route(beat);
  } else if (is(beat, "op", "send")) {
    if (plot_.sends.at(text(beat, "message_id")).back() == &beat) {
      play_send(beat);
    }
  } else if (actor == nullptr || actor->kind == "producer") {
    return;
  } else if (is(beat, "op", "unregister")) {
    parts_.at(actor->name).has_closed = true;
  } else if (is(beat, "op", "sync_lite")) {
    play_lite_sync(*actor, beat);
  } else if (is(beat, "op", "receive") && !items(beat, "messages").empty()) {
    play_delivery(*actor, beat);
  } else if (is_about_a_delivery(beat) || has(beat, "commit_offset")) {
    play_settlement(*actor, beat);
  } else {
    start(*actor);
  }
}

void Script::finish() {
  for (const Actor& actor : plot_.actors) {
    start(actor);
  }
  if (!check_back_.empty()) {
    add({{"wait", JsonObject{{"wire", "end_transaction"}, {"where", JsonObject{{"from_check", true}}}}}});
  }
  for (const Json& wait : departures_.waits) {
    add(wait.get_object());
  }
  if (granted_sends_ > 0) {
    checks.push_back(JsonObject{{"name", "sends-arrive"},
                                {"wire", "send"},
                                {"where", JsonObject{{"status", "OK"}}},
                                {"count", JsonObject{{"min", granted_sends_}}}});
  }
  for (const Actor& actor : plot_.actors) {
    if (actor.kind != "producer") {
      finish_consumer(actor);
    }
  }
  if (checks.empty() && !plot_.sends.empty()) {
    checks.push_back(JsonObject{{"name", "sends-end"}, {"result", "*"}, {"some", JsonObject{{"call", "send"}}}});
  }
}

void Script::add(JsonObject step) {
  constexpr size_t most_steps = 500;
  if (steps.size() == most_steps) {
    throw UserError(
        fmt::format("the scenario would have more than {} steps; narrow it with --client, --topic or "
                    "--messages",
                    most_steps));
  }
  last_acks_.clear();
  steps.push_back(std::move(step));
}

void Script::call(const Actor& actor, JsonObject step) {
  start(actor);
  const auto is_rival = [&](const Actor& other) {
    return &other != &actor && (other.kind == "producer") == (actor.kind == "producer");
  };
  if (std::ranges::any_of(plot_.actors, is_rival)) {
    step["by"] = actor.name;
  }
  if (parts_.at(actor.name).may_be_down) {
    step.erase("retry");
    step["if_ok"] = actor.name;
    step["may_fail"] = true;
  }
  add(std::move(step));
}

bool Script::has_routes(const Actor& actor) const {
  return std::ranges::all_of(actor.topics, [&](const std::string& topic) { return routes_.at(topic).exists; });
}

JsonObject Script::start_step(const Actor& actor) const {
  JsonObject step{{"start", actor.kind}};
  if (plot_.topics.size() > 1) {
    step["topic"] = JsonArray(actor.topics.begin(), actor.topics.end());
  }
  if (actor.kind != "producer") {
    step["group"] = actor.group;
  }
  if (!actor.tag_filters.empty()) {
    JsonArray& subscriptions = step["subscriptions"].emplace_array();
    for (const std::string& topic : actor.topics) {
      const auto tags = actor.tag_filters.find(topic);
      subscriptions.push_back(
          JsonObject{{"topic", topic}, {"expression", tags == actor.tag_filters.end() ? "*" : tags->second}});
    }
  }
  JsonObject options = actor.options;
  if (actor.kind == "producer" && departures_.request_timeout_ms > 0) {
    options["request_timeout_ms"] = departures_.request_timeout_ms;
  }
  if (options.contains("transactions") && !check_back_.empty()) {
    step["check_back"] = check_back_;
  }
  if (!options.empty()) {
    step["options"] = std::move(options);
  }
  JsonArray listener;
  for (const auto& [id, times] : parts_.at(actor.name).failures) {
    listener.push_back(JsonObject{{"where", plot_.pattern_for({id})}, {"times", times}, {"do", "fail"}});
  }
  if (!listener.empty()) {
    step["listener"] = std::move(listener);
  }
  if (departures_.troubles_starts && has_routes(actor)) {
    step["retry"] = true;
  }
  return step;
}

// Failing at start for want of a route is fair, and the application then builds a new client.
void Script::start(const Actor& actor) {
  Part& part = parts_.at(actor.name);
  if (part.is_started && !(part.may_be_down && has_routes(actor))) {
    return;
  }
  JsonObject step = start_step(actor);
  if (std::exchange(part.is_started, true)) {
    step.insert({{"as", actor.name + "-again"}, {"by", actor.name}, {"if_failed", actor.name}});
    part.is_recovering = true;
  } else {
    if (!actor.kind.starts_with("lite")) {
      inject(part.gets);
    }
    step["as"] = actor.name;
  }
  part.may_be_down = !has_routes(actor);
  if (part.may_be_down) {
    step["may_fail"] = true;
  }
  add(std::move(step));
}

// A missing route is a state of the cluster, which the model answers for itself.
void Script::play_route(const Json& beat) {
  // Servers that disagree make a route come and go without end.
  constexpr int most_changes = 4;
  const std::string topic = text(beat, "topic");
  const auto found = routes_.find(topic);
  if (found == routes_.end() || !(granted(beat) || is(beat, "status", "TOPIC_NOT_FOUND"))) {
    return;
  }
  Route& route = found->second;
  JsonObject change{{"name", topic}};
  if (route.exists != granted(beat) && (granted(beat) || ++route.changes < most_changes)) {
    change["routed"] = route.exists = granted(beat);
  }
  if (const std::string type = type_in_route(beat); !type.empty() && type != route.type) {
    change["type"] = route.type = type;
  }
  if (change.size() > 1) {
    add({{"server", JsonObject{{"topic", std::move(change)}}}});
  }
  if (route.exists || std::exchange(route.was_missed, true)) {
    return;
  }
  for (const Actor& actor : plot_.actors) {
    const bool is_new = !parts_.at(actor.name).is_started;
    if (std::ranges::count(actor.topics, topic) > 0 && is_new && actor.kind == "producer") {
      // A remoting producer asks for a route only when it has something to send.
      call(actor, {{"send", JsonObject{{"topic", topic}, {"body", "early"}}}});
    } else if (std::ranges::count(actor.topics, topic) > 0) {
      start(actor);
    }
  }
  const JsonObject refusal{{"topic", topic}, {"status", "TOPIC_NOT_FOUND"}};
  add({{"wait", JsonObject{{"wire", "route"}, {"where", refusal}}}, {"within_ms", patience_ms}});
  checks.push_back(JsonObject{{"name", "replays-no-route-to-" + topic}, {"wire", "route"}, {"some", refusal}});
}

JsonObject Script::shortened(const std::string& id, const std::string& usual_topic) const {
  JsonObject message;
  for (const auto& [key, value] : plot_.message_to_replay(id)) {
    if (key != "topic" || as_text(value) != usual_topic) {
      message[key] = value;
    }
  }
  return message;
}

void Script::play_send(const Json& beat) {
  const std::string id = text(beat, "message_id");
  if (stored_.contains(id)) {
    return;
  }
  const Actor& actor = *plot_.actor_of(beat);
  const Departures::Fate fate = departures_.fate_of(id);
  JsonArray messages;
  for (const Json& message : items(beat, "messages")) {
    stored_.insert(text(message, "message_id"));
    messages.push_back(shortened(text(message, "message_id"), actor.topics.front()));
  }
  start(actor);
  // Few gRPC clients can send a batch, so one that met no trouble goes message by message.
  const bool is_batch = messages.size() > 1 && (actor.protocol == "remoting" || fate.needs_retry);
  for (const Json& sent : is_batch ? JsonArray(1, Json(messages)) : messages) {
    JsonObject step{{"send", sent}};
    const bool is_oneway = is(beat, "outcome", "oneway");
    if (is_batch || is_oneway) {
      step["mode"] = is_batch ? "batch" : "oneway";
    } else if (flag(plot_.messages.at(id), "transactional")) {
      step.insert({{"mode", "transaction"}, {"resolve", resolutions_.contains(id) ? resolutions_[id] : "unknown"}});
    }
    const bool is_recovering = std::exchange(parts_.at(actor.name).is_recovering, false);
    if (fate.may_fail) {
      step["may_fail"] = true;
    } else if (fate.needs_retry || is_recovering || departures_.troubles_starts) {
      step["retry"] = true;
    }
    if (fate.calls > 1) {
      step["repeat"] = fate.calls;
    }
    if (is_recovering || departures_.request_timeout_ms > 0) {
      step["within_ms"] = patience_ms;
    }
    granted_sends_ += granted(beat) && !fate.may_fail && !fate.may_leave_copies && has_routes(actor) ? 1 : 0;
    call(actor, std::move(step));
    if (is_oneway) {
      add({{"wait", JsonObject{{"wire", "send"}, {"where", plot_.pattern_for({id}, "messages.")}}}});
    }
  }
}

}  // namespace rmqconform::import
