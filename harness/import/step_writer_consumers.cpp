#include <algorithm>

#include "harness/import/step_writer.hpp"

namespace rmqconform::import {
namespace {

// An odd number, so that a lite topic that keeps coming and going ends up subscribed.
constexpr int most_repeats = 3;
constexpr int64_t stranded_wait_ms = 2000;

// Returns whether it was new.
bool add_once(std::vector<std::string>& ids, const std::string& id) {
  const bool is_new = std::ranges::find(ids, id) == ids.end();
  if (is_new) {
    ids.push_back(id);
  }
  return is_new;
}

}  // namespace

// Those that the capture does not show being sent.
void StepWriter::inject(const Ids& ids) {
  JsonArray messages;
  for (const std::string& id : ids) {
    if (!plan_.sends.contains(id) && stored_.insert(id).second) {
      messages.push_back(shortened(id, plan_.topics.begin()->first));
    }
  }
  if (!messages.empty()) {
    add({{"server", JsonObject{{"inject", std::move(messages)}}}});
  }
}

void StepWriter::subscribe_lite(const ReplayClient& client, const std::string& lite_topic, bool subscribed) {
  ClientState& state = states_.at(client.name);
  if (state.lite_topics[lite_topic] != subscribed && ++state.repeats["lite " + lite_topic] <= most_repeats) {
    state.lite_topics[lite_topic] = subscribed;
    call(client, {{subscribed ? "subscribe_lite" : "unsubscribe_lite", JsonObject{{"lite_topic", lite_topic}}},
                  {"retry", true}});
  }
}

void StepWriter::replay_lite_sync(const ReplayClient& client, const Json& exchange) {
  constexpr size_t most_idle_lite_topics = 4;
  start(client);
  const ClientState& state = states_.at(client.name);
  for (const Json& name : items(exchange, "lite_topics")) {
    const std::string lite_topic(as_text(name));
    const auto came_by_it = [&](const std::string& id) { return is(plan_.messages.at(id), "lite_topic", lite_topic); };
    if (state.lite_topics.size() < most_idle_lite_topics || std::ranges::any_of(state.gets, came_by_it)) {
      subscribe_lite(client, lite_topic, text(exchange, "action").ends_with("ADD"));
    }
  }
}

void StepWriter::await(const ReplayClient& client, JsonObject pattern, size_t count) {
  start(client);
  const bool polls = !client.kind.ends_with("push");
  JsonObject step = polls ? JsonObject{{"receive", JsonObject{{"until", std::move(pattern)}, {"count", count}}}}
                          : JsonObject{{"wait", JsonObject{{"delivered", client.name}, {"where", std::move(pattern)}}},
                                       {"count", count}};
  if (std::exchange(states_.at(client.name).is_recovering, false) || faults_.faults_affect_starts) {
    step["within_ms"] = long_wait_ms;
  }
  if (may_strand_messages_) {
    step.insert({{"may_fail", true}, {"at_most_ms", stranded_wait_ms}});
  }
  if (polls) {
    call(client, std::move(step));
  } else {
    add(std::move(step));
  }
}

void StepWriter::replay_delivery(const ReplayClient& client, const Json& exchange) {
  ClientState& state = states_.at(client.name);
  const bool is_lite = client.kind.starts_with("lite");
  Ids delivered;
  Ids again;
  for (const Json& message : items(exchange, "messages")) {
    const std::string id = text(message, "message_id");
    if (is_lite && has(message, "lite_topic") && !state.lite_topics.contains(text(message, "lite_topic"))) {
      subscribe_lite(client, text(message, "lite_topic"), true);
    }
    // A delivery may be captured before the last attempt to send it.
    if (plan_.sends.contains(id)) {
      replay_send(*plan_.sends.at(id).back());
    }
    const bool follows_failure = state.failures.contains(id) && std::ranges::count(state.awaited, id) > 0;
    if (follows_failure && add_once(state.came_again, id)) {
      again.push_back(id);
    }
    delivered.push_back(id);
  }
  start(client);
  inject(delivered);

  // One poll may bring all that there is, so one step waits for all of it.
  Ids due;
  for (const std::string& id : state.gets) {
    const auto subscribed = state.lite_topics.find(text(plan_.messages.at(id), "lite_topic"));
    const bool can_come = !is_lite || (subscribed != state.lite_topics.end() && subscribed->second);
    if (stored_.contains(id) && can_come && add_once(state.awaited, id)) {
      due.push_back(id);
    }
  }
  if (!due.empty()) {
    JsonObject pattern = plan_.pattern_for(due);
    if (!state.failures.empty()) {
      pattern["attempt"] = 1;
    }
    await(client, std::move(pattern), due.size());
    state.has_uncommitted = true;
  }
  if (!again.empty()) {
    JsonObject pattern = plan_.pattern_for(again);
    pattern["attempt"] = 2;
    await(client, std::move(pattern), again.size());
  }
}

void StepWriter::replay_ack_or_commit(const ReplayClient& client, const Json& exchange) {
  ClientState& state = states_.at(client.name);
  const std::string id = text(exchange, "message_id");
  if (client.kind == "pull" && std::exchange(state.has_uncommitted, false)) {
    call(client, {{"commit", JsonObject()}});
  }
  if (std::ranges::count(state.awaited, id) == 0 || (is(exchange, "op", "ack") && !add_once(state.acked, id)) ||
      !client.kind.ends_with("simple")) {
    return;
  }
  JsonObject step;
  Ids together;
  if (is(exchange, "op", "ack")) {
    if (!last_acks_.empty() && text(steps.back(), "by", client.name) == client.name) {
      together = last_acks_;
      steps.pop_back();
    }
    together.push_back(id);
    step["ack"] = plan_.pattern_for(together);
  } else if (is(exchange, "op", "change_invisible") && ++state.repeats[id] <= most_repeats) {
    step = {{"change_invisible", plan_.pattern_for({id})}, {"invisible_ms", integer(exchange, "invisible_ms")}};
  } else {
    return;
  }
  if (faults_.groups_with_refusals.contains(client.group) || may_strand_messages_) {
    step["may_fail"] = true;
  }
  call(client, std::move(step));
  last_acks_ = std::move(together);
}

void StepWriter::finish_consumer(const ReplayClient& client) {
  const ClientState& state = states_.at(client.name);
  const JsonObject of_group{{"group", client.group}};
  if (state.awaited.empty()) {
    if (has_routes(client)) {
      const JsonObject polls{{"wire", "receive"}, {"where", of_group}};
      if (client.kind.ends_with("simple")) {
        call(client, {{"receive", JsonObject{{"count", 0}}}, {"may_fail", true}});
      }
      add({{"wait", polls}, {"within_ms", long_wait_ms}});
      checks.push_back(JsonObject{{"name", client.name + "-polls"}, {"wire", "receive"}, {"some", of_group}});
    }
    return;
  }
  if (client.kind.ends_with("push") && !state.acked.empty() && !may_strand_messages_) {
    const JsonObject answered{{"group", client.group}, {"outcome", "answered"}};
    JsonObject step{{"wait", JsonObject{{"wire", "ack"}, {"where", answered}, {"each", "entries"}}},
                    {"count", state.acked.size()}};
    if (client.kind == "push" && client.protocol == "grpc") {
      step["when"] = "grpc";
    }
    add(std::move(step));
  } else if (client.kind == "push" && state.has_closed) {
    // It commits as it closes.
    call(client, {{"close", JsonObject()}});
  }
  // Clients differ in how many copies their retries leave, and a copy may take another message's place in a count.
  const bool has_copies = std::ranges::any_of(
      state.awaited, [&](const std::string& id) { return faults_.outcome_of(id).may_leave_copies; });
  const JsonObject at_least{{"min", may_strand_messages_ ? 1 : state.awaited.size()}};
  JsonObject check{{"name", client.name + "-receives"}, {"delivered", client.name}};
  check[has_copies ? "count" : "distinct"] = has_copies ? at_least : JsonObject{{"message_id", at_least}};
  checks.push_back(std::move(check));
}

}  // namespace rmqconform::import
