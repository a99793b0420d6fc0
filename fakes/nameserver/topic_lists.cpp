// Lists of topics (206, 224, 304). No known difference but their order.
#include <set>

#include "fakes/nameserver/handlers.hpp"

namespace rmqconform::nameserver {
namespace {

wire::Frame all_topics(Node& node, const wire::Frame& request) {
  std::set<std::string_view> topics;
  for (const model::Broker& broker : node.model.brokers) {
    for (const auto& [topic, config] : broker.topics()) {
      topics.insert(topic);
    }
  }
  std::erase_if(topics, [&](std::string_view topic) { return node.model.route(topic).empty(); });
  return reply_with(request, JsonObject{{"topicList", JsonArray(topics.begin(), topics.end())}});
}

wire::Frame topics_of_cluster(Node& node, const wire::Frame& request) {
  if (request.get("cluster") == node.model.settings.cluster_name) {
    return all_topics(node, request);
  }
  return reply_with(request, JsonObject{{"topicList", JsonArray()}});
}

wire::Frame system_topics(Node& node, const wire::Frame& request) {
  JsonArray topics;
  for (const model::Broker& broker : node.model.brokers) {
    topics.emplace_back(broker.name);
  }
  topics.emplace_back(node.model.settings.cluster_name);
  return reply_with(request, JsonObject{{"brokerAddr", node.model.brokers.front().addresses.front().to_string()},
                                        {"topicList", std::move(topics)}});
}

}  // namespace

Handlers topic_lists_handlers() {
  return {
      {wire::code_of("GET_ALL_TOPIC_LIST_FROM_NAMESERVER"), all_topics},
      {wire::code_of("GET_TOPICS_BY_CLUSTER"), topics_of_cluster},
      {wire::code_of("GET_SYSTEM_TOPIC_LIST_FROM_NS"), system_topics},
  };
}

}  // namespace rmqconform::nameserver
