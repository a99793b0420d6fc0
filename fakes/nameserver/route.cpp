// Routes (105, 216), the list of brokers (106), and a broker's write permission in routes (205, 327).
// Differences: a topic's route follows its brokers at once, with no registration; and wiped write permission lasts
// until it is added back.
#include <fmt/core.h>

#include "base/text.hpp"
#include "fakes/nameserver/handlers.hpp"

namespace rmqconform::nameserver {
namespace {

JsonObject broker_as_json(const model::Broker& broker) {
  JsonObject addresses;
  for (size_t id = 0; id < broker.addresses.size(); ++id) {
    addresses[std::to_string(id)] =
        (id == 0 && broker.advertised ? *broker.advertised : broker.addresses[id]).to_string();
  }
  JsonObject fields{{"brokerAddrs", std::move(addresses)},
                    {"brokerName", broker.name},
                    {"cluster", broker.model.settings.cluster_name}};
  if (broker.model.dialect.has_fields_of_5) {
    fields["enableActingMaster"] = false;
  }
  return fields;
}

// Some older clients cannot read quoted ids.
wire::BrokerIds broker_ids_for(const wire::Frame& request) {
  constexpr int32_t release_4_9_4 = 401;
  const bool is_standard = request.version >= release_4_9_4 || lower(request.get("acceptStandardJsonOnly")) == "true";
  return is_standard ? wire::BrokerIds::quoted : wire::BrokerIds::bare;
}

wire::Frame set_write_wiped(Node& node, const wire::Frame& request, bool wiped, std::string_view count_field) {
  model::Broker* broker = node.model.find_broker(request.get("brokerName"));
  if (broker != nullptr) {
    broker->write_wiped = wiped;
  }
  return wire::reply_to(request).set(count_field, broker != nullptr ? std::ssize(broker->topics()) : 0);
}

wire::Frame topic_route(Node& node, const wire::Frame& request) {
  const std::string_view topic = request.get("topic");
  if (node.model.settings.quick_retries && topic.starts_with(model::retry_prefix)) {
    for (model::Broker& broker : node.model.brokers) {
      if (const model::GroupConfig* group = broker.find_or_create_group(topic.substr(model::retry_prefix.size()))) {
        broker.ensure_topic(topic, group->retry_queues);
      }
    }
  }
  const model::Route route = node.model.route(topic);
  if (route.empty()) {
    return wire::reply_to(request, static_cast<int32_t>(model::Code::topic_not_exist),
                          fmt::format("No topic route info in name server for the topic: {}{}", topic, model::see_faq));
  }
  JsonArray brokers;
  JsonArray queues;
  for (const model::RouteEntry& entry : route) {
    brokers.push_back(broker_as_json(*entry.broker));
    queues.push_back(JsonObject{{"brokerName", entry.broker->name},
                                {"perm", entry.permission},
                                {"readQueueNums", entry.read_queues},
                                {"topicSysFlag", entry.sys_flag},
                                {"writeQueueNums", entry.write_queues}});
  }
  return reply_with(
      request,
      JsonObject{
          {"brokerDatas", std::move(brokers)}, {"filterServerTable", JsonObject()}, {"queueDatas", std::move(queues)}},
      broker_ids_for(request));
}

wire::Frame cluster_info(Node& node, const wire::Frame& request) {
  JsonObject brokers;
  JsonArray names;
  for (const model::Broker& broker : node.model.brokers) {
    brokers[broker.name] = broker_as_json(broker);
    names.emplace_back(broker.name);
  }
  JsonObject clusters;
  clusters[node.model.settings.cluster_name] = std::move(names);
  return reply_with(request,
                    JsonObject{{"brokerAddrTable", std::move(brokers)}, {"clusterAddrTable", std::move(clusters)}});
}

wire::Frame delete_route(Node& node, const wire::Frame& request) {
  // Brokers that still have the topic would register it again within this time.
  constexpr int64_t registration_period_ms = 30'000;
  const std::string_view topic = request.get("topic");
  const std::string_view cluster = request.get("clusterName");
  if ((cluster.empty() || cluster == node.model.settings.cluster_name) && !node.model.route(topic).empty()) {
    node.model.hide_route(topic, node.model.now() + registration_period_ms);
  }
  return wire::reply_to(request);
}

wire::Frame wipe_write_permission(Node& node, const wire::Frame& request) {
  return set_write_wiped(node, request, true, "wipeTopicCount");
}

wire::Frame add_write_permission(Node& node, const wire::Frame& request) {
  return set_write_wiped(node, request, false, "addTopicCount");
}

}  // namespace

Handlers route_handlers() {
  return {
      {wire::code_of("GET_ROUTEINFO_BY_TOPIC"), topic_route},
      {wire::code_of("GET_BROKER_CLUSTER_INFO"), cluster_info},
      {wire::code_of("WIPE_WRITE_PERM_OF_BROKER"), wipe_write_permission},
      {wire::code_of("DELETE_TOPIC_IN_NAMESRV"), delete_route},
      {wire::code_of("ADD_WRITE_PERM_OF_BROKER"), add_write_permission},
  };
}

}  // namespace rmqconform::nameserver
