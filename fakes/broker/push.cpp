#include "fakes/broker/push.hpp"

#include "fakes/broker/calls.hpp"
#include "fakes/model/sending.hpp"

namespace rmqconform::broker {
namespace {

// The command's topic, or else the first that the group has subscribed to itself.
std::string topic_to_push(const ConsumerGroup& consumers, const Json& arguments) {
  for (const auto& [topic, subscription] : consumers.subscriptions) {
    if (!topic.starts_with(model::retry_prefix)) {
      return text(arguments, "topic", topic);
    }
  }
  return text(arguments, "topic");
}

wire::Frame reset_to_stored_offsets(const model::Broker& broker, const std::string& group, const std::string& topic) {
  std::map<int32_t, int64_t> offsets;
  for (const auto& [queue_id, queue] : broker.store.queues(topic)) {
    if (const auto offset = queue.committed(group)) {
      offsets[queue_id] = *offset;
    }
  }
  return reset_request(broker, group, topic, offsets, 0).set("isForce", "true");
}

std::optional<wire::Frame> request_to_push(Node& node, const std::string& group, const Json& arguments) {
  const std::string operation = text(arguments, "op");
  const std::string topic = topic_to_push(*node.clients.consumers(group), arguments);
  if (operation == "consumer_status") {
    return status_request(group, topic);
  }
  if (operation == "reset_offset") {
    return reset_to_stored_offsets(node.state, group, topic);
  }
  if (operation == "running_info") {
    return wire::Frame{.code = wire::code_of("GET_CONSUMER_RUNNING_INFO")}
        .set("consumerGroup", group)
        .set("jstackEnable", "false");
  }
  if (operation == "verify_message") {
    const Message message =
        model::message_to_verify(node.state, topic, text(arguments, "body"), text(arguments, "tag"));
    return consume_request(node.state, message).set("consumerGroup", group);
  }
  return std::nullopt;
}

int64_t push_to_group(Node& node, const std::string& group, const Json& arguments) {
  if (text(arguments, "op") == "members_changed") {
    return node.clients.tell_members_changed(group);
  }
  const std::vector<Client> members = node.clients.connected_members(group);
  auto request = members.empty() ? std::nullopt : request_to_push(node, group, arguments);
  if (!request) {
    return 0;
  }
  for (const Client& member : members) {
    if (request->find("consumerGroup") != nullptr) {
      request->set("clientId", member.id);
    }
    notify(node.state.model, *member.peer, *request);
  }
  return std::ssize(members);
}

}  // namespace

int64_t push(Node& node, const Json& arguments) {
  if (text(arguments, "op") == "check_transaction") {
    return node.is_slave() ? 0 : node.state.transactions.check_now(text(arguments, "group"));
  }
  std::vector<std::string> groups;
  for (const auto& [group, consumers] : node.clients.consumer_groups()) {
    if (text(arguments, "group", group) == group) {
      groups.push_back(group);
    }
  }
  int64_t sent = 0;
  for (const std::string& group : groups) {
    sent += push_to_group(node, group, arguments);
  }
  return sent;
}

}  // namespace rmqconform::broker
