// How far topics have been written (202) and consumed (208, 303, 317), and by whom (300, 343); and a queue's
// entries (321).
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

const model::TopicConfig& existing_topic(const Request& request) {
  const model::TopicConfig* topic = request.broker.find_topic(request.text("topic"));
  if (topic == nullptr) {
    throw model::Refusal(model::Code::topic_not_exist, fmt::format("topic[{}] not exist", request.text("topic")));
  }
  return *topic;
}

Answer topic_stats(Request& request) {
  const model::Broker& broker = request.broker;
  const model::TopicConfig* topic = &existing_topic(request);
  JsonObject table;
  for (int32_t id = 0; id < std::max(topic->read_queues, topic->write_queues); ++id) {
    const model::Queue& queue = broker.store.queue(topic->name, id);
    table[QueueName{topic->name, broker.name, id}.as_key()] =
        JsonObject{{"lastUpdateTimestamp", stored_before(queue, queue.max_offset())},
                   {"maxOffset", queue.max_offset()},
                   {"minOffset", queue.min_offset()}};
  }
  return request.success(
      request.in_dialect({{"offsetTable", std::move(table)}, {"topicPutTps", 0.0}}, {"topicPutTps"}));
}

// Adds the topic's queues to an offsetTable.
void add_progress(JsonObject& table, const Request& request, std::string_view group, const std::string& name) {
  const model::TopicConfig* topic = request.broker.find_topic(name);
  for (int32_t id = 0; topic != nullptr && id < topic->read_queues; ++id) {
    const model::Queue& queue = request.broker.store.queue(name, id);
    const model::Progress* progress = model::find_named(queue.groups(), group);
    const int64_t committed = queue.committed(group).value_or(0);
    table[QueueName{name, request.broker.name, id}.as_key()] = request.in_dialect(
        {{"brokerOffset", queue.max_offset()},
         {"consumerOffset", committed},
         {"lastTimestamp", stored_before(queue, committed)},
         {"pullOffset", std::max(committed, progress != nullptr ? progress->pulled.value_or(0) : 0)}},
        {"pullOffset"});
  }
}

Answer consume_stats(Request& request) {
  const std::string_view group = request.text("consumerGroup");
  JsonObject table;
  for (const std::string& name : topics_to_report(request, group)) {
    add_progress(table, request, group, name);
  }
  return request.success(JsonObject{{"consumeTps", 0.0}, {"offsetTable", std::move(table)}});
}

Answer all_consume_stats(Request& request) {
  JsonArray groups;
  int64_t lag = 0;
  int64_t in_flight = 0;
  for (const auto& [group, config] : request.broker.groups()) {
    JsonArray topics;
    for (const std::string& name : topics_to_report(request, group)) {
      const model::TopicConfig* topic = request.broker.find_topic(name);
      if (topic == nullptr || (request.flag("isOrder") && !topic->ordered)) {
        continue;
      }
      JsonObject table;
      add_progress(table, request, group, name);
      for (auto& queue : table) {
        lag += integer(queue.value(), "brokerOffset") - integer(queue.value(), "consumerOffset");
        // The real broker leaves this offset out of its sums here.
        if (Json* pulled = queue.value().get_object().if_contains("pullOffset")) {
          *pulled = 0;
          in_flight -= integer(queue.value(), "consumerOffset");
        }
      }
      topics.push_back(JsonObject{{"consumeTps", 0.0}, {"offsetTable", std::move(table)}});
    }
    groups.emplace_back(JsonObject()).get_object()[group] = std::move(topics);
  }
  return request.success(request.in_dialect({{"brokerAddr", request.node.address().to_string()},
                                             {"consumeStatsList", std::move(groups)},
                                             {"totalDiff", lag},
                                             {"totalInflightDiff", in_flight}},
                                            {"totalInflightDiff"}));
}

Answer consume_time_span(Request& request) {
  const model::TopicConfig& topic = existing_topic(request);
  JsonArray spans;
  for (int32_t id = 0; id < topic.write_queues; ++id) {
    const model::Queue& queue = request.broker.store.queue(topic.name, id);
    const auto stored_at = [&](int64_t offset) { return queue.at(offset) ? queue.at(offset)->stored_ms : -1; };
    const int64_t committed = queue.committed(request.text("group")).value_or(-1);
    spans.push_back(JsonObject{
        {"consumeTimeStamp", stored_at(committed > 0 ? committed - 1 : queue.min_offset())},
        {"delayTime", committed < queue.max_offset() ? request.broker.model.now() - stored_at(committed) : 0},
        {"maxTimeStamp", stored_at(queue.max_offset() - 1)},
        {"messageQueue", QueueName{topic.name, request.broker.name, id}.to_json()},
        {"minTimeStamp", stored_at(queue.min_offset())}});
  }
  return request.success(JsonObject{{"consumeTimeSpanSet", std::move(spans)}});
}

Answer queue_entries(Request& request) {
  constexpr int64_t most_entries = 10'000;
  const std::string_view topic = request.text("topic");
  const int32_t queue_id = request.small_number("queueId");
  if (request.broker.find_topic(topic) == nullptr) {
    throw model::Refusal(model::Code::system_error, fmt::format("{}@{} is not exist!", queue_id, topic));
  }
  const model::Queue& queue = request.broker.store.queue(topic, queue_id);
  const int64_t first = request.number("index");
  if (first < queue.min_offset() || first >= queue.max_offset()) {
    return wire::reply_to(request.frame, 0, fmt::format("Index {} of {}@{} is not exist!", first, queue_id, topic));
  }
  JsonObject body{{"maxQueueIndex", queue.max_offset()}, {"minQueueIndex", queue.min_offset()}};
  if (const std::string* group = request.frame.find("consumerGroup")) {
    const Subscription* subscription = request.node.clients.subscription(*group, topic);
    body["filterData"] = subscription != nullptr ? "null" : fmt::format("{}@{} is not online!", *group, topic);
    if (subscription != nullptr) {
      body["subscriptionData"] = subscription_as_json(topic, *subscription);
    }
  }
  JsonArray& entries = body["queueData"].emplace_array();
  for (int64_t offset = first; offset - first < std::min(request.number("count"), most_entries); ++offset) {
    if (const model::MessagePtr message = queue.at(offset)) {
      entries.push_back(JsonObject{{"eval", false},
                                   {"physicOffset", message->log_offset},
                                   {"physicSize", record_size(*message)},
                                   {"tagsCode", model::java_hash(message->properties.get("TAGS"))}});
    }
  }
  return with_unset_remark(request.success(body));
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

}  // namespace

Handlers admin_progress_handlers() {
  return {
      {wire::code_of("GET_TOPIC_STATS_INFO"), topic_stats},
      {wire::code_of("GET_CONSUME_STATS"), consume_stats},
      {wire::code_of("QUERY_TOPIC_CONSUME_BY_WHO"), topic_consumers},
      {wire::code_of("QUERY_TOPICS_BY_CONSUMER"), group_topics},
      {wire::code_of("QUERY_CONSUME_TIME_SPAN"), consume_time_span},
      {wire::code_of("GET_BROKER_CONSUME_STATS"), all_consume_stats},
      {wire::code_of("QUERY_CONSUME_QUEUE"), queue_entries},
  };
}

}  // namespace rmqconform::broker
