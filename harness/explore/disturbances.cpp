#include "harness/explore/disturbances.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace rmqconform::explore {
namespace {

using Undo = Disturbance::Undo;

bool always(const Draft& /*draft*/) {
  return true;
}
bool has_consumer(const Draft& draft) {
  return !draft.open_clients(false).empty();
}
bool has_producer(const Draft& draft) {
  return !draft.open_clients(true).empty();
}
bool is_plain(const Draft& draft) {
  return !is_lite(draft.consumer_kind);
}
// Members of a group that subscribe differently lose messages, by design.
bool has_one_consumer(const Draft& draft) {
  const auto is_consumer = [](const Draft::Client& one) { return one.kind != ClientKind::producer; };
  return has_consumer(draft) && std::ranges::count_if(draft.clients, is_consumer) == 1;
}
bool subscribes_alike(const Draft& draft) {
  return std::ranges::none_of(draft.steps,
                              [](const Json& step) { return has(step, "subscribe") || has(step, "unsubscribe"); });
}
bool can_add_member(const Draft& draft) {
  // One client instance has each group once.
  return has_consumer(draft) && subscribes_alike(draft) && !draft.consumer_options.contains("shared_instance") &&
         is_plain(draft);
}

size_t some_consumer(Draft& draft) {
  return draft.random.pick(draft.open_clients(false));
}

// Does nothing if the client has been closed meanwhile.
Undo calling(Draft& draft, size_t client, JsonObject step) {
  return [&draft, client, step = std::move(step)] {
    if (draft.clients[client].is_open) {
      draft.call(client, step);
    }
  };
}

Undo commanding(Draft& draft, const std::string& command, Json arguments) {
  return [&draft, command, arguments = std::move(arguments)] { draft.server(command, arguments); };
}

Undo add_fault(Draft& draft) {
  const JsonObject rule = draft.choose_fault();
  const JsonObject named{{"id", rule.at("id")}};
  draft.server("fault", rule);
  if (rule.at("on") == "send" && has_producer(draft)) {
    const Draft::SendWay way = draft.random.pick(draft.send_ways());
    draft.send(draft.open_clients(true).front(), way)["background"] = draft.random.chance(0.5);
  } else {
    draft.inject();
  }
  // The next disturbance then comes while the client deals with this one.
  if (draft.random.chance(0.6)) {
    draft.steps.push_back(
        JsonObject{{"wait", JsonObject{{"wire", rule.at("on")}, {"where", JsonObject{{"faults", rule.at("id")}}}}},
                   {"may_fail", true},
                   {"at_most_ms", 2000}});
  }
  return commanding(draft, has(rule.at("do"), "hold") ? "release" : "lift", named);
}

Undo restart_consumer(Draft& draft) {
  const size_t consumer = some_consumer(draft);
  draft.close(consumer);
  return [&draft] {
    if (!has_consumer(draft) || can_add_member(draft)) {
      draft.start_consumer();
    }
  };
}

Undo restart_producer(Draft& draft) {
  const size_t producer = draft.open_clients(true).front();
  if (draft.can("send_async") && draft.random.chance(0.5)) {
    draft.send(producer, "async").insert({{"background", true}, {"may_fail", true}});
  }
  draft.close(producer);
  return [&draft] { draft.start_producer(); };
}

Undo add_member(Draft& draft) {
  const size_t member = draft.start_consumer();
  return [&draft, member] {
    if (draft.clients[member].is_open) {
      draft.close(member);
    }
  };
}

Undo add_silent_member(Draft& draft) {
  // Queues are shared out in the order of the ids.
  JsonObject member{{"group", "Billing"}, {"client_id", draft.random.pick({"0-first", "z-last"})}};
  draft.server("member", member);
  member["present"] = false;
  return commanding(draft, "member", member);
}

Undo pause_consumer(Draft& draft) {
  const size_t consumer = some_consumer(draft);
  draft.call(consumer, {{"pause", JsonObject()}});
  return calling(draft, consumer, {{"resume", JsonObject()}});
}

Undo unsubscribe(Draft& draft) {
  const size_t consumer = some_consumer(draft);
  const bool lite = is_lite(draft.consumer_kind);
  const JsonObject subject = lite ? JsonObject{{"lite_topic", lite_topic}} : JsonObject{{"topic", "Orders"}};
  draft.call(consumer, {{lite ? "unsubscribe_lite" : "unsubscribe", subject}});
  return calling(draft, consumer, {{lite ? "subscribe_lite" : "subscribe", subject}});
}

Undo subscribe_to_second_topic(Draft& draft) {
  const size_t consumer = some_consumer(draft);
  draft.queues.emplace("Refunds", 1);
  draft.call(consumer, {{"subscribe", JsonObject{{"topic", "Refunds"}}}});
  draft.inject_into_every_queue();
  return draft.random.chance(0.5) ? nullptr
                                  : calling(draft, consumer, {{"unsubscribe", JsonObject{{"topic", "Refunds"}}}});
}

Undo add_queues(Draft& draft) {
  int64_t& count = draft.queues["Orders"];
  draft.cluster.emplace("topics", JsonObject{{"Orders", JsonObject{{"queues", count}}}});
  count += draft.random.between(1, 2);
  draft.has_trouble = true;
  draft.server("topic", JsonObject{{"name", "Orders"}, {"queues", count}});
  return nullptr;
}

Undo hide_route(Draft& draft) {
  draft.has_trouble = true;
  draft.server("topic", JsonObject{{"name", "Orders"}, {"routed", false}});
  return commanding(draft, "topic", JsonObject{{"name", "Orders"}, {"routed", true}});
}

Undo restrict_broker(Draft& draft) {
  const std::string broker = draft.random.pick(draft.brokers);
  draft.has_trouble = true;
  draft.server("broker", JsonObject{{"name", broker}, {"permission", draft.random.pick({"r", "w"})}});
  return commanding(draft, "broker", JsonObject{{"name", broker}, {"permission", "rw"}});
}

Undo stop_node(Draft& draft) {
  const JsonObject node{{"node", draft.some_node()}};
  draft.has_trouble = true;
  draft.server("stop", node);
  return commanding(draft, "start", node);
}

Undo make_node_forget(Draft& draft) {
  draft.has_trouble = true;
  draft.server(draft.random.pick({"forget", "restart"}), JsonObject{{"node", draft.some_node()}});
  return nullptr;
}

Undo push_command(Draft& draft) {
  const char* operation = draft.is_grpc ? draft.random.pick({"settings", "reconnect", "stack_trace"})
                                        : draft.random.pick({"members_changed", "running_info", "consumer_status"});
  draft.has_trouble = true;
  // An operator's tool asks through one broker.
  const std::string node = draft.is_grpc ? draft.some_node() : draft.random.pick(draft.brokers);
  draft.server("push", JsonObject{{"op", operation}, {"group", "Billing"}, {"topic", "Orders"}, {"node", node}});
  return nullptr;
}

Undo deliver_again(Draft& draft) {
  draft.has_trouble = true;
  draft.server(draft.random.pick({"end_invisibility", "redeliver"}));
  return nullptr;
}

Undo send_burst(Draft& draft) {
  const size_t producer = draft.open_clients(true).front();
  for (int64_t count = draft.random.between(2, 5); count > 0; --count) {
    const Draft::SendWay way = draft.random.pick(draft.send_ways());
    JsonObject& step = draft.send(producer, way);
    if (way.mode != "batch" && draft.random.chance(0.3)) {
      // Clients compress from 4 KiB on.
      step["send"].as_object()["body_size"] = 5000;
    }
  }
  return nullptr;
}

Undo add_backlog(Draft& draft) {
  draft.inject(draft.random.pick({3, 5, 40}));
  return nullptr;
}

constexpr auto all_disturbances = std::to_array<Disturbance>({
    {"fault", 9, always, add_fault},
    {"restart-consumer", 3, [](const Draft& draft) { return has_consumer(draft) && subscribes_alike(draft); },
     restart_consumer},
    {"restart-producer", 1, has_producer, restart_producer},
    {"member", 3, can_add_member, add_member},
    {"silent-member", 3, [](const Draft& draft) { return has_consumer(draft) && !draft.is_grpc; }, add_silent_member},
    {"pause", 2, [](const Draft& draft) { return has_consumer(draft) && !draft.is_grpc; }, pause_consumer},
    {"unsubscribe", 3, has_one_consumer, unsubscribe},
    {"second-topic", 2, [](const Draft& draft) { return has_one_consumer(draft) && is_plain(draft); },
     subscribe_to_second_topic},
    {"more-queues", 2, is_plain, add_queues},
    {"no-route", 1, always, hide_route},
    {"permission", 1, is_plain, restrict_broker},
    {"stop", 2, always, stop_node},
    {"forget", 2, always, make_node_forget},
    {"push", 1, has_consumer, push_command},
    {"redeliver", 1, has_consumer, deliver_again},
    {"burst", 2, has_producer, send_burst},
    {"backlog", 2, has_consumer, add_backlog},
});

}  // namespace

std::span<const Disturbance> disturbances() {
  return all_disturbances;
}

}  // namespace rmqconform::explore
