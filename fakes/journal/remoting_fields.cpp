#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "fakes/journal/field_writers.hpp"
#include "fakes/wire/heartbeat.hpp"
#include "fakes/wire/loose_json.hpp"
#include "fakes/wire/message_requests.hpp"
#include "fakes/wire/repeats.hpp"

namespace rmqconform::field_writers {
namespace {

using wire::Frame;

Json body_of(const Frame& frame) {
  return frame.body.empty() ? Json() : wire::parse_loose_json(frame.body.view());
}

// Nodes are named like "nameserver", "proxy-2", "broker-a" and, for a slave, "broker-a-s1".
std::string_view broker_of(std::string_view node, const Frame& request) {
  const auto without_number = [&](std::string_view mark) {
    const size_t start = node.rfind(mark);
    return start != std::string_view::npos && to_integer(node.substr(start + mark.size())) ? node.substr(0, start)
                                                                                           : node;
  };
  if (without_number("-") == "nameserver") {
    return {};
  }
  // Behind a proxy's remoting port, all brokers have one address.
  const std::string_view named = wire::broker_named_by(request);
  if (without_number("-") == "proxy" || node == named) {
    return named;
  }
  return without_number("-s");
}

// The fields that many requests have, under each name that they go by.
void remoting_subject(JsonObject& fields, const Frame& request) {
  for (const auto& [key, value] : request.fields) {
    const std::string_view name = key;
    if (name == "topic" || name == "originTopic" || name == "b") {
      put_text(fields, "topic", value);
    } else if (name == "consumerGroup" || name == "producerGroup" || name == "group" || name == "a") {
      put_text(fields, "group", value);
    } else if (name == "queueId" || name == "e") {
      put_number(fields, "queue", value);
    } else if (name == "clientID" || name == "clientId") {
      put_text(fields, "client_id", value);
    } else if (name == "ns") {
      put_text(fields, "namespace", value);
    } else if (name == "AccessKey") {
      put_text(fields, "access_key", value);
    }
  }
}

Json subject_from_body(JsonObject& fields, const Frame& request) {
  Json body = body_of(request);
  put_text(fields, "topic", text(body, "topic"));
  put_text(fields, "group", text(body, "consumerGroup", text(body, "group", text(body, "groupName"))));
  put_text(fields, "client_id", text(body, "clientId"));
  return body;
}

void remoting_body_subject(JsonObject& fields, const Frame& request) {
  subject_from_body(fields, request);
}

JsonObject remoting_queue(const Json& queue) {
  return {{"topic", text(queue, "topic")},
          {"broker", text(queue, "brokerName")},
          {"queue", wire::loose_integer(queue, "queueId")}};
}

JsonArray remoting_queues(const JsonArray& queues) {
  JsonArray described;
  for (const Json& queue : queues) {
    described.push_back(remoting_queue(queue));
  }
  return described;
}

void remoting_route(JsonObject& fields, const Frame& /*request*/, const Frame& reply) {
  constexpr size_t most_queues = 65536;
  constexpr int64_t read_bit = 4;
  constexpr int64_t write_bit = 2;
  const Json route = body_of(reply);
  JsonObject addresses_by_broker;
  for (const Json& broker : items(route, "brokerDatas")) {
    addresses_by_broker[text(broker, "brokerName")] = members(broker, "brokerAddrs");
  }
  JsonArray queues;
  for (const Json& data : items(route, "queueDatas")) {
    const std::string broker = text(data, "brokerName");
    const Json& addresses = addresses_by_broker[broker];
    const bool any_address = addresses.is_object() && !addresses.get_object().empty();
    const std::string address =
        text(addresses, "0", any_address ? as_text(addresses.get_object().begin()->value()) : "");
    const int64_t reading = integer(data, "readQueueNums");
    const int64_t writing = integer(data, "writeQueueNums");
    for (int64_t id = 0; id < std::max(reading, writing); ++id) {
      if (queues.size() == most_queues) {
        throw DecodeError("a route has more than 65536 queues");
      }
      wire::limit_repeats(broker.size() + address.size(), queues.size());
      JsonObject queue = {{"broker", broker},
                          {"queue", id},
                          {"readable", id < reading && (integer(data, "perm") & read_bit) != 0},
                          {"writable", id < writing && (integer(data, "perm") & write_bit) != 0},
                          {"master", has(addresses, "0")}};
      put_text(queue, "address", address);
      queues.push_back(std::move(queue));
    }
  }
  put_filled(fields, "queues", std::move(queues));
}

void remoting_heartbeat(JsonObject& fields, const Frame& request) {
  const Json beat = body_of(request);
  put_text(fields, "client_id", text(beat, "clientID"));
  JsonArray producers;
  for (const Json& producer : items(beat, "producerDataSet")) {
    producers.emplace_back(text(producer, "groupName"));
  }
  JsonArray consumers;
  for (const Json& written : items(beat, "consumerDataSet")) {
    const wire::ConsumerData data(written);
    JsonObject consumer = {{"group", data.group}, {"broadcast", data.message_model == "BROADCASTING"}};
    put_text(consumer, "consume_type", data.consume_type);
    put_text(consumer, "start_from", data.start_from);
    JsonArray subscriptions;
    for (const auto& entry : data.subscriptions) {
      JsonObject subscription;
      subscription["topic"] = entry.topic;
      put_filter(subscription, entry.expression, entry.type == "SQL92");
      subscriptions.push_back(std::move(subscription));
    }
    put_filled(consumer, "subscriptions", std::move(subscriptions));
    consumers.push_back(std::move(consumer));
  }
  put_filled(fields, "producers", std::move(producers));
  put_filled(fields, "consumers", std::move(consumers));
}

void remoting_send_back(JsonObject& fields, const Frame& request) {
  put_text(fields, "message_id", request.get("originMsgId"));
  put_number(fields, "log_offset", request.get("offset"));
  put_number(fields, "delay_level", request.get("delayLevel"));
  put_number(fields, "max_retries", request.get("maxReconsumeTimes"));
}

void remoting_commit(JsonObject& fields, const Frame& request) {
  put_number(fields, "commit_offset", request.get("commitOffset"));
}

void remoting_timestamp(JsonObject& fields, const Frame& request) {
  put_number(fields, "timestamp_ms", request.get("timestamp"));
}

void remoting_offset(JsonObject& fields, const Frame& /*request*/, const Frame& reply) {
  put_number(fields, "offset", reply.get("offset"));
}

void remoting_members(JsonObject& fields, const Frame& /*request*/, const Frame& reply) {
  put_filled(fields, "members", items(body_of(reply), "consumerIdList"));
}

void remoting_assignment(JsonObject& fields, const Frame& /*request*/, const Frame& reply) {
  const Json body = body_of(reply);
  JsonArray queues;
  for (const Json& assignment : items(body, "messageQueueAssignments")) {
    JsonObject queue = remoting_queue(member(assignment, "messageQueue"));
    put_text(queue, "mode", lower(text(assignment, "mode")));
    queues.push_back(std::move(queue));
  }
  put_filled(fields, "queues", std::move(queues));
}

void remoting_lock(JsonObject& fields, const Frame& request) {
  const Json body = subject_from_body(fields, request);
  put_filled(fields, "queues", remoting_queues(items(body, "mqSet")));
}

void remoting_granted(JsonObject& fields, const Frame& /*request*/, const Frame& reply) {
  put_filled(fields, "granted", remoting_queues(items(body_of(reply), "lockOKMQSet")));
}

void remoting_transaction(JsonObject& fields, const Frame& request) {
  put_text(fields, "message_id", request.get("msgId"));
  put_text(fields, "transaction_id", request.get("transactionId"));
  put_number(fields, "log_offset", request.get("commitLogOffset"));
  put_number(fields, "queue_offset", request.get("tranStateTableOffset"));
}

void remoting_end_transaction(JsonObject& fields, const Frame& request) {
  remoting_transaction(fields, request);
  const int64_t resolution = request.number("commitOrRollback");
  fields["resolution"] = "unknown";
  if (resolution == sys_flag::transaction_commit || resolution == sys_flag::transaction_rollback) {
    fields["resolution"] = resolution == sys_flag::transaction_commit ? "commit" : "rollback";
  }
  fields["from_check"] = request.get("fromTransactionCheck") == "true";
}

void remoting_check_transaction(JsonObject& fields, const Frame& request) {
  remoting_transaction(fields, request);
  remoting_pushed_messages(fields, request);
}

void remoting_recall(JsonObject& fields, const Frame& request) {
  put_text(fields, "recall_handle", request.get("recallHandle"));
}

void remoting_recalled(JsonObject& fields, const Frame& /*request*/, const Frame& reply) {
  put_text(fields, "message_id", reply.get("msgId"));
}

struct RemotingOperation {
  std::string_view op;
  void (*request)(JsonObject&, const Frame&) = nullptr;
  void (*reply)(JsonObject&, const Frame&, const Frame&) = nullptr;
};

constexpr auto remoting_operations = std::to_array<RemotingOperation>({
    {"send", remoting_send, remoting_receipts},
    {"send_reply", remoting_send, remoting_receipts},
    {"receive", remoting_receive, remoting_deliveries},
    {"ack", remoting_ack, remoting_ack_results},
    {"change_invisible", remoting_change_invisible, remoting_new_handle},
    {"route", nullptr, remoting_route},
    {"heartbeat", remoting_heartbeat},
    {"send_back", remoting_send_back},
    {"commit", remoting_commit},
    {"query_offset", nullptr, remoting_offset},
    {"max_offset", nullptr, remoting_offset},
    {"min_offset", nullptr, remoting_offset},
    {"search_offset", remoting_timestamp, remoting_offset},
    {"members", nullptr, remoting_members},
    {"assignment", remoting_body_subject, remoting_assignment},
    {"check_filter", remoting_body_subject},
    {"create_group", remoting_body_subject},
    {"set_request_mode", remoting_body_subject},
    {"lock", remoting_lock, remoting_granted},
    {"unlock", remoting_lock},
    {"end_transaction", remoting_end_transaction},
    {"check_transaction", remoting_check_transaction},
    {"verify_message", remoting_pushed_messages},
    {"recall", remoting_recall, remoting_recalled},
});

JsonObject raw_frame(const Frame& frame, bool holds_message_body) {
  JsonObject raw;
  raw["code"] = frame.code;
  put_text(raw, "remark", frame.remark);
  raw["fields"] = object_of(frame.fields);
  if (!holds_message_body && frame.body.view().starts_with('{')) {
    decode_part(raw, "body", [&] { raw["body"] = body_of(frame); });
  }
  return raw;
}

}  // namespace

void describe_remoting(JsonObject& fields, const Exchange& exchange, Detail detail) {
  constexpr int32_t empty_pop = 210;
  Frame request;
  if (!decode_part(fields, "request", [&] { request = wire::decode_frame(exchange.request); })) {
    return;
  }
  const std::string_view op = wire::operation_of(request.code);
  const auto* found = std::ranges::find(remoting_operations, op, &RemotingOperation::op);
  const RemotingOperation operation = found != remoting_operations.end() ? *found : RemotingOperation{};
  fields["op"] = op;
  fields["code"] = request.code;
  put_text(fields, "name", wire::request_name(request.code));
  fields["language"] = request.language;
  fields["version"] = request.version;
  if (exchange.connection) {
    put_text(fields, "broker", broker_of(exchange.connection->node, request));
  }
  remoting_subject(fields, request);
  if (operation.request != nullptr) {
    decode_part(fields, "request", [&] { operation.request(fields, request); });
  }
  if (detail == Detail::raw) {
    fields["request"] = raw_frame(request, operation.request == remoting_send || op == "push_reply");
  }
  if (exchange.replies.empty()) {
    return;
  }
  decode_part(fields, "reply", [&] {
    const Frame reply = wire::decode_frame(exchange.replies.front());
    put_status(fields, wire::Protocol::remoting, reply.code, reply.remark);
    if (reply.code == empty_pop && op == "receive") {
      fields["status"] = "MESSAGE_NOT_FOUND";
    }
    if (detail == Detail::raw) {
      fields["reply"] = raw_frame(reply, false);
    }
    if (operation.reply != nullptr) {
      operation.reply(fields, request, reply);
    }
  });
}

}  // namespace rmqconform::field_writers
