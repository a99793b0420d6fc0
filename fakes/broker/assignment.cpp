// QUERY_ASSIGNMENT (400) and SET_MESSAGE_REQUEST_MODE (401).
// Differences: assignments come in order, and from the present route and not from one that the broker has cached.
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "fakes/broker/handlers.hpp"
#include "fakes/broker/queue_name.hpp"

namespace rmqconform::broker {
namespace {

model::ConsumeMode mode_of(const model::Broker& broker, const std::string& group, const std::string& topic) {
  if (const auto chosen = broker.pops.modes.find({group, topic}); chosen != broker.pops.modes.end()) {
    return chosen->second;
  }
  const model::GroupConfig* config = broker.find_group(group);
  return {.pop = config != nullptr && config->pop && !topic.starts_with(model::retry_prefix)};
}

std::vector<QueueName> readable_queues(const model::Route& route, const std::string& topic) {
  std::vector<QueueName> queues;
  for (const model::RouteEntry& entry : route) {
    for (int32_t id = 0; model::permission::readable(entry.permission) && id < entry.read_queues; ++id) {
      queues.push_back({topic, entry.broker->name, id});
    }
  }
  std::ranges::sort(queues);
  return queues;
}

// Which of so many members gets a queue: they take turns, or else each takes a run of queues, the longer runs first.
int64_t owner_of(int64_t queue, int64_t queues, int64_t members, bool in_turns) {
  const int64_t short_run = queues / members;
  const int64_t in_long_runs = (queues % members) * (short_run + 1);
  if (in_turns) {
    return queue % members;
  }
  return queue < in_long_runs ? queue / (short_run + 1) : queues % members + (queue - in_long_runs) / short_run;
}

std::set<QueueName> share_of(const std::vector<QueueName>& queues, const ConsumerGroup& consumers,
                             std::string_view client_id, model::ConsumeMode mode, bool in_turns) {
  const int64_t members = std::ssize(consumers.members);
  const int64_t place = std::distance(consumers.members.begin(), consumers.members.find(client_id));
  const bool shares_all = mode.pop && (mode.shared_with <= 0 || mode.shared_with >= members - 1);
  std::set<QueueName> share;
  for (int64_t index = 0; index < std::ssize(queues); ++index) {
    const QueueName& queue = queues[static_cast<size_t>(index)];
    if (shares_all) {
      share.insert({queue.topic, queue.broker, model::any_queue});
    } else if (place < members) {
      // In POP mode a member also reads the queues of the next few, and none goes without a queue.
      const int64_t ahead = (owner_of(index, std::ssize(queues), members, in_turns) - place + members) % members;
      const bool is_scarce = mode.pop && members > std::ssize(queues);
      if (is_scarce ? index == place % std::ssize(queues) : ahead <= (mode.pop ? mode.shared_with : 0)) {
        share.insert(queue);
      }
    }
  }
  return share;
}

Answer query_assignment(Request& request) {
  const Json body = request.body();
  const std::string topic = text(body, "topic");
  const std::string group = text(body, "consumerGroup");
  const std::string strategy = text(body, "strategyName");
  const bool is_broadcast = text(body, "messageModel") == "BROADCASTING";
  const model::Route route = request.broker.model.route(topic);
  const ConsumerGroup* consumers = request.node.clients.consumers(group);
  const bool can_divide =
      consumers != nullptr && !consumers->members.empty() && (strategy == "AVG" || strategy == "AVG_BY_CIRCLE");
  if (route.empty() || !(is_broadcast || can_divide)) {
    // No list, as opposed to an empty one, tells the client to keep what it has.
    return request.success(Json(JsonObject()));
  }

  const model::ConsumeMode mode = mode_of(request.broker, group, topic);
  const std::vector<QueueName> queues = readable_queues(route, topic);
  JsonArray assignments;
  for (const QueueName& queue : is_broadcast
                                    ? std::set(queues.begin(), queues.end())
                                    : share_of(queues, *consumers, text(body, "clientId"), mode, strategy != "AVG")) {
    assignments.push_back(JsonObject{{"messageQueue", queue.to_json()}, {"mode", mode.pop ? "POP" : "PULL"}});
  }
  return request.success(Json(JsonObject{{"messageQueueAssignments", std::move(assignments)}}));
}

Answer set_consume_mode(Request& request) {
  const Json body = request.body();
  const std::string topic = text(body, "topic");
  const std::string group = text(body, "consumerGroup");
  if (topic.starts_with(model::retry_prefix)) {
    throw model::Refusal(model::Code::no_permission, "retry topic is not allowed to set mode");
  }
  if (request.broker.find_topic(topic) == nullptr) {
    throw model::Refusal(model::Code::topic_not_exist, fmt::format("topic[{}] not exist", topic));
  }
  if (request.broker.find_or_create_group(group) == nullptr) {
    throw model::Refusal(model::Code::group_not_exist, "subscription group does not exist");
  }
  request.broker.pops.modes[{group, topic}] = {text(body, "mode") == "POP", integer(body, "popShareQueueNum")};
  return request.success();
}

}  // namespace

Handlers assignment_handlers() {
  return {
      {wire::code_of("QUERY_ASSIGNMENT"), query_assignment},
      {wire::code_of("SET_MESSAGE_REQUEST_MODE"), set_consume_mode},
  };
}

}  // namespace rmqconform::broker
