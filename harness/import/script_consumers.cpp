#include <algorithm>

#include "harness/import/script.hpp"

namespace rmqconform::import {
namespace {

// An odd number, so that a lite topic that keeps coming and going ends up subscribed.
constexpr int most_repeats = 3;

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
void Script::inject(const Ids& ids) {
  JsonArray messages;
  for (const std::string& id : ids) {
    if (!plot_.sends.contains(id) && stored_.insert(id).second) {
      messages.push_back(shortened(id, plot_.topics.begin()->first));
    }
  }
  if (!messages.empty()) {
    add({{"server", JsonObject{{"inject", std::move(messages)}}}});
  }
}

void Script::subscribe_lite(const Actor& actor, const std::string& lite_topic, bool subscribed) {
  Part& part = parts_.at(actor.name);
  if (part.lite_topics[lite_topic] != subscribed && ++part.repeats["lite " + lite_topic] <= most_repeats) {
    part.lite_topics[lite_topic] = subscribed;
    call(actor, {{subscribed ? "subscribe_lite" : "unsubscribe_lite", JsonObject{{"lite_topic", lite_topic}}},
                 {"retry", true}});
  }
}

void Script::play_lite_sync(const Actor& actor, const Json& beat) {
  constexpr size_t most_idle_lite_topics = 4;
  start(actor);
  const Part& part = parts_.at(actor.name);
  for (const Json& name : items(beat, "lite_topics")) {
    const std::string lite_topic(as_text(name));
    const auto came_by_it = [&](const std::string& id) { return is(plot_.messages.at(id), "lite_topic", lite_topic); };
    if (part.lite_topics.size() < most_idle_lite_topics || std::ranges::any_of(part.gets, came_by_it)) {
      subscribe_lite(actor, lite_topic, text(beat, "action").ends_with("ADD"));
    }
  }
}

void Script::await(const Actor& actor, JsonObject pattern, size_t count) {
  start(actor);
  const bool polls = !actor.kind.ends_with("push");
  JsonObject step = polls ? JsonObject{{"receive", JsonObject{{"until", std::move(pattern)}, {"count", count}}}}
                          : JsonObject{{"wait", JsonObject{{"delivered", actor.name}, {"where", std::move(pattern)}}},
                                       {"count", count}};
  if (std::exchange(parts_.at(actor.name).is_recovering, false) || departures_.troubles_starts) {
    step["within_ms"] = patience_ms;
  }
  if (polls) {
    call(actor, std::move(step));
  } else {
    add(std::move(step));
  }
}

void Script::play_delivery(const Actor& actor, const Json& beat) {
  Part& part = parts_.at(actor.name);
  const bool is_lite = actor.kind.starts_with("lite");
  Ids delivered;
  Ids again;
  for (const Json& message : items(beat, "messages")) {
    const std::string id = text(message, "message_id");
    if (is_lite && has(message, "lite_topic") && !part.lite_topics.contains(text(message, "lite_topic"))) {
      subscribe_lite(actor, text(message, "lite_topic"), true);
    }
    // A delivery may be captured before the last attempt to send it.
    if (plot_.sends.contains(id)) {
      play_send(*plot_.sends.at(id).back());
    }
    const bool follows_failure = part.failures.contains(id) && std::ranges::count(part.awaited, id) > 0;
    if (follows_failure && add_once(part.came_again, id)) {
      again.push_back(id);
    }
    delivered.push_back(id);
  }
  start(actor);
  inject(delivered);

  // One poll may bring all that there is, so one step waits for all of it.
  Ids due;
  for (const std::string& id : part.gets) {
    const auto subscribed = part.lite_topics.find(text(plot_.messages.at(id), "lite_topic"));
    const bool can_come = !is_lite || (subscribed != part.lite_topics.end() && subscribed->second);
    if (stored_.contains(id) && can_come && add_once(part.awaited, id)) {
      due.push_back(id);
    }
  }
  if (!due.empty()) {
    JsonObject pattern = plot_.pattern_for(due);
    if (!part.failures.empty()) {
      pattern["attempt"] = 1;
    }
    await(actor, std::move(pattern), due.size());
    part.has_news_to_commit = true;
  }
  if (!again.empty()) {
    JsonObject pattern = plot_.pattern_for(again);
    pattern["attempt"] = 2;
    await(actor, std::move(pattern), again.size());
  }
}

void Script::play_settlement(const Actor& actor, const Json& beat) {
  Part& part = parts_.at(actor.name);
  const std::string id = text(beat, "message_id");
  if (actor.kind == "pull" && std::exchange(part.has_news_to_commit, false)) {
    call(actor, {{"commit", JsonObject()}});
  }
  if (std::ranges::count(part.awaited, id) == 0 || (is(beat, "op", "ack") && !add_once(part.acked, id)) ||
      !actor.kind.ends_with("simple")) {
    return;
  }
  JsonObject step;
  Ids together;
  if (is(beat, "op", "ack")) {
    if (!last_acks_.empty() && text(steps.back(), "by", actor.name) == actor.name) {
      together = last_acks_;
      steps.pop_back();
    }
    together.push_back(id);
    step["ack"] = plot_.pattern_for(together);
  } else if (is(beat, "op", "change_invisible") && ++part.repeats[id] <= most_repeats) {
    step = {{"change_invisible", plot_.pattern_for({id})}, {"invisible_ms", integer(beat, "invisible_ms")}};
  } else {
    return;
  }
  if (departures_.troubled_groups.contains(actor.group)) {
    step["may_fail"] = true;
  }
  call(actor, std::move(step));
  last_acks_ = std::move(together);
}

void Script::finish_consumer(const Actor& actor) {
  const Part& part = parts_.at(actor.name);
  const JsonObject of_group{{"group", actor.group}};
  if (part.awaited.empty()) {
    if (has_routes(actor)) {
      const JsonObject polls{{"wire", "receive"}, {"where", of_group}};
      if (actor.kind.ends_with("simple")) {
        call(actor, {{"receive", JsonObject{{"count", 0}}}, {"may_fail", true}});
      }
      add({{"wait", polls}, {"within_ms", patience_ms}});
      checks.push_back(JsonObject{{"name", actor.name + "-polls"}, {"wire", "receive"}, {"some", of_group}});
    }
    return;
  }
  if (actor.kind.ends_with("push") && !part.acked.empty()) {
    const JsonObject answered{{"group", actor.group}, {"outcome", "answered"}};
    JsonObject step{{"wait", JsonObject{{"wire", "ack"}, {"where", answered}, {"each", "entries"}}},
                    {"count", part.acked.size()}};
    if (actor.kind == "push" && actor.protocol == "grpc") {
      step["when"] = "grpc";
    }
    add(std::move(step));
  } else if (actor.kind == "push" && part.has_closed) {
    // It commits as it closes.
    call(actor, {{"close", JsonObject()}});
  }
  // Clients differ in how many copies their retries leave, and a copy may take another message's place in a count.
  const bool has_copies = std::ranges::any_of(
      part.awaited, [&](const std::string& id) { return departures_.fate_of(id).may_leave_copies; });
  const JsonObject at_least{{"min", part.awaited.size()}};
  JsonObject check{{"name", actor.name + "-receives"}, {"delivered", actor.name}};
  check[has_copies ? "count" : "distinct"] = has_copies ? at_least : JsonObject{{"message_id", at_least}};
  checks.push_back(std::move(check));
}

}  // namespace rmqconform::import
