// How far topics have been written (202) and consumed (208), and by whom (300, 343).
// Differences: rates are not measured, and are given as 0.
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "fakes/broker/handlers.hpp"

namespace rmqconform::broker {
namespace {

int64_t stored_before(const model::Queue& queue, int64_t offset) {
  const model::MessagePtr message = queue.at(offset - 1);
  return message ? message->stored_ms : 0;
}

std::vector<std::string> topics_to_report(const Request& request, std::string_view group) {
  if (const auto listed = split(request.frame.get("topicList"), ';'); !listed.empty()) {
    return {listed.begin(), listed.end()};
  }
  const std::string named(request.frame.get("topic"));
  std::vector<std::string> topics = named.empty() ? request.broker.store.topics_of(group) : std::vector{named};
  // A group that is online is shown only with the topics that it still subscribes to.
  const ConsumerGroup* online = request.node.clients.consumers(group);
  if (online != nullptr && !online->subscriptions.empty()) {
    std::erase_if(topics, [&](const std::string& topic) { return !online->subscriptions.contains(topic); });
  }
  return topics;
}

}  // namespace

Answer topic_stats(Request& request) {
  const model::Broker& broker = request.broker;
  const std::string_view name = request.text("topic");
  const model::TopicConfig* topic = broker.find_topic(name);
  if (topic == nullptr) {
    throw model::Refusal(model::Code::topic_not_exist, fmt::format("topic[{}] not exist", name));
  }
  JsonObject table;
  for (int32_t id = 0; id < std::max(topic->read_queues, topic->write_queues); ++id) {
    const model::Queue& queue = broker.store.queue(name, id);
    table[QueueName{topic->name, broker.name, id}.as_key()] =
        JsonObject{{"lastUpdateTimestamp", stored_before(queue, queue.max_offset())},
                   {"maxOffset", queue.max_offset()},
                   {"minOffset", queue.min_offset()}};
  }
  return request.success(JsonObject{{"offsetTable", std::move(table)}, {"topicPutTps", 0.0}});
}

Answer consume_stats(Request& request) {
  const model::Broker& broker = request.broker;
  const std::string_view group = request.text("consumerGroup");
  JsonObject table;
  for (const std::string& name : topics_to_report(request, group)) {
    const model::TopicConfig* topic = broker.find_topic(name);
    for (int32_t id = 0; topic != nullptr && id < topic->read_queues; ++id) {
      const model::Queue& queue = broker.store.queue(name, id);
      const model::Progress* progress = model::find_named(queue.groups(), group);
      const int64_t committed = queue.committed(group).value_or(0);
      table[QueueName{name, broker.name, id}.as_key()] =
          JsonObject{{"brokerOffset", queue.max_offset()},
                     {"consumerOffset", committed},
                     {"lastTimestamp", stored_before(queue, committed)},
                     {"pullOffset", std::max(committed, progress != nullptr ? progress->pulled.value_or(0) : 0)}};
    }
  }
  return request.success(JsonObject{{"consumeTps", 0.0}, {"offsetTable", std::move(table)}});
}

Answer topic_consumers(Request& request) {
  const std::string_view topic = request.text("topic");
  std::set<std::string> groups;
  for (const auto& [name, group] : request.node.clients.consumer_groups()) {
    if (group.subscriptions.contains(topic)) {
      groups.insert(name);
    }
  }
  for (const auto& [queue_id, queue] : request.broker.store.queues(topic)) {
    for (const auto& [name, progress] : queue.groups()) {
      if (progress.committed) {
        groups.insert(name);
      }
    }
  }
  return request.success(JsonObject{{"groupList", JsonArray(groups.begin(), groups.end())}});
}

Answer group_topics(Request& request) {
  const std::vector<std::string> topics = request.broker.store.topics_of(request.text("group"));
  return request.success(JsonObject{{"brokerAddr", request.node.address().to_string()},
                                    {"topicList", JsonArray(topics.begin(), topics.end())}});
}

}  // namespace rmqconform::broker
