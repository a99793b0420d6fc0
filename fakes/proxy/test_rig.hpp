#pragma once

#include <fmt/core.h>
#include <gmock/gmock.h>
#include <google/protobuf/text_format.h>

#include <memory>
#include <string>
#include <vector>

#include "fakes/proxy/proxies.hpp"
#include "fakes/wire/rocketmq.pb.h"

// For tests: a model behind two proxies, driven through wire::GrpcService with requests in protobuf's text format.
namespace rmqconform::proxy::tests {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

struct FakeCall final : wire::GrpcCall {
  const std::string& method() const override { return name; }
  const wire::Metadata& metadata() const override { return headers; }
  const Address& address() const override { return from; }
  std::optional<int64_t> timeout_ms() const override { return deadline_ms; }
  bool is_open() const override { return !grpc_status; }
  void write(std::string message) override { written.push_back(std::move(message)); }
  void finish(int status, std::string_view message) override {
    grpc_status = status;
    grpc_message = message;
  }

  template <class Reply>
  Reply last() const {
    Reply reply;
    EXPECT_TRUE(!written.empty() && reply.ParseFromString(written.back())) << grpc_message;
    return reply;
  }

  std::string name;
  wire::Metadata headers;
  Address from{"127.0.0.1", 50000};
  std::optional<int64_t> deadline_ms;
  std::vector<std::string> written;
  std::optional<int> grpc_status;
  std::string grpc_message;
};
using CallPtr = std::shared_ptr<FakeCall>;

// What a ReceiveMessage call has been given so far.
struct Received {
  explicit Received(const FakeCall& call) {
    for (const std::string& bytes : call.written) {
      v2::ReceiveMessageResponse part;
      part.ParseFromString(bytes);
      if (part.has_status()) {
        status = part.status();
      } else if (part.has_message()) {
        messages.push_back(part.message());
        bodies.push_back(part.message().body());
      }
    }
  }
  const v2::SystemProperties& system(size_t index = 0) const { return messages.at(index).system_properties(); }

  v2::Status status;
  std::vector<v2::Message> messages;
  std::vector<std::string> bodies;
};

class Rig {
 public:
  explicit Rig(model::Settings settings = {}) : state(std::move(settings), timeline, 1) {}

  Timeline timeline{[] { return int64_t{1'700'000'000'000}; }};
  model::Model state;
  model::Broker& broker = state.add_broker("broker-a", {{"127.0.0.1", 10911}});
  Proxies proxies{state,
                  {{.name = "proxy", .role = wire::Role::proxy, .advertised = {"127.0.0.1", 8081}},
                   {.name = "proxy-2", .role = wire::Role::proxy, .advertised = {"::1", 8082}}}};

  // These describe the next calls.
  std::string node = "proxy";
  std::string client = "one";
  wire::Metadata more_headers;
  int64_t deadline_ms = 30'000;

  void add_topic(MessageType type, int32_t queues = 1, const std::string& name = "Orders") {
    model::TopicConfig topic{.name = name, .read_queues = queues, .write_queues = queues};
    topic.set_type(type);
    for (model::Broker& each : state.brokers) {
      each.set_topic(topic);
    }
  }

  CallPtr start(const std::string& method, const std::string& request_text) {
    const auto* described = google::protobuf::DescriptorPool::generated_pool()->FindMethodByName(
        "rmqconform.v2.MessagingService." + method);
    const std::unique_ptr<google::protobuf::Message> request(
        google::protobuf::MessageFactory::generated_factory()->GetPrototype(described->input_type())->New());
    EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(request_text, request.get())) << request_text;
    auto call = std::make_shared<FakeCall>();
    call->name = method;
    call->deadline_ms = deadline_ms;
    call->headers = more_headers;
    call->headers.insert(call->headers.end(),
                         {{"x-mq-client-id", client}, {"x-mq-language", "JAVA"}, {"x-mq-client-version", "5.2.2"}});
    proxies.service(node).handle(call, Bytes(request->SerializeAsString()));
    return call;
  }

  // Every unary reply has its status in the same field.
  v2::Code code_of(const std::string& method, const std::string& request) {
    return start(method, request)->last<v2::HeartbeatResponse>().status().code();
  }

  void cancel(const CallPtr& call) {
    call->grpc_status = 1;
    proxies.service(node).ended(*call);
  }

  CallPtr join_as_producer() {
    return start("Telemetry", "settings { client_type: PRODUCER publishing { topics { name: 'Orders' } } }");
  }

  CallPtr join(std::string_view type = "SIMPLE_CONSUMER") {
    return start("Telemetry", fmt::format("settings {{ client_type: {} subscription {{ group {{ name: 'Billing' }} "
                                          "subscriptions {{ topic {{ name: 'Orders' }} }} }} }}",
                                          type));
  }

  // The body is also the message's id.
  static std::string message_text(std::string_view body, std::string_view system = {}, std::string_view more = {}) {
    return fmt::format(
        "messages {{ topic {{ name: 'Orders' }} body: '{0}' system_properties {{ message_id: '{0}' {1} }} {2} }}", body,
        system, more);
  }

  v2::SendMessageResponse send(std::string_view body, std::string_view system = {}, std::string_view more = {}) {
    return start("SendMessage", message_text(body, system, more))->last<v2::SendMessageResponse>();
  }

  static constexpr std::string_view for_ten_seconds = "batch_size: 32 invisible_duration { seconds: 10 } ";
  static constexpr std::string_view renewing = "batch_size: 32 auto_renew: true ";

  CallPtr poll(std::string_view fields = for_ten_seconds, std::string_view more = {}) {
    return start("ReceiveMessage",
                 fmt::format("group {{ name: 'Billing' }} message_queue {{ topic {{ name: 'Orders' }} id: -1 }} {} {}",
                             fields, more));
  }

  // Takes what is there now, and leaves no poll waiting.
  Received receive(std::string_view fields = for_ten_seconds, std::string_view more = {}) {
    const CallPtr call = poll(fields, more);
    if (call->is_open()) {
      cancel(call);
    }
    return Received(*call);
  }

  static constexpr std::string_view orders_of_billing = "group { name: 'Billing' } topic { name: 'Orders' } ";

  static std::string naming(const v2::SystemProperties& message) {
    return fmt::format("message_id: '{}' receipt_handle: '{}' {}", message.message_id(), message.receipt_handle(),
                       message.has_lite_topic() ? "lite_topic: '" + message.lite_topic() + "'" : "");
  }

  v2::Code ack(const v2::SystemProperties& message) {
    return code_of("AckMessage", fmt::format("{} entries {{ {} }}", orders_of_billing, naming(message)));
  }

  v2::ChangeInvisibleDurationResponse hide(const v2::SystemProperties& message, int seconds, bool suspend = false) {
    return start("ChangeInvisibleDuration", fmt::format("{} {} invisible_duration {{ seconds: {} }} suspend: {}",
                                                        orders_of_billing, naming(message), seconds, suspend))
        ->last<v2::ChangeInvisibleDurationResponse>();
  }

  v2::Code forward(const v2::SystemProperties& message) {
    return code_of("ForwardMessageToDeadLetterQueue", std::string(orders_of_billing) + naming(message));
  }

  int64_t dead_letters() const { return broker.store.queue("%DLQ%Billing", 0).max_offset(); }
};

}  // namespace rmqconform::proxy::tests
