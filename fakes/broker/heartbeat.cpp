// HEART_BEAT (34), UNREGISTER_CLIENT (35), GET_CONSUMER_LIST_BY_GROUP (38) and CHECK_CLIENT_CONFIG (46).
// Differences: SQL92 syntax errors have our wording; and a heartbeat without subscriptions for a group that has none is
// told to send them again.
#include <fmt/core.h>

#include "fakes/broker/handlers.hpp"
#include "fakes/wire/heartbeat.hpp"
#include "fakes/wire/repeats.hpp"

namespace rmqconform::broker {
namespace {

Subscription read_subscription(const wire::ConsumerData::Subscription& data) {
  Subscription subscription{data.expression, data.type, data.version};
  try {
    subscription.filter = compile_filter(subscription.type, subscription.expression);
  } catch (const model::Refusal&) {
    subscription.filter.reset();  // The heartbeat succeeds, and pulls are refused.
  }
  return subscription;
}

ConsumerGroup read_consumer(const wire::ConsumerData& data, int64_t fingerprint) {
  ConsumerGroup group{.fingerprint = fingerprint};
  group.consume_type = data.consume_type.empty() ? group.consume_type : data.consume_type;
  group.message_model = data.message_model.empty() ? group.message_model : data.message_model;
  group.start_from = data.start_from.empty() ? group.start_from : data.start_from;
  for (const auto& subscription : data.subscriptions) {
    group.subscriptions[subscription.topic] = read_subscription(subscription);
  }
  return group;
}

Answer heartbeat(Request& request) {
  const Json body = request.body();
  Clients& clients = request.node.clients;
  const Client client{text(body, "clientID"), request.peer, request.frame.language, request.frame.version,
                      request.broker.model.now()};
  wire::limit_repeats(client.id.size() + client.language.size(),
                      items(body, "consumerDataSet").size() + items(body, "producerDataSet").size());
  const int64_t fingerprint = request.dialect().has_fields_of_5 ? integer(body, "heartbeatFingerprint") : 0;
  const bool with_subscriptions = fingerprint == 0 || !flag(body, "withoutSub");
  bool wants_subscriptions = fingerprint == 0;

  for (const Json& data : items(body, "consumerDataSet")) {
    const model::GroupConfig* group = admit_consumer_group(request.broker, text(data, "groupName"));
    if (group == nullptr) {
      continue;
    }
    const ConsumerGroup* known = clients.consumers(group->name);
    wants_subscriptions |= known != nullptr ? known->fingerprint != fingerprint : !with_subscriptions;
    clients.add_consumer(group->name, client, read_consumer(wire::ConsumerData(data), fingerprint), with_subscriptions);
  }
  for (const Json& data : items(body, "producerDataSet")) {
    clients.add_producer(text(data, "groupName"), client);
  }
  if (!request.dialect().has_fields_of_5) {
    return request.success();
  }
  return request.success()
      .set("IS_SUPPORT_HEART_BEAT_V2", "true")
      .set("IS_SUB_CHANGE", wants_subscriptions ? "true" : "false");
}

Answer unregister_client(Request& request) {
  const std::string_view client_id = request.text("clientID");
  request.node.clients.remove_producer(request.frame.get("producerGroup"), client_id);
  request.node.clients.remove_consumer(request.frame.get("consumerGroup"), client_id);
  return request.success();
}

Answer check_filter(Request& request) {
  const Json body = request.body();
  const Json& subscription = member(body, "subscriptionData");
  if (const std::string type = text(subscription, "expressionType", "TAG"); type != "TAG") {
    require_filter_type(request.broker, type);
    compile_filter(type, text(subscription, "subString"));
  }
  return request.success();
}

Answer list_members(Request& request) {
  const std::string_view group = request.text("consumerGroup");
  const ConsumerGroup* consumers = request.node.clients.consumers(group);
  if (consumers == nullptr) {
    throw model::Refusal(model::Code::system_error, fmt::format("no consumer for this group, {}", group));
  }
  JsonArray ids;
  for (const auto& [id, client] : consumers->members) {
    ids.emplace_back(id);
  }
  return request.success(JsonObject{{"consumerIdList", std::move(ids)}});
}

}  // namespace

void require_filter_type(model::Broker& broker, std::string_view type) {
  if (!type.empty() && type != "TAG" && !broker.may_use(&model::BrokerSettings::sql_filters, "an SQL92 filter")) {
    throw model::Refusal(model::Code::system_error,
                         fmt::format("The broker does not support consumer to filter message by {}", type));
  }
}

const model::GroupConfig* admit_consumer_group(model::Broker& broker, std::string_view group) {
  const model::GroupConfig* config = broker.find_or_create_group(group);
  if (config != nullptr) {
    broker.ensure_topic(model::retry_topic(group), config->retry_queues);
  }
  return config;
}

Handlers heartbeat_handlers() {
  return {
      {wire::code_of("HEART_BEAT"), heartbeat},
      {wire::code_of("UNREGISTER_CLIENT"), unregister_client},
      {wire::code_of("GET_CONSUMER_LIST_BY_GROUP"), list_members},
      {wire::code_of("CHECK_CLIENT_CONFIG"), check_filter},
  };
}

}  // namespace rmqconform::broker
