// Typed messages, since the probe's JSON would cost more than the servers do.
#include <fmt/core.h>

#include "benchmarks/traffic.hpp"
#include "fakes/wire/rocketmq.pb.h"

namespace rmqconform::bench {
namespace {

template <class Proto>
Proto parsed(std::string_view bytes) {
  Proto proto;
  require(proto.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())), "a protobuf message");
  return proto;
}

template <class Reply>
bool is_ok(const probe::GrpcResult& result) {
  return result.messages.size() == 1 && parsed<Reply>(result.messages[0].view()).status().code() == v2::OK;
}

v2::SendMessageRequest request_to_send(const std::string& topic, const std::string& body) {
  static const auto usual = parsed<v2::SendMessageRequest>(
      wire::grpc_from_json("SendMessage", wire::Direction::request, probe::send_message_request("", {""})));
  v2::SendMessageRequest request = usual;
  request.mutable_messages(0)->mutable_topic()->set_name(topic);
  request.mutable_messages(0)->set_body(body);
  return request;
}

std::string with_new_id(v2::SendMessageRequest& request) {
  static uint64_t made = 0;
  request.mutable_messages(0)->mutable_system_properties()->set_message_id(fmt::format("01{:032X}", ++made));
  return request.SerializeAsString();
}

}  // namespace

GrpcTraffic::GrpcTraffic(const std::string& proxy, std::string topic, std::string_view client_type)
    : topic_(std::move(topic)), client_(proxy) {
  constexpr int64_t shortest_poll_seconds = 5;
  receive_request_ = wire::grpc_from_json("ReceiveMessage", wire::Direction::request,
                                          probe::receive_message_request(topic_, topic_, shortest_poll_seconds));
  const int32_t telemetry = client_.open("Telemetry");
  client_.write(telemetry, probe::settings_command(client_type, topic_, topic_));
  require(has(client_.read(telemetry), "settings"), "the proxy's settings");
}

size_t GrpcTraffic::send(size_t count, const std::string& body) {
  v2::SendMessageRequest request = request_to_send(topic_, body);
  size_t accepted = 0;
  for (size_t index = 0; index < count; ++index) {
    accepted += await_send(client_.begin_bytes("SendMessage", with_new_id(request)));
  }
  return accepted;
}

size_t GrpcTraffic::send_to_lite_topics(std::span<const Json> lite_topics, size_t in_flight) {
  v2::SendMessageRequest request = request_to_send(topic_, "one");
  v2::SystemProperties& system = *request.mutable_messages(0)->mutable_system_properties();
  system.set_message_type(v2::LITE);
  std::vector<int32_t> streams;
  size_t accepted = 0;
  for (size_t answered = 0; answered < lite_topics.size(); ++answered) {
    if (streams.size() - answered <= in_flight / 2) {
      while (streams.size() < std::min(lite_topics.size(), answered + in_flight)) {
        system.set_lite_topic(std::string(as_text(lite_topics[streams.size()])));
        streams.push_back(client_.queue_call("SendMessage", with_new_id(request)));
      }
      client_.flush();
    }
    accepted += await_send(streams[answered]);
  }
  return accepted;
}

size_t GrpcTraffic::await_send(int32_t stream) {
  const size_t accepted = is_ok<v2::SendMessageResponse>(client_.finish(stream)) ? 1 : 0;
  unread_ += accepted;
  return accepted;
}

size_t GrpcTraffic::receive_batch() {
  v2::AckMessageRequest ack;
  ack.mutable_group()->set_name(topic_);
  ack.mutable_topic()->set_name(topic_);
  for (const Bytes& bytes : client_.finish(client_.begin_bytes("ReceiveMessage", receive_request_)).messages) {
    if (const auto reply = parsed<v2::ReceiveMessageResponse>(bytes.view()); reply.has_message()) {
      const v2::SystemProperties& system = reply.message().system_properties();
      v2::AckMessageEntry& entry = *ack.add_entries();
      entry.set_message_id(system.message_id());
      entry.set_receipt_handle(system.receipt_handle());
      if (system.has_lite_topic()) {
        entry.set_lite_topic(system.lite_topic());
      }
    }
  }
  require(ack.entries().empty() ||
              is_ok<v2::AckMessageResponse>(client_.finish(client_.begin_bytes("AckMessage", ack.SerializeAsString()))),
          "an ack to succeed");
  return static_cast<size_t>(ack.entries_size());
}

size_t GrpcTraffic::receive() {
  constexpr int most_empty_polls = 6;
  size_t received = 0;
  for (int empty_polls = 0; received < unread_;) {
    const size_t batch = receive_batch();
    require(batch > 0 || ++empty_polls <= most_empty_polls, "the messages that were sent to " + topic_);
    received += batch;
  }
  unread_ = 0;
  return received;
}

void GrpcTraffic::subscribe(const JsonArray& lite_topics) {
  const JsonObject name = {{"name", topic_}};
  const JsonObject request = {
      {"action", "PARTIAL_ADD"}, {"topic", name}, {"group", name}, {"lite_topic_set", lite_topics}};
  const std::string status = client_.call("SyncLiteSubscription", request).status();
  require(status == "OK", "a lite subscription, not " + status);
}

}  // namespace rmqconform::bench
