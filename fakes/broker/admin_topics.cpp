// Creating, changing (17, 18), deleting (215) and listing (21, 305, 351) topics.
// Differences: a topic has at most model::max_queues queues; the list comes whole, never in pages; and data versions do
// not count changes.
#include <fmt/core.h>

#include <algorithm>

#include "fakes/broker/attributes.hpp"
#include "fakes/broker/handlers.hpp"

namespace rmqconform::broker {
namespace {

JsonObject topic_as_json(const model::TopicConfig& topic) {
  return {{"attributes", to_json(topic.attributes)},
          {"order", topic.ordered},
          {"perm", topic.permission},
          {"readQueueNums", topic.read_queues},
          {"topicFilterType", topic.multi_tag ? "MULTI_TAG" : "SINGLE_TAG"},
          {"topicName", topic.name},
          {"topicSysFlag", topic.sys_flag},
          {"writeQueueNums", topic.write_queues}};
}

void refuse_system_topic(const model::Broker& broker, std::string_view topic) {
  if (broker.is_system_topic(topic)) {
    throw model::Refusal(model::Code::invalid_parameter,
                         fmt::format("The topic[{}] is conflict with system topic.", topic));
  }
}

// `wanted` is in the form of topic_as_json(), but its attributes are changes.
model::TopicConfig checked_topic(const model::Broker& broker, const Json& wanted) {
  model::TopicConfig topic{.name = text(wanted, "topicName")};
  model::check_topic_name(topic.name);
  refuse_system_topic(broker, topic.name);
  if (text(member(wanted, "attributes"), "+message.type") == "MIXED" && !broker.settings.mixed_topics) {
    throw model::Refusal(model::Code::invalid_parameter, "MIXED message type is not supported.");
  }
  const auto queues = [&](std::string_view key) {
    const int64_t count = integer(wanted, key, 16);
    if (count < 0 || count > model::max_queues) {
      throw model::Refusal(model::Code::invalid_parameter,
                           fmt::format("{} is not from 0 to {}", key, model::max_queues));
    }
    return static_cast<int32_t>(count);
  };
  topic.read_queues = queues("readQueueNums");
  topic.write_queues = queues("writeQueueNums");
  topic.permission = static_cast<int32_t>(integer(wanted, "perm", topic.permission));
  topic.sys_flag = static_cast<int32_t>(integer(wanted, "topicSysFlag"));
  topic.ordered = flag(wanted, "order");
  topic.multi_tag = text(wanted, "topicFilterType") == "MULTI_TAG";
  const model::TopicConfig* current = broker.find_topic(topic.name);
  topic.attributes = change_attributes(AttributeOwner::topic, current != nullptr ? &current->attributes : nullptr,
                                       members(wanted, "attributes"));
  return topic;
}

Answer register_topics(Request& request, const JsonArray& wanted) {
  std::vector<model::TopicConfig> topics;
  for (const Json& item : wanted) {
    topics.push_back(checked_topic(request.broker, item));
  }
  for (model::TopicConfig& topic : topics) {
    request.broker.model.thaw_route(topic.name);
    request.broker.set_topic(std::move(topic));
  }
  return wire::reply_to(request.frame, 0, unset_remark);
}

Answer update_topic(Request& request) {
  JsonArray wanted;
  wanted.push_back(
      JsonObject{{"topicName", request.text("topic")},
                 {"readQueueNums", request.number("readQueueNums")},
                 {"writeQueueNums", request.number("writeQueueNums")},
                 {"perm", request.number("perm")},
                 {"topicSysFlag", request.frame.number("topicSysFlag")},
                 {"order", request.dialect().has_attributes && request.flag("order")},
                 {"topicFilterType", request.frame.get("topicFilterType")},
                 {"attributes",
                  parse_attribute_changes(request.dialect().has_attributes ? request.frame.get("attributes") : "")}});
  return register_topics(request, wanted);
}

Answer update_topics(Request& request) {
  return register_topics(request, items(request.body(), "topicConfigList"));
}

Answer delete_topic(Request& request) {
  const std::string_view topic = request.frame.get("topic");
  if (topic.empty()) {
    throw model::Refusal(model::Code::invalid_parameter, "The specified topic is blank.");
  }
  refuse_system_topic(request.broker, topic);
  request.broker.delete_topic(topic);
  return request.success();
}

Answer topic_config(Request& request) {
  const std::string_view name = request.text("topic");
  const model::TopicConfig* topic = request.broker.find_topic(name);
  if (topic == nullptr) {
    throw model::Refusal(model::Code::topic_not_exist, fmt::format("No topic in this broker. topic: {}", name));
  }
  return request.success(topic_as_json(*topic));
}

Answer all_topic_configs(Request& request) {
  JsonObject table;
  for (const auto& [name, topic] : request.broker.topics()) {
    table[name] = request.in_dialect(topic_as_json(topic), {"attributes"});
  }
  const auto count = std::ssize(table);
  wire::Frame answer = request.success(
      request.in_dialect({{"dataVersion", data_version(request, request.node.started_ms)},
                          {"mappingDataVersion", data_version(request, request.node.started_ms)},
                          {"topicConfigTable", std::move(table)},
                          {"topicQueueMappingDetailMap", JsonObject()},
                          {"topicQueueMappingInfoMap", JsonObject()}},
                         {"mappingDataVersion", "topicQueueMappingDetailMap", "topicQueueMappingInfoMap"}));
  return request.dialect().has_fields_of_5 ? answer.set("totalTopicNum", count) : answer;
}

Answer system_topics(Request& request) {
  const auto& names = request.broker.system_topics();
  return request.success(JsonObject{{"topicList", JsonArray(names.begin(), names.end())}});
}

}  // namespace

Handlers admin_topics_handlers() {
  return {
      {wire::code_of("UPDATE_AND_CREATE_TOPIC"), update_topic},
      {wire::code_of("UPDATE_AND_CREATE_TOPIC_LIST"), update_topics},
      {wire::code_of("GET_ALL_TOPIC_CONFIG"), all_topic_configs},
      {wire::code_of("DELETE_TOPIC_IN_BROKER"), delete_topic},
      {wire::code_of("GET_SYSTEM_TOPIC_LIST_FROM_BROKER"), system_topics},
      {wire::code_of("GET_TOPIC_CONFIG"), topic_config},
  };
}

}  // namespace rmqconform::broker
