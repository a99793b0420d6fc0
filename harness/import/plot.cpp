#include "harness/import/plot.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "harness/import/beats.hpp"

namespace rmqconform::import {
namespace {

constexpr int64_t longest_spelt_body = 32;

std::string actor_key(const Json& beat) {
  return is(beat, "op", "send") || is(beat, "op", "end_transaction")
             ? "producer " + text(beat, "group", text(beat, "client_id"))
             : "consumer " + text(beat, "group");
}

Actor& cast(Plot& plot, const std::string& key, const Json& beat, const std::string& topic) {
  const auto [place, is_new] = plot.actor_by_key.emplace(key, plot.actors.size());
  if (is_new) {
    const std::string role = key.substr(0, key.find(' '));
    const auto earlier =
        std::ranges::count_if(plot.actors, [&](const Actor& other) { return other.name.starts_with(role); });
    plot.actors.push_back({.name = earlier == 0 ? role : fmt::format("{}-{}", role, earlier + 1),
                           .kind = role == "producer" ? role : "",
                           .group = key.substr(role.size() + 1),
                           .protocol = text(beat, "protocol")});
  }
  Actor& actor = plot.actors[place->second];
  if (std::ranges::find(actor.topics, topic) == actor.topics.end()) {
    actor.topics.push_back(topic);
    plot.topics.try_emplace(topic);
  }
  return actor;
}

// `consumer` is a gRPC client's Settings, or one consumer of a remoting heartbeat.
void cast_announced_consumer(Plot& plot, const Json& beat, const Json& consumer, const ImportOptions& options) {
  for (const Json& subscription : items(consumer, "subscriptions")) {
    const std::string topic = text(subscription, "topic");
    if (!is_wanted_topic(topic, options)) {
      continue;
    }
    Actor& actor = cast(plot, "consumer " + text(consumer, "group"), beat, topic);
    actor.kind = text(consumer, "kind", is(consumer, "consume_type", "CONSUME_ACTIVELY") ? "pull" : "push");
    if (flag(consumer, "broadcast")) {
      actor.options["broadcast"] = true;
    }
    if (is(subscription, "filter", "sql")) {
      plot.left_out["SQL filters"] = 1;
    } else if (const std::string tags = text(subscription, "expression"); !tags.empty() && tags != "*") {
      actor.tag_filters[topic] = tags;
    }
  }
}

// A capture that began late lacks the announcement, but a consumer's requests show most of it.
void cast_working_consumer(Plot& plot, const Json& beat) {
  Actor& actor = cast(plot, actor_key(beat), beat, text(beat, "topic"));
  constexpr int64_t lite_pull_code = 361;
  if (is(beat, "op", "receive") && actor.kind.empty()) {
    const bool polls =
        is(beat, "protocol", "grpc") ? !flag(beat, "auto_renew") : integer(beat, "code") == lite_pull_code;
    actor.kind = !polls ? "push" : is(beat, "protocol", "grpc") ? "simple" : "pull";
  }
  if (is(beat, "protocol", "remoting") && is(beat, "mode", "pop")) {
    actor.options["pop"] = true;
  }
}

void settle_kinds(Plot& plot) {
  for (const Json& beat : plot.beats) {
    const auto found = plot.actor_by_key.find(actor_key(beat));
    if (found == plot.actor_by_key.end()) {
      continue;
    }
    Actor& actor = plot.actors[found->second];
    const bool is_lite = is(beat, "op", "sync_lite") || (is_about_a_delivery(beat) && has(beat, "lite_topic"));
    if (has(beat, "kind") && actor.kind != "producer") {
      actor.kind = text(beat, "kind");
    } else if (is_lite && !actor.kind.starts_with("lite_")) {
      actor.kind = actor.kind == "simple" ? "lite_simple" : "lite_push";
    } else if (is(beat, "op", "lock")) {
      actor.options["orderly"] = true;
    }
  }
}

void learn_about_topic(Topic& topic, const Json& beat) {
  if (is(beat, "op", "route") && is(beat, "status", "TOPIC_NOT_FOUND") && !topic.is_ever_routed) {
    topic.starts_routed = false;
  }
  topic.is_ever_routed = topic.is_ever_routed || granted(beat);
  if (is(beat, "op", "route")) {
    for (const Json& queue : items(beat, "queues")) {
      topic.queues = std::max(topic.queues, integer(queue, "queue") + 1);
      topic.brokers.insert(text(queue, "broker"));
    }
    topic.type = type_in_route(beat).empty() ? topic.type : type_in_route(beat);
  }
}

}  // namespace

std::string type_in_route(const Json& route) {
  const JsonArray& queues = items(route, "queues");
  return queues.empty() || items(queues[0], "types").size() != 1 ? "" : lower(as_text(items(queues[0], "types")[0]));
}

Plot::Plot(const Evidence& evidence, const ImportOptions& options) {
  beats = beats_of(evidence, options, left_out);
  for (const Json& beat : beats) {
    cast_announced_consumer(*this, beat, beat, options);
    for (const Json& consumer : items(beat, "consumers")) {
      cast_announced_consumer(*this, beat, consumer, options);
    }
    for (const Json& message : items(beat, "messages")) {
      messages.emplace(text(message, "message_id"), message);
      if (is(beat, "op", "send")) {
        sends[text(message, "message_id")].push_back(&beat);
        Actor& producer = cast(*this, actor_key(beat), beat, text(beat, "topic"));
        if (flag(message, "transactional")) {
          producer.options["transactions"] = true;
        }
      }
    }
    if ((is(beat, "op", "receive") || is(beat, "op", "sync_lite")) && has(beat, "topic") && has(beat, "group")) {
      cast_working_consumer(*this, beat);
    }
  }
  settle_kinds(*this);
  for (const Json& beat : beats) {
    // A client that never got its route never said what it is, and a producer is the plainest thing that asks for one.
    if (is(beat, "op", "route") && has(beat, "topic") && went_wrong(beat) && !topics.contains(text(beat, "topic"))) {
      cast(*this, "producer ", beat, text(beat, "topic"));
    }
  }
  for (const Json& beat : beats) {
    if (const auto topic = topics.find(text(beat, "topic")); topic != topics.end()) {
      learn_about_topic(topic->second, beat);
    }
  }
  // Remoting routes name no type.
  for (const auto& [id, message] : messages) {
    if (Topic& topic = topics[text(message, "topic")]; topic.type.empty() && sends.contains(id)) {
      topic.type = lower(text(message, "type"));
    }
  }
}

const Actor* Plot::actor_of(const Json& beat) const {
  const auto found = actor_by_key.find(actor_key(beat));
  return found == actor_by_key.end() ? nullptr : &actors[found->second];
}

JsonObject Plot::message_to_replay(const std::string& id) const {
  constexpr int64_t shortened_delay_ms = 1000;
  const Json& seen = messages.at(id);
  const bool is_sent = sends.contains(id);
  std::string body = text(seen, "body", "m");
  const int64_t size = std::max(integer(seen, "body_size"), static_cast<int64_t>(body.size()));
  JsonObject message{{"topic", member(seen, "topic")}};
  if (size <= longest_spelt_body || size == static_cast<int64_t>(body.size())) {
    message["body"] = body.append(static_cast<size_t>(size) - body.size(), '.');
  } else {
    message["body"] = body;
    message["body_size"] = size;
  }
  for (const char* field : {"tag", "keys", "properties", "flag", "message_group", "lite_topic", "priority"}) {
    if (has(seen, field) && member(seen, field) != 0 && member(seen, field) != "") {
      message[field] = member(seen, field);
    }
  }
  if (is_sent && integer(seen, "delay_level") > 0) {
    message["delay_level"] = 1;
  } else if (is_sent && has(seen, "deliver_at_ms")) {
    message["deliver_in_ms"] = shortened_delay_ms;
  }
  return message;
}

JsonObject Plot::pattern_for(const std::vector<std::string>& ids, const std::string& prefix) const {
  JsonArray bodies;
  JsonArray hashes;
  bool all_spelt = true;
  for (const std::string& id : ids) {
    const Json message = message_to_replay(id);
    all_spelt = all_spelt && !has(message, "body_size");
    std::string body = text(message, "body");
    body.resize(std::max(body.size(), static_cast<size_t>(integer(message, "body_size"))), '.');
    JsonObject described;
    describe_body(described, body);
    if (std::ranges::find(hashes, described["body_hash"]) == hashes.end()) {
      hashes.push_back(described["body_hash"]);
      bodies.push_back(member(message, "body"));
    }
  }
  const JsonArray& values = all_spelt ? bodies : hashes;
  return {{all_spelt ? "body" : prefix + "body_hash", values.size() == 1 ? values[0] : Json(values)}};
}

}  // namespace rmqconform::import
