#pragma once

#include <gmock/gmock.h>

#include "fakes/broker/node.hpp"
#include "fakes/wire/loose_json.hpp"
#include "fakes/wire/stored_message.hpp"

// For tests: a broker with a topic "T" of two queues, and clients with no sockets.
namespace rmqconform::broker {

class MockPeer : public wire::RemotingPeer {
 public:
  const Address& address() const override { return address_; }
  MOCK_METHOD(void, send, (wire::Frame, std::function<void(const wire::Frame&)>), (override));
  MOCK_METHOD(void, close, (), (override));

 private:
  Address address_{"127.0.0.1", 40000};
};

class NodeTest : public testing::Test {
 protected:
  using Fields = decltype(wire::Frame::fields);
  using Pending = std::shared_ptr<std::optional<wire::Frame>>;

  explicit NodeTest(model::Settings settings = {}) : model(std::move(settings), timeline, 1) {
    state.ensure_topic("T", 2);
  }

  // Later fields replace earlier ones.
  static wire::Frame frame_of(int32_t code, const Fields& fields, std::string body = {}, const Fields& changes = {}) {
    wire::Frame frame{.code = code, .fields = fields, .body = Bytes(std::move(body))};
    for (const auto& [key, value] : changes) {
      frame.set(key, value);
    }
    return frame;
  }

  static wire::Frame send_frame(std::string body, const Fields& changes = {}, int32_t code = 310) {
    return frame_of(code, {{"a", "P"}, {"b", "T"}, {"e", "0"}, {"f", "0"}, {"g", "5"}, {"h", "0"}}, std::move(body),
                    changes);
  }

  static wire::Frame pull_frame(const Fields& changes = {}) {
    const Fields usual = {
        {"consumerGroup", "G"}, {"topic", "T"},   {"queueId", "0"},      {"queueOffset", "0"},
        {"maxMsgNums", "32"},   {"sysFlag", "4"}, {"subscription", "*"}, {"suspendTimeoutMillis", "15000"}};
    return frame_of(11, usual, {}, changes);
  }

  // Of a client that has the producer group "P", and subscribes to "T" in the group "G".
  static wire::Frame heartbeat_frame(std::string_view client_id, std::string_view expression = "*",
                                     std::string_view type = "TAG", int64_t version = 1) {
    Json body = parse_json(R"({"producerDataSet": [{"groupName": "P"}], "consumerDataSet": [{"groupName": "G"}]})");
    body.as_object()["clientID"] = client_id;
    body.at("consumerDataSet")
        .at(0)
        .as_object()["subscriptionDataSet"]
        .emplace_array()
        .push_back(
            JsonObject{{"topic", "T"}, {"subString", expression}, {"expressionType", type}, {"subVersion", version}});
    return frame_of(34, {}, compact(body));
  }

  Pending start(const wire::Frame& request, const Peer& from = nullptr) {
    auto pending = std::make_shared<std::optional<wire::Frame>>();
    node.handle(request, from ? from : peer, [pending](const wire::Frame& reply) {
      EXPECT_FALSE(*pending) << "a second reply";
      *pending = wire::decode_frame(Bytes(wire::encode_frame(reply)));
    });
    return pending;
  }

  wire::Frame ask(const wire::Frame& request, const Peer& from = nullptr) { return start(request, from)->value(); }
  wire::Frame ask(int32_t code, const Fields& fields, std::string body = {}) {
    return ask(frame_of(code, fields, std::move(body)));
  }

  static Json json_of(const wire::Frame& reply) { return wire::parse_loose_json(reply.body.view()); }
  static std::vector<std::string> bodies_of(const wire::Frame& reply) {
    std::vector<std::string> bodies;
    for (const Message& message : wire::decode_stored_messages(reply.body)) {
      bodies.emplace_back(message.body.view());
    }
    return bodies;
  }
  static auto has_code(int32_t code) { return testing::Field("code", &wire::Frame::code, code); }

  Timeline timeline{[] { return int64_t{1'700'000'000'000}; }};
  model::Model model;
  model::Broker& state = model.add_broker("broker-a", {{"127.0.0.1", 10911}, {"127.0.0.1", 10921}});
  Node node{state, 0};
  std::shared_ptr<MockPeer> peer = std::make_shared<testing::NiceMock<MockPeer>>();
  std::shared_ptr<MockPeer> other_peer = std::make_shared<testing::NiceMock<MockPeer>>();
};

}  // namespace rmqconform::broker
