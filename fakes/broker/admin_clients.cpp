// Who is connected (203, 204, 328, 345), and questions that the broker passes on to a consumer (223, 307, 309).
// Differences: gRPC clients are not listed, since the proxy does not connect to the broker.
#include <fmt/core.h>

#include "base/errors.hpp"
#include "fakes/broker/calls.hpp"
#include "fakes/broker/handlers.hpp"
#include "fakes/wire/loose_json.hpp"
#include "fakes/wire/stored_message.hpp"

namespace rmqconform::broker {
namespace {

std::string address_of(const Client& client) {
  return client.peer ? client.peer->address().to_string() : "";
}

JsonArray connections_as_json(const model::SortedByName<Client>& clients) {
  JsonArray connections;
  for (const auto& [id, client] : clients) {
    connections.push_back(JsonObject{{"clientAddr", address_of(client)},
                                     {"clientId", id},
                                     {"language", client.language},
                                     {"version", client.version}});
  }
  return connections;
}

// The consumer's reply becomes ours.
Answer pass_on(Request& request, wire::Frame question) {
  const std::string_view group = request.text("consumerGroup");
  const std::string_view client_id = request.text("clientId");
  const ConsumerGroup* consumers = request.node.clients.consumers(group);
  const Client* client = consumers != nullptr ? model::find_named(consumers->members, client_id) : nullptr;
  if (client == nullptr || !client->peer) {
    throw model::Refusal(model::Code::system_error, fmt::format("The Consumer <{}> <{}> not online", group, client_id));
  }
  const Peer peer = client->peer;
  const wire::Frame timed_out =
      request.refusal({model::Code::consumer_timeout, fmt::format("consumer <{}> <{}> Timeout", group, client_id)});
  call(request.broker.model, *peer, std::move(question),
       [timed_out, reply = std::move(request.reply)](const wire::Frame* outcome) {
         wire::Frame answer = outcome != nullptr ? *outcome : timed_out;
         answer.opaque = timed_out.opaque;
         answer.codec = timed_out.codec;
         reply(std::move(answer));
       });
  return std::nullopt;
}

Json reported_offsets(const wire::Frame* outcome) {
  try {
    return outcome != nullptr && outcome->code == 0
               ? member(wire::parse_loose_json(outcome->body.view()), "messageQueueTable")
               : Json();
  } catch (const DecodeError&) {
    return {};  // As for a consumer that does not answer.
  }
}

Answer consumer_connections(Request& request) {
  const std::string_view group = request.text("consumerGroup");
  const ConsumerGroup* consumers = request.node.clients.consumers(group);
  if (consumers == nullptr) {
    throw model::Refusal(model::Code::consumer_not_online, fmt::format("the consumer group[{}] not online", group));
  }
  JsonObject subscriptions;
  for (const auto& [topic, subscription] : consumers->subscriptions) {
    subscriptions[topic] = subscription_as_json(topic, subscription);
  }
  return request.success(JsonObject{{"connectionSet", connections_as_json(consumers->members)},
                                    {"consumeFromWhere", consumers->start_from},
                                    {"consumeType", consumers->consume_type},
                                    {"messageModel", consumers->message_model},
                                    {"subscriptionTable", std::move(subscriptions)}});
}

Answer producer_connections(Request& request) {
  const std::string_view group = request.text("producerGroup");
  const auto* producers = model::find_named(request.node.clients.producer_groups(), group);
  if (producers == nullptr) {
    throw model::Refusal(model::Code::system_error, fmt::format("the producer group[{}] not exist", group));
  }
  return request.success(JsonObject{{"connectionSet", connections_as_json(*producers)}});
}

Answer all_producers(Request& request) {
  JsonObject groups;
  for (const auto& [group, producers] : request.node.clients.producer_groups()) {
    JsonArray& listed = groups[group].emplace_array();
    for (const auto& [id, client] : producers) {
      listed.push_back(JsonObject{{"clientId", id},
                                  {"language", client.language},
                                  {"lastUpdateTimestamp", client.heard_ms},
                                  {"remoteIP", "/" + address_of(client)},
                                  {"version", client.version}});
    }
  }
  return request.success(JsonObject{{"data", std::move(groups)}});
}

Answer group_subscription(Request& request) {
  const std::string_view group = request.text("group");
  const std::string_view topic = request.text("topic");
  JsonObject body{{"group", group}, {"topic", topic}};
  if (const Subscription* subscription = request.node.clients.subscription(group, topic)) {
    body["subscriptionData"] = subscription_as_json(topic, *subscription);
  }
  return request.success(body);
}

Answer ask_running_info(Request& request) {
  return pass_on(request, {.code = wire::code_of("GET_CONSUMER_RUNNING_INFO"), .fields = request.frame.fields});
}

Answer ask_to_consume(Request& request) {
  const auto id = wire::decode_offset_id(request.text("msgId"));
  wire::Frame question = consume_request(request.broker, *message_at(request, id ? id->log_offset : -1));
  for (const auto& [key, value] : request.frame.fields) {
    question.set(key, key == "brokerName" ? request.broker.name : value);
  }
  return pass_on(request, std::move(question));
}

Answer ask_consumer_status(Request& request) {
  const std::string_view group = request.text("group");
  const wire::Frame question = status_request(group, request.text("topic"));
  std::vector<Client> asked = request.node.clients.connected_members(group);
  if (asked.empty()) {
    throw model::Refusal(model::Code::system_error,
                         fmt::format("No Any Consumer online in the consumer group: [{}]", group));
  }
  const std::string_view only = request.frame.get("clientAddr");
  std::erase_if(asked, [&](const Client& client) { return !only.empty() && client.id != only; });

  struct Survey {
    wire::Frame answer;
    wire::RemotingReply reply;
    size_t awaited;
    JsonObject by_client;

    void count_one() {
      if (--awaited == 0) {
        answer.body = Bytes(
            wire::write_loose_json(JsonObject{{"consumerTable", by_client}, {"messageQueueTable", JsonObject()}}));
        reply(answer);
      }
    }
  };
  const auto survey = std::make_shared<Survey>(
      Survey{wire::reply_to(request.frame, 0, unset_remark), std::move(request.reply), asked.size() + 1});
  for (const Client& client : asked) {
    call(request.broker.model, *client.peer, question, [survey, id = client.id](const wire::Frame* outcome) {
      if (Json offsets = reported_offsets(outcome); !offsets.is_null()) {
        survey->by_client[id] = std::move(offsets);
      }
      survey->count_one();
    });
  }
  survey->count_one();
  return std::nullopt;
}

}  // namespace

JsonObject subscription_as_json(std::string_view topic, const Subscription& subscription) {
  JsonArray tags;
  JsonArray codes;
  for (const std::string& tag : subscription.filter ? subscription.filter->tag_names() : std::vector<std::string>()) {
    tags.emplace_back(tag);
    codes.emplace_back(model::java_hash(tag));
  }
  return {{"classFilterMode", false},
          {"codeSet", std::move(codes)},
          {"expressionType", subscription.type},
          {"subString", subscription.expression},
          {"subVersion", subscription.version},
          {"tagsSet", std::move(tags)},
          {"topic", topic}};
}

Handlers admin_clients_handlers() {
  return {
      {wire::code_of("GET_CONSUMER_CONNECTION_LIST"), consumer_connections},
      {wire::code_of("GET_PRODUCER_CONNECTION_LIST"), producer_connections},
      {wire::code_of("INVOKE_BROKER_TO_GET_CONSUMER_STATUS"), ask_consumer_status},
      {wire::code_of("GET_CONSUMER_RUNNING_INFO"), ask_running_info},
      {wire::code_of("CONSUME_MESSAGE_DIRECTLY"), ask_to_consume},
      {wire::code_of("GET_ALL_PRODUCER_INFO"), all_producers},
      {wire::code_of("QUERY_SUBSCRIPTION_BY_CONSUMER"), group_subscription},
  };
}

}  // namespace rmqconform::broker
