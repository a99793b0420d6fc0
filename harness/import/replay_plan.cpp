#include "harness/import/replay_plan.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "harness/import/finding_replays.hpp"
#include "harness/import/replayed_exchanges.hpp"

namespace rmqconform::import {
namespace {

constexpr int64_t longest_literal_body = 32;

std::string client_key(const Json& exchange) {
  return is(exchange, "op", "send") || is(exchange, "op", "end_transaction")
             ? "producer " + text(exchange, "group", text(exchange, "client_id"))
             : "consumer " + text(exchange, "group");
}

ReplayClient& add_client(ReplayPlan& plan, const std::string& key, const Json& exchange, const std::string& topic) {
  const auto [place, is_new] = plan.client_by_key.emplace(key, plan.clients.size());
  if (is_new) {
    const std::string role = key.substr(0, key.find(' '));
    const auto earlier =
        std::ranges::count_if(plan.clients, [&](const ReplayClient& other) { return other.name.starts_with(role); });
    plan.clients.push_back({.name = earlier == 0 ? role : fmt::format("{}-{}", role, earlier + 1),
                            .kind = role == "producer" ? role : "",
                            .group = key.substr(role.size() + 1),
                            .protocol = text(exchange, "protocol")});
  }
  ReplayClient& client = plan.clients[place->second];
  if (std::ranges::find(client.topics, topic) == client.topics.end()) {
    client.topics.push_back(topic);
    plan.topics.try_emplace(topic);
  }
  return client;
}

// `consumer` is a gRPC client's Settings, or one consumer of a remoting heartbeat.
void add_announced_consumer(ReplayPlan& plan, const Json& exchange, const Json& consumer,
                            const ImportOptions& options) {
  for (const Json& subscription : items(consumer, "subscriptions")) {
    const std::string topic = text(subscription, "topic");
    if (!is_wanted_topic(topic, options) || !is_wanted_group(text(consumer, "group"), options)) {
      continue;
    }
    ReplayClient& client = add_client(plan, "consumer " + text(consumer, "group"), exchange, topic);
    client.kind = text(consumer, "kind", is(consumer, "consume_type", "CONSUME_ACTIVELY") ? "pull" : "push");
    if (flag(consumer, "broadcast")) {
      client.options["broadcast"] = true;
    }
    if (is(subscription, "filter", "sql")) {
      plan.left_out["SQL filters"] = 1;
    } else if (const std::string tags = text(subscription, "expression"); !tags.empty() && tags != "*") {
      client.tag_filters[topic] = tags;
    }
  }
}

// A capture that began late lacks the announcement, but a consumer's requests show most of it.
void add_active_consumer(ReplayPlan& plan, const Json& exchange) {
  ReplayClient& client = add_client(plan, client_key(exchange), exchange, text(exchange, "topic"));
  constexpr int64_t lite_pull_code = 361;
  if (is(exchange, "op", "receive") && client.kind.empty()) {
    const bool polls =
        is(exchange, "protocol", "grpc") ? !flag(exchange, "auto_renew") : integer(exchange, "code") == lite_pull_code;
    client.kind = !polls ? "push" : is(exchange, "protocol", "grpc") ? "simple" : "pull";
  }
  if (is(exchange, "protocol", "remoting") && is(exchange, "mode", "pop")) {
    client.options["pop"] = true;
  }
}

void decide_kinds(ReplayPlan& plan) {
  for (const Json& exchange : plan.exchanges) {
    const auto found = plan.client_by_key.find(client_key(exchange));
    if (found == plan.client_by_key.end()) {
      continue;
    }
    ReplayClient& client = plan.clients[found->second];
    const bool is_lite =
        is(exchange, "op", "sync_lite") || (is_about_a_delivery(exchange) && has(exchange, "lite_topic"));
    if (has(exchange, "kind") && client.kind != "producer") {
      client.kind = text(exchange, "kind");
    } else if (is_lite && !client.kind.starts_with("lite_")) {
      client.kind = client.kind == "simple" ? "lite_simple" : "lite_push";
    } else if (is(exchange, "op", "lock")) {
      client.options["orderly"] = true;
    }
  }
}

void learn_about_topic(Topic& topic, const Json& exchange) {
  if (is(exchange, "op", "route") && is(exchange, "status", "TOPIC_NOT_FOUND") && !topic.is_ever_routed) {
    topic.starts_routed = false;
  }
  topic.is_ever_routed = topic.is_ever_routed || granted(exchange);
  if (is(exchange, "op", "route")) {
    if (topic.brokers.empty()) {
      const Topic first = topic_with(captures::brokers_in_route(exchange));
      topic.queues = first.queues;
      topic.brokers = first.brokers;
    }
    topic.type = type_in_route(exchange).empty() ? topic.type : type_in_route(exchange);
  }
}

}  // namespace

bool is_among_slow(const Json& exchange, const captures::Finding& slow) {
  const double time_ms = real(exchange, "time_ms");
  return is(exchange, "op", slow.ops.front()) && is(exchange, "node", slow.node) && time_ms >= slow.from_ms &&
         time_ms <= slow.to_ms && real(exchange, "latency_ms") >= slow.least_latency_ms;
}

Topic topic_with(const captures::RoutedBrokers& route) {
  Topic topic;
  for (const auto& [name, broker] : route) {
    topic.queues = std::max({topic.queues, broker.readable, broker.writable, int64_t{1}});
    topic.brokers.insert(name);
  }
  return topic;
}

std::string type_in_route(const Json& route) {
  const JsonArray& queues = items(route, "queues");
  return queues.empty() || items(queues[0], "types").size() != 1 ? "" : lower(as_text(items(queues[0], "types")[0]));
}

ReplayPlan::ReplayPlan(const ImportInput& input, const ImportOptions& options) {
  exchanges = replayed_exchanges(input.exchanges, options, left_out);
  for (const Json& exchange : exchanges) {
    add_announced_consumer(*this, exchange, exchange, options);
    for (const Json& consumer : items(exchange, "consumers")) {
      add_announced_consumer(*this, exchange, consumer, options);
    }
    for (const Json& message : items(exchange, "messages")) {
      messages.emplace(text(message, "message_id"), message);
      if (is(exchange, "op", "send")) {
        sends[text(message, "message_id")].push_back(&exchange);
        ReplayClient& producer = add_client(*this, client_key(exchange), exchange, text(exchange, "topic"));
        if (flag(message, "transactional")) {
          producer.options["transactions"] = true;
        }
      }
    }
    if ((is(exchange, "op", "receive") || is(exchange, "op", "sync_lite")) && has(exchange, "topic") &&
        has(exchange, "group")) {
      add_active_consumer(*this, exchange);
    }
  }
  decide_kinds(*this);
  for (const Json& exchange : exchanges) {
    // A client that never got its route never said what it is, and a producer is the plainest thing that asks for one.
    if (is(exchange, "op", "route") && has(exchange, "topic") && went_wrong(exchange) &&
        !topics.contains(text(exchange, "topic"))) {
      add_client(*this, "producer ", exchange, text(exchange, "topic"));
    }
  }
  for (const Json& exchange : exchanges) {
    if (const auto topic = topics.find(text(exchange, "topic")); topic != topics.end()) {
      learn_about_topic(topic->second, exchange);
      if (is(exchange, "op", "route")) {
        brokers.merge(topic_with(captures::brokers_in_route(exchange)).brokers);
      }
    }
  }
  // Remoting routes name no type.
  for (const auto& [id, message] : messages) {
    if (Topic& topic = topics[text(message, "topic")]; topic.type.empty() && sends.contains(id)) {
      topic.type = lower(text(message, "type"));
    }
  }
  replays = replays_of(input, options, *this);
  if (input.idle_connections_closed > 0) {
    left_out["connections that a server closed with no request waiting"] = input.idle_connections_closed;
  }
}

const ReplayClient* ReplayPlan::client_of(const Json& exchange) const {
  const auto found = client_by_key.find(client_key(exchange));
  return found == client_by_key.end() ? nullptr : &clients[found->second];
}

const ReplayClient* ReplayPlan::consumer_of(const std::string& group) const {
  return client_of(JsonObject{{"group", group}});
}

JsonObject ReplayPlan::message_to_replay(const std::string& id) const {
  constexpr int64_t shortened_delay_ms = 1000;
  const Json& seen = messages.at(id);
  const bool is_sent = sends.contains(id);
  std::string body = text(seen, "body", "m");
  const int64_t size = std::max(integer(seen, "body_size"), static_cast<int64_t>(body.size()));
  JsonObject message{{"topic", member(seen, "topic")}};
  if (size <= longest_literal_body || size == static_cast<int64_t>(body.size())) {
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

JsonObject ReplayPlan::pattern_for(const std::vector<std::string>& ids, const std::string& prefix) const {
  JsonArray bodies;
  JsonArray hashes;
  bool all_literal = true;
  for (const std::string& id : ids) {
    const Json message = message_to_replay(id);
    all_literal = all_literal && !has(message, "body_size");
    std::string body = text(message, "body");
    body.resize(std::max(body.size(), static_cast<size_t>(integer(message, "body_size"))), '.');
    JsonObject described;
    describe_body(described, body);
    if (std::ranges::find(hashes, described["body_hash"]) == hashes.end()) {
      hashes.push_back(described["body_hash"]);
      bodies.push_back(member(message, "body"));
    }
  }
  const JsonArray& values = all_literal ? bodies : hashes;
  return {{all_literal ? "body" : prefix + "body_hash", values.size() == 1 ? values[0] : Json(values)}};
}

}  // namespace rmqconform::import
