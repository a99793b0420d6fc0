// What the admin tools ask about lite topics (200074 to 200079).
// Differences: the sizes of the broker's own tables are 0, and a client has no access time; and every broker counts
// every subscription, where real ones each keep a share.
#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "fakes/broker/handlers.hpp"

namespace rmqconform::broker {
namespace {

using Subscriber = model::LiteSubscriptions::Subscriber;

const model::TopicConfig& lite_parent(const Request& request, std::string_view field) {
  const std::string_view name = request.text(field);
  const model::TopicConfig* topic = request.broker.find_topic(name);
  if (topic == nullptr) {
    throw model::Refusal(model::Code::topic_not_exist, fmt::format("Topic [{}] not exist.", name));
  }
  if (topic->type() != MessageType::lite) {
    throw model::Refusal(model::Code::invalid_parameter, fmt::format("Topic [{}] type not match.", name));
  }
  return *topic;
}

// With a `parent`, the group must be bound to that one.
const model::GroupConfig& lite_group(const Request& request, std::string_view parent = {}) {
  const std::string_view name = request.text("group");
  const model::GroupConfig* group = request.broker.find_or_create_group(name);
  if (group == nullptr) {
    throw model::Refusal(model::Code::group_not_exist, fmt::format("Group [{}] not exist.", name));
  }
  if (parent.empty() ? group->lite_parent().empty() : group->lite_parent() != parent) {
    throw model::Refusal(model::Code::invalid_parameter,
                         parent.empty() ? fmt::format("Group [{}] is not a LITE group.", name)
                                        : fmt::format("Subscription [{}]-[{}] not match.", name, parent));
  }
  return *group;
}

int64_t lite_expiration(const model::TopicConfig& topic) {
  const std::string* minutes = model::find_named(topic.attributes, "lite.topic.expiration");
  return minutes != nullptr ? to_integer(*minutes).value_or(-1) : -1;
}

int64_t lite_queues_with(const model::Store& store, std::string_view prefix) {
  return std::ranges::count_if(store.topics(), [&](const auto& entry) {
    return entry.first.starts_with(prefix) && store.queue(entry.first, 0).max_offset() > 0;
  });
}

JsonObject groups_by_parent(const model::Broker& broker) {
  JsonObject parents;
  for (const auto& [name, group] : broker.groups()) {
    if (!group.lite_parent().empty()) {
      parents.emplace(group.lite_parent(), JsonArray()).first->value().get_array().emplace_back(name);
    }
  }
  return parents;
}

int64_t lite_stored_at(const model::Queue& queue, int64_t offset, int64_t fallback) {
  return queue.at(offset) ? queue.at(offset)->stored_ms : fallback;
}

Answer broker_lite_info(Request& request) {
  constexpr int64_t stock_max_lite_queues = 20'000;
  const model::Broker& broker = request.broker;
  JsonObject topics;
  for (const auto& [name, topic] : broker.topics()) {
    if (topic.type() == MessageType::lite) {
      topics[name] = lite_expiration(topic);
    }
  }
  int64_t subscriptions = 0;
  for (const Subscriber* subscriber : broker.lite_subscriptions.subscribers()) {
    subscriptions += std::ssize(subscriber->queues);
  }
  return request.success(JsonObject{{"cqTableSize", 0},
                                    {"currentLmqNum", lite_queues_with(broker.store, model::lite_queue_prefix)},
                                    {"eventMapSize", 0},
                                    {"groupMeta", groups_by_parent(broker)},
                                    {"liteSubscriptionCount", subscriptions},
                                    {"maxLmqNum", stock_max_lite_queues},
                                    {"offsetTableSize", 0},
                                    {"orderInfoCount", 0},
                                    {"storeType", "default"},
                                    {"topicMeta", std::move(topics)}});
}

Answer parent_topic_info(Request& request) {
  const model::TopicConfig& topic = lite_parent(request, "topic");
  const model::Store& store = request.broker.store;
  JsonObject body{{"liteTopicCount", lite_queues_with(store, model::lite_queue_name(topic.name, ""))},
                  {"lmqNum", lite_queues_with(store, model::lite_queue_prefix)},
                  {"topic", topic.name},
                  {"ttl", lite_expiration(topic)}};
  if (const JsonObject parents = groups_by_parent(request.broker); parents.contains(topic.name)) {
    body["groups"] = parents.at(topic.name);
  }
  return request.success(body);
}

Answer lite_topic_info(Request& request) {
  const model::TopicConfig& parent = lite_parent(request, "parentTopic");
  const std::string name = model::lite_queue_name(parent.name, request.text("liteTopic"));
  const model::Queue& queue = request.broker.store.queue(name, 0);
  JsonArray subscribers;
  for (const Subscriber* subscriber : request.broker.lite_subscriptions.subscribers()) {
    if (subscriber->reads(name)) {
      subscribers.push_back(JsonObject{{"clientId", subscriber->client_id}, {"group", subscriber->group}});
    }
  }
  const JsonObject offsets{{"lastUpdateTimestamp", lite_stored_at(queue, queue.max_offset() - 1, 0)},
                           {"maxOffset", queue.max_offset()},
                           {"minOffset", queue.min_offset()}};
  return request.success(
      JsonObject{{"liteTopic", request.text("liteTopic")},
                 {"parentTopic", parent.name},
                 {"shardingToBroker", queue.max_offset() > 0 || request.broker.model.brokers.size() == 1},
                 {"subscriber", std::move(subscribers)},
                 {"topicOffset", offsets}});
}

Answer lite_client_info(Request& request) {
  constexpr int64_t most_listed = 10'000;
  const model::TopicConfig& parent = lite_parent(request, "parentTopic");
  JsonObject body{{"clientId", request.text("clientId")},
                  {"group", lite_group(request, parent.name).name},
                  {"lastAccessTime", -1},
                  {"lastConsumeTime", 0},
                  {"liteTopicCount", -1},
                  {"parentTopic", parent.name}};
  for (const Subscriber* subscriber : request.broker.lite_subscriptions.subscribers()) {
    if (subscriber->client_id == request.text("clientId")) {
      const int64_t count = std::ssize(subscriber->queues);
      const int64_t listed =
          std::clamp<int64_t>(request.frame.number("maxCount", 1000), 0, std::min(count, most_listed));
      body["liteTopicCount"] = count;
      body["liteTopicSet"] = JsonArray(subscriber->queues.begin(), std::next(subscriber->queues.begin(), listed));
    }
  }
  return request.success(body);
}

void add_lag_of_one(JsonObject& body, const model::Queue& queue, std::string_view group) {
  if (queue.max_offset() == 0) {
    body["totalLagCount"] = -1;
  } else if (const auto committed = queue.committed(group)) {
    body["totalLagCount"] = queue.max_offset() - *committed;
    body["earliestUnconsumedTimestamp"] = lite_stored_at(queue, *committed, -1);
    body["liteTopicOffsetWrapper"] = JsonObject{{"brokerOffset", queue.max_offset()},
                                                {"consumerOffset", *committed},
                                                {"lastTimestamp", lite_stored_at(queue, *committed - 1, 0)},
                                                {"pullOffset", 0}};
  }
}

void add_lag_of_all(JsonObject& body, const model::Store& store, const model::GroupConfig& group, int64_t most_listed) {
  const std::string prefix = model::lite_queue_name(group.lite_parent(), "");
  std::vector<Json> lagging;
  int64_t total = 0;
  for (const auto& [name, queues] : store.topics()) {
    const model::Queue& queue = store.queue(name, 0);
    if (const auto committed = queue.committed(group.name);
        name.starts_with(prefix) && committed && *committed < queue.max_offset()) {
      total += queue.max_offset() - *committed;
      lagging.emplace_back(JsonObject{{"earliestUnconsumedTimestamp", lite_stored_at(queue, *committed, -1)},
                                      {"lagCount", queue.max_offset() - *committed},
                                      {"liteTopic", name.substr(prefix.size())}});
    }
  }
  const auto listed_end = lagging.begin() + std::clamp<int64_t>(most_listed, 0, std::ssize(lagging));
  body["totalLagCount"] = total;
  std::ranges::sort(lagging, std::greater(), [](const Json& one) { return integer(one, "lagCount"); });
  body["lagCountTopK"] = JsonArray(lagging.begin(), listed_end);
  std::ranges::sort(lagging, {}, [](const Json& one) { return integer(one, "earliestUnconsumedTimestamp"); });
  body["lagTimestampTopK"] = JsonArray(lagging.begin(), listed_end);
  if (!lagging.empty()) {
    body["earliestUnconsumedTimestamp"] = member(lagging.front(), "earliestUnconsumedTimestamp");
  }
}

Answer lite_group_info(Request& request) {
  const model::GroupConfig& group = lite_group(request);
  JsonObject body{{"earliestUnconsumedTimestamp", -1},
                  {"group", group.name},
                  {"parentTopic", group.lite_parent()},
                  {"totalLagCount", 0}};
  if (const std::string_view lite_topic = request.frame.get("liteTopic"); !lite_topic.empty()) {
    body["liteTopic"] = lite_topic;
    add_lag_of_one(body, request.broker.store.queue(model::lite_queue_name(group.lite_parent(), lite_topic), 0),
                   group.name);
  } else {
    add_lag_of_all(body, request.broker.store, group, request.frame.number("topK"));
  }
  return with_unset_remark(request.success(body));
}

// No message is ever left undispatched here.
Answer trigger_lite_dispatch(Request& request) {
  lite_group(request);
  return with_unset_remark(request.success());
}

}  // namespace

Handlers admin_lite_handlers() {
  return {
      {wire::code_of("GET_BROKER_LITE_INFO"), broker_lite_info},
      {wire::code_of("GET_PARENT_TOPIC_INFO"), parent_topic_info},
      {wire::code_of("GET_LITE_TOPIC_INFO"), lite_topic_info},
      {wire::code_of("GET_LITE_CLIENT_INFO"), lite_client_info},
      {wire::code_of("GET_LITE_GROUP_INFO"), lite_group_info},
      {wire::code_of("TRIGGER_LITE_DISPATCH"), trigger_lite_dispatch},
  };
}

}  // namespace rmqconform::broker
