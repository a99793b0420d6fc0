#include "fakes/gateway/node.hpp"

#include <fmt/core.h>

#include "base/errors.hpp"
#include "fakes/wire/loose_json.hpp"
#include "fakes/wire/message_requests.hpp"

namespace rmqconform::gateway {

using wire::code_of;

constexpr int64_t pull_has_subscription = 4;

void Node::handle(const wire::Frame& request, const broker::Peer& peer, wire::RemotingReply reply) {
  broker::Node* target = nullptr;
  const wire::RemotingReply plain_reply = reply;
  reply = [plain_reply](wire::Frame frame) {
    plain_reply(std::move(frame.set("MSG_REGION", "").set("TRACE_ON", "false")));
  };
  try {
    switch (request.code) {
      case code_of("GET_ROUTEINFO_BY_TOPIC"):
        reply(route(request, peer));
        return;
      case code_of("HEART_BEAT"):
      case code_of("UNREGISTER_CLIENT"):
        reply(tell_every_broker(request, peer));
        return;
      case code_of("CHECK_CLIENT_CONFIG"):
        reply(wire::reply_to(request));
        return;
      case code_of("GET_CONSUMER_LIST_BY_GROUP"):
      case code_of("GET_CONSUMER_CONNECTION_LIST"):
        target = masters_.front();
        break;
      case code_of("PULL_MESSAGE"):
      case code_of("LITE_PULL_MESSAGE"):
        target = &broker_for(request);
        if ((request.number("sysFlag") & pull_has_subscription) == 0 &&
            target->clients.consumers(request.get("consumerGroup")) == nullptr) {
          throw model::Refusal(model::Code::subscription_not_latest, "the consumer's subscription not latest");
        }
        break;
      case code_of("SEND_MESSAGE"):
      case code_of("SEND_MESSAGE_V2"):
      case code_of("SEND_BATCH_MESSAGE"):
        check_message_type(request);
        [[fallthrough]];
      case code_of("CONSUMER_SEND_MSG_BACK"):
      case code_of("END_TRANSACTION"):
      case code_of("RECALL_MESSAGE"):
      case code_of("POP_MESSAGE"):
      case code_of("ACK_MESSAGE"):
      case code_of("CHANGE_MESSAGE_INVISIBLETIME"):
      case code_of("UPDATE_CONSUMER_OFFSET"):
      case code_of("QUERY_CONSUMER_OFFSET"):
      case code_of("GET_MAX_OFFSET"):
      case code_of("GET_MIN_OFFSET"):
      case code_of("SEARCH_OFFSET_BY_TIMESTAMP"):
      case code_of("LOCK_BATCH_MQ"):
      case code_of("UNLOCK_BATCH_MQ"):
        target = &broker_for(request);
        break;
      default:
        plain_reply(wire::reply_to(request, static_cast<int32_t>(model::Code::not_supported),
                                   fmt::format(" request type {} not supported", request.code)));
        return;
    }
  } catch (const model::Refusal& refused) {
    reply(wire::reply_to(request, static_cast<int32_t>(refused.code()), refused.what()));
    return;
  } catch (const DecodeError& error) {
    reply(wire::reply_to(request, static_cast<int32_t>(model::Code::system_error), error.what()));
    return;
  }
  target->handle(request, peer, std::move(reply));
}

void Node::disconnected(const wire::RemotingPeer& peer) {
  for (broker::Node* master : masters_) {
    master->disconnected(peer);
  }
}

wire::Frame Node::route(const wire::Frame& request, const broker::Peer& peer) const {
  wire::Frame answer;
  routes_.handle(request, peer, [&](wire::Frame found) { answer = std::move(found); });
  if (answer.code == 0) {
    Json body = wire::parse_loose_json(answer.body.view());
    for (Json& broker : body.at("brokerDatas").as_array()) {
      for (auto& server : broker.at("brokerAddrs").as_object()) {
        server.value() = address_.to_string();
      }
    }
    answer.body = Bytes(wire::write_loose_json(body, wire::broker_ids_in(answer.body.view())));
  }
  return answer;
}

wire::Frame Node::tell_every_broker(const wire::Frame& request, const broker::Peer& peer) const {
  wire::Frame answer = wire::reply_to(request);
  for (broker::Node* master : masters_) {
    master->handle(request, peer, [&](const wire::Frame& own) { answer = own.code != 0 ? own : answer; });
  }
  return answer;
}

void Node::check_message_type(const wire::Frame& send) const {
  const std::string_view topic = wire::send_field(send, "b", "topic");
  const Properties properties{std::string(wire::send_field(send, "i", "properties"))};
  if (topic.starts_with(model::retry_prefix) || topic.starts_with(model::dead_letter_prefix) ||
      properties.find("TRANSFER_FLAG")) {
    return;
  }
  const model::Route holders = routes_.model.route(topic);
  const model::TopicConfig* config = holders.empty() ? nullptr : holders.front().broker->find_topic(topic);
  MessageType wanted = MessageType::unspecified;
  if (config != nullptr) {
    wanted = config->attributes.contains("message.type") ? config->type() : MessageType::normal;
  }
  const bool takes_any =
      model::takes_every_type(routes_.model.settings, config != nullptr ? *config : model::TopicConfig());
  if (type_of(properties) != wanted && wanted != MessageType::mixed && !takes_any) {
    throw model::Refusal(model::Code::message_illegal,
                         fmt::format("TopicMessageType validate failed, the expected type is {}, but actual type is {}",
                                     name_of(wanted), name_of(type_of(properties))));
  }
}

broker::Node& Node::broker_for(const wire::Frame& request) const {
  std::string name(wire::broker_named_by(request));
  if (request.code == code_of("LOCK_BATCH_MQ") || request.code == code_of("UNLOCK_BATCH_MQ")) {
    const Json body = wire::parse_loose_json(request.body.view());
    name =
        items(body, "mqSet").empty() ? masters_.front()->state.name : text(items(body, "mqSet").front(), "brokerName");
  }
  if (name.empty()) {
    throw model::Refusal(model::Code::version_not_supported, "Request doesn't have field bname");
  }
  for (broker::Node* master : masters_) {
    if (master->state.name == name) {
      return *master;
    }
  }
  throw model::Refusal(model::Code::system_error, "cannot find broker " + name);
}

}  // namespace rmqconform::gateway
