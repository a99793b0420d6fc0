#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "fakes/journal/grpc_field_writers.hpp"
#include "fakes/wire/status.hpp"

namespace rmqconform::field_writers {
namespace {

std::string grpc_status_of(const v2::Status& status) {
  return wire::status_name(wire::Protocol::grpc, status.code());
}

template <class Proto>
void put_reply_status(JsonObject& fields, const Proto& reply) {
  if (reply.has_status()) {
    put_status(fields, wire::Protocol::grpc, reply.status().code(), reply.status().message());
  }
}

// The fields that go by one name in every message that has them.
template <class Proto>
void put_common(JsonObject& fields, const Proto& proto) {
  if constexpr (requires { proto.topic(); }) {
    put_resource(fields, "topic", proto.topic());
  }
  if constexpr (requires { proto.group(); }) {
    put_resource(fields, "group", proto.group());
  }
  if constexpr (requires { proto.message_queue(); }) {
    put_queue(fields, proto.message_queue());
  }
  if constexpr (requires { proto.message_id(); }) {
    put_text(fields, "message_id", proto.message_id());
  }
  if constexpr (requires { proto.receipt_handle(); }) {
    put_handle(fields, proto.receipt_handle());
  }
  if constexpr (requires { proto.lite_topic(); }) {
    put_text(fields, "lite_topic", proto.lite_topic());
  }
  if constexpr (requires { proto.transaction_id(); }) {
    put_text(fields, "transaction_id", proto.transaction_id());
  }
  if constexpr (requires { proto.recall_handle(); }) {
    put_text(fields, "recall_handle", proto.recall_handle());
  }
  if constexpr (requires { proto.invisible_duration(); }) {
    if (proto.has_invisible_duration()) {
      fields["invisible_ms"] = milliseconds_of(proto.invisible_duration());
    }
  }
  if constexpr (requires { proto.batch_size(); }) {
    fields["max"] = proto.batch_size();
    if (proto.has_filter_expression()) {
      put_filter(fields, proto.filter_expression());
    }
    if (proto.has_long_polling_timeout()) {
      fields["poll_ms"] = milliseconds_of(proto.long_polling_timeout());
    }
  }
}

// Most messages have nothing but the common fields.
void put_own(JsonObject& /*fields*/, const google::protobuf::Message& /*proto*/) {}

void put_own(JsonObject& fields, const v2::QueryRouteResponse& reply) {
  JsonArray queues;
  for (const auto& queue : reply.message_queues()) {
    queues.push_back(routed_queue(queue));
  }
  put_filled(fields, "queues", std::move(queues));
}

void put_own(JsonObject& fields, const v2::QueryAssignmentResponse& reply) {
  JsonArray queues;
  for (const auto& assignment : reply.assignments()) {
    queues.push_back(routed_queue(assignment.message_queue()));
  }
  put_filled(fields, "queues", std::move(queues));
}

void put_own(JsonObject& fields, const v2::HeartbeatRequest& request) {
  put_kind(fields, request.client_type());
}

void put_own(JsonObject& fields, const v2::SendMessageRequest& request) {
  JsonArray messages(fields.storage());
  for (const auto& message : request.messages()) {
    messages.push_back(sent_message(message, fields.storage()));
  }
  if (!messages.empty()) {
    put_resource(fields, "topic", request.messages(0).topic());
    fields["queue"] = request.messages(0).system_properties().queue_id();
  }
  fields["batch"] = messages.size() > 1;
  put_sent(fields, std::move(messages));
}

void put_own(JsonObject& fields, const v2::SendMessageResponse& reply) {
  JsonArray receipts(fields.storage());
  for (const auto& entry : reply.entries()) {
    JsonObject& receipt = receipts.emplace_back(JsonObject()).get_object();
    receipt["status"] = grpc_status_of(entry.status());
    put_common(receipt, entry);
    if (entry.status().code() == v2::OK) {
      receipt["queue_offset"] = entry.offset();
    }
  }
  put_filled(fields, "receipts", std::move(receipts));
}

void put_own(JsonObject& fields, const v2::ReceiveMessageRequest& request) {
  fields["mode"] = "pop";
  fields["auto_renew"] = request.auto_renew();
  put_text(fields, "attempt_id", request.attempt_id());
}

void put_own(JsonObject& fields, const v2::PullMessageRequest& request) {
  fields["mode"] = "pull";
  fields["offset"] = request.offset();
}

template <class Reply>
void put_delivery(JsonObject& fields, const Reply& reply) {
  if (reply.has_message()) {
    fields.emplace("messages", JsonArray())
        .first->value()
        .get_array()
        .push_back(delivered_message(reply.message(), fields.storage()));
  }
}

void put_own(JsonObject& fields, const v2::ReceiveMessageResponse& reply) {
  put_delivery(fields, reply);
}

void put_own(JsonObject& fields, const v2::PullMessageResponse& reply) {
  put_delivery(fields, reply);
  if (reply.has_next_offset()) {
    fields["next_offset"] = reply.next_offset();
  }
}

void put_own(JsonObject& fields, const v2::AckMessageRequest& request) {
  JsonArray entries(fields.storage());
  for (const auto& entry : request.entries()) {
    put_common(entries.emplace_back(JsonObject()).get_object(), entry);
  }
  put_entries(fields, std::move(entries));
}

// Results come in the request's order. A refusal of the whole request has none, and stands for every entry.
void put_own(JsonObject& fields, const v2::AckMessageResponse& reply) {
  if (Json* entries = fields.if_contains("entries")) {
    int index = 0;
    for (Json& entry : entries->get_array()) {
      if (index < reply.entries_size() || (reply.entries().empty() && reply.has_status())) {
        entry.get_object()["status"] =
            grpc_status_of(reply.entries().empty() ? reply.status() : reply.entries(index++).status());
      }
    }
  }
}

void put_own(JsonObject& fields, const v2::ChangeInvisibleDurationRequest& request) {
  fields["suspend"] = request.suspend();
}

void put_own(JsonObject& fields, const v2::ChangeInvisibleDurationResponse& reply) {
  put_text(fields, "new_receipt_handle", reply.receipt_handle());
}

void put_own(JsonObject& fields, const v2::ForwardMessageToDeadLetterQueueRequest& request) {
  fields["attempt"] = request.delivery_attempt();
}

void put_own(JsonObject& fields, const v2::UpdateOffsetRequest& request) {
  fields["commit_offset"] = request.offset();
}

void put_own(JsonObject& fields, const v2::GetOffsetResponse& reply) {
  if (reply.status().code() == v2::OK) {
    fields["offset"] = reply.offset();
  }
}

void put_own(JsonObject& fields, const v2::QueryOffsetRequest& request) {
  if (request.query_offset_policy() == v2::TIMESTAMP) {
    fields["timestamp_ms"] = milliseconds_of(request.timestamp());
  } else {
    fields["op"] = request.query_offset_policy() == v2::BEGINNING ? "min_offset" : "max_offset";
  }
}

void put_own(JsonObject& fields, const v2::QueryOffsetResponse& reply) {
  if (reply.status().code() == v2::OK) {
    fields["offset"] = reply.offset();
  }
}

void put_own(JsonObject& fields, const v2::EndTransactionRequest& request) {
  const bool resolved = request.resolution() == v2::COMMIT || request.resolution() == v2::ROLLBACK;
  fields["resolution"] = resolved ? lower(v2::TransactionResolution_Name(request.resolution())) : "unknown";
  fields["from_check"] = request.source() == v2::SOURCE_SERVER_CHECK;
}

void put_own(JsonObject& fields, const v2::RecallMessageResponse& reply) {
  put_text(fields, "message_id", reply.message_id());
}

void put_own(JsonObject& fields, const v2::SyncLiteSubscriptionRequest& request) {
  put_text(fields, "action", v2::LiteSubscriptionAction_Name(request.action()));
  put_filled(fields, "lite_topics", JsonArray(request.lite_topic_set().begin(), request.lite_topic_set().end()));
  const v2::OffsetOption& option = request.offset_option();
  JsonObject offset;
  if (option.has_policy()) {
    offset["policy"] = lower(v2::OffsetOption::Policy_Name(option.policy()));
  } else if (option.has_offset()) {
    offset["offset"] = option.offset();
  } else if (option.has_tail_n()) {
    offset["tail"] = option.tail_n();
  } else if (option.has_timestamp()) {
    offset["timestamp_ms"] = option.timestamp();
  }
  put_filled(fields, "offset_option", std::move(offset));
}

template <class Proto>
Proto parse_proto(const Bytes& bytes) {
  Proto proto;
  if (!proto.ParseFromArray(bytes.view().data(), static_cast<int>(bytes.size()))) {
    throw DecodeError("not a valid " + Proto::descriptor()->name());
  }
  return proto;
}

template <class Request>
void grpc_request(JsonObject& fields, const Bytes& bytes) {
  const auto request = parse_proto<Request>(bytes);
  if constexpr (std::is_same_v<Request, v2::TelemetryCommand>) {
    put_command(fields, request);
    put_reply_status(fields, request);
  } else {
    put_common(fields, request);
    put_own(fields, request);
  }
}

template <class Reply>
void grpc_reply(JsonObject& fields, const Bytes& bytes) {
  const auto reply = parse_proto<Reply>(bytes);
  put_reply_status(fields, reply);
  put_own(fields, reply);
}

struct GrpcMethod {
  std::string_view name;
  void (*request)(JsonObject&, const Bytes&);
  void (*reply)(JsonObject&, const Bytes&);
};

template <class Request, class Reply>
constexpr GrpcMethod method(std::string_view name) {
  return {name, grpc_request<Request>, grpc_reply<Reply>};
}

constexpr std::array grpc_methods = {
    method<v2::SendMessageRequest, v2::SendMessageResponse>("SendMessage"),
    method<v2::ReceiveMessageRequest, v2::ReceiveMessageResponse>("ReceiveMessage"),
    method<v2::AckMessageRequest, v2::AckMessageResponse>("AckMessage"),
    method<v2::QueryRouteRequest, v2::QueryRouteResponse>("QueryRoute"),
    method<v2::HeartbeatRequest, v2::HeartbeatResponse>("Heartbeat"),
    method<v2::QueryAssignmentRequest, v2::QueryAssignmentResponse>("QueryAssignment"),
    method<v2::ChangeInvisibleDurationRequest, v2::ChangeInvisibleDurationResponse>("ChangeInvisibleDuration"),
    method<v2::ForwardMessageToDeadLetterQueueRequest, v2::ForwardMessageToDeadLetterQueueResponse>(
        "ForwardMessageToDeadLetterQueue"),
    method<v2::PullMessageRequest, v2::PullMessageResponse>("PullMessage"),
    method<v2::UpdateOffsetRequest, v2::UpdateOffsetResponse>("UpdateOffset"),
    method<v2::GetOffsetRequest, v2::GetOffsetResponse>("GetOffset"),
    method<v2::QueryOffsetRequest, v2::QueryOffsetResponse>("QueryOffset"),
    method<v2::EndTransactionRequest, v2::EndTransactionResponse>("EndTransaction"),
    method<v2::TelemetryCommand, v2::TelemetryCommand>("Telemetry"),
    method<v2::NotifyClientTerminationRequest, v2::NotifyClientTerminationResponse>("NotifyClientTermination"),
    method<v2::RecallMessageRequest, v2::RecallMessageResponse>("RecallMessage"),
    method<v2::SyncLiteSubscriptionRequest, v2::SyncLiteSubscriptionResponse>("SyncLiteSubscription"),
};

void put_metadata(JsonObject& fields, const wire::Metadata& metadata) {
  put_text(fields, "client_id", wire::metadata_value(metadata, "x-mq-client-id"));
  put_text(fields, "language", wire::metadata_value(metadata, "x-mq-language"));
  put_text(fields, "version", wire::metadata_value(metadata, "x-mq-client-version"));
  put_text(fields, "namespace", wire::metadata_value(metadata, "x-mq-namespace"));
  if (const auto timeout = wire::grpc_timeout_ms(wire::metadata_value(metadata, "grpc-timeout"))) {
    fields["timeout_ms"] = *timeout;
  }
  constexpr std::string_view label = "Credential=";
  const std::string_view authorization = wire::metadata_value(metadata, "authorization");
  if (const size_t start = authorization.find(label); start != std::string_view::npos) {
    const std::string_view credential = authorization.substr(start + label.size());
    put_text(fields, "access_key", credential.substr(0, credential.find_first_of(",/")));
  }
}

void erase_bodies(Json& value) {
  if (auto* object = value.if_object()) {
    object->erase("body");
    for (auto& item : *object) {
      if (item.key() != "user_properties") {
        erase_bodies(item.value());
      }
    }
  } else if (auto* list = value.if_array()) {
    std::ranges::for_each(*list, erase_bodies);
  }
}

void put_raw_messages(JsonObject& fields, const Exchange& exchange) {
  const auto raw = [&](wire::Direction direction, const Bytes& bytes) {
    Json value = wire::grpc_to_json(exchange.method, direction, bytes.view());
    erase_bodies(value);
    return value;
  };
  decode_part(fields, "request", [&] { fields["request"] = raw(wire::Direction::request, exchange.request); });
  JsonArray replies;
  for (const Bytes& reply : exchange.replies) {
    decode_part(fields, "reply", [&] { replies.push_back(raw(wire::Direction::reply, reply)); });
  }
  if (!replies.empty()) {
    const bool stream = wire::operation_of(exchange.method) == "receive";
    fields["reply"] = stream ? Json(std::move(replies)) : std::move(replies.front());
  }
}

}  // namespace

void describe_grpc(JsonObject& fields, const Exchange& exchange, Detail detail) {
  if (!exchange.later_command && !exchange.from_server) {
    put_text(fields, "method", exchange.method);
  }
  if (exchange.metadata) {
    put_metadata(fields, *exchange.metadata);
    if (detail == Detail::raw) {
      fields["metadata"] = object_of(*exchange.metadata);
    }
  }
  if (const auto* known = std::ranges::find(grpc_methods, exchange.method, &GrpcMethod::name);
      known != grpc_methods.end()) {
    if (!exchange.request_cut) {
      decode_part(fields, "request", [&] { known->request(fields, exchange.request); });
    }
    for (const Bytes& reply : exchange.replies) {
      decode_part(fields, "reply", [&] { known->reply(fields, reply); });
    }
    if (detail == Detail::raw) {
      put_raw_messages(fields, exchange);
    }
  }
  if (exchange.grpc_status != 0) {
    for (const std::string_view key : {"status", "status_code", "remark"}) {
      fields.erase(key);
    }
    fields["grpc_status"] = wire::grpc_status_name(exchange.grpc_status);
  }
}

}  // namespace rmqconform::field_writers
