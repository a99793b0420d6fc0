// Requests that are well framed but hostile. fakes/net/transport_test.cpp has the peers that break the framing.
#include "base/text.hpp"
#include "fakes/cluster/cluster_fixture.hpp"
#include "fakes/wire/binary.hpp"
#include "fakes/wire/compression.hpp"
#include "fakes/wire/field_count.hpp"

namespace rmqconform {
namespace {

class BadPeers : public ClusterFixture {
 protected:
  void TearDown() override {
    EXPECT_EQ(send().code, 0);
    EXPECT_EQ(grpc_send().status(), "OK");
    for (const Event& event : cluster.journal().since(0).events) {
      EXPECT_NE(text(event.fields, "event"), "internal_error") << compact(event.fields);
    }
  }

  static std::string repeated(std::string_view part, int times = 200'000) {
    std::string all;
    for (int count = 0; count < times; ++count) {
      all += part;
    }
    return all;
  }

  static std::string bomb(size_t inflated_bytes) {
    return wire::compress(wire::Codec::zstd, std::string(inflated_bytes, '\0'));
  }
};

TEST_F(BadPeers, ADeeplyNestedHeaderEndsItsConnection) {
  std::string header;
  wire::append_sized<uint32_t>(header, R"({"code": 10, "extFields": )" + repeated("["));
  std::string frame;
  wire::append_sized<uint32_t>(frame, header);
  probe::Connection peer(cluster.brokers().front());
  peer.write(frame);
  EXPECT_EQ(peer.read_to_end(), "");
  EXPECT_TRUE(journals(R"({"outcome": "malformed", "malformed": {"like": "*too deep*"}})"));
}

TEST_F(BadPeers, ADeeplyNestedBodyIsRefused) {
  for (const std::string& body : {repeated("["), repeated(R"({"a":)"), repeated("{") + repeated("}")}) {
    EXPECT_NE(broker.call({.code = 34, .body = Bytes(body)}).code, 0);
  }
  EXPECT_EQ(journalled(R"({"op": "heartbeat", "malformed": {"like": "*bad JSON*"}})").size(), 3);
}

TEST_F(BadPeers, ADeeplyNestedFilterIsRefused) {
  for (const std::string& expression : {repeated("("), repeated("NOT ") + "a = 1", "a = " + repeated("- ") + "("}) {
    const JsonObject subscription = {{"expressionType", "SQL92"}, {"subString", expression}};
    const JsonObject body = {{"subscriptionData", subscription}};
    EXPECT_EQ(broker.call({.code = 46, .body = Bytes(compact(body))}).code, 23);
  }
}

TEST_F(BadPeers, DeeplyNestedProtobufIsRefused) {
  const std::string opens_unknown_group = "\x7B";
  const probe::GrpcResult result = proxy.finish(proxy.begin_bytes("SendMessage", repeated(opens_unknown_group)));
  EXPECT_NE(result.grpc_status.value_or(0), 0);
  EXPECT_TRUE(journals(R"({"op": "send", "malformed": {"present": true}})"));
}

TEST_F(BadPeers, APropertyThatIsRepeatedAMillionTimesHoldsNobodyUp) {
  const std::string properties = repeated("POP_CK\x01\x02", 1'500'000);
  wire::Frame request = probe::send_request("T", "one", 0, properties);
  request.codec = wire::HeaderCodec::binary;
  EXPECT_EQ(broker.call(request).code, 0);
}

TEST_F(BadPeers, ABombIsStoredAsItCameAndNamedInTheJournal) {
  fault(R"({"on": "send", "where": {"body": "makes the broker describe each send"}, "do": {"drop": true}})");
  const std::string body = bomb(wire::max_inflated_bytes + 1);
  EXPECT_EQ(broker.call(probe::send_request("T", body).set("f", sys_flag::compressed)).code, 0);
  EXPECT_EQ(journalled(R"({"messages.malformed": {"like": "*more than 64 MiB"}})").size(), 1);
}

TEST_F(BadPeers, ManyBombsInOneRequestAreNotAllInflated) {
  Json request = probe::send_message_request("T", std::vector(500, bomb(size_t{32} << 20U)));
  for (Json& message : request.at("messages").get_array()) {
    message.at("system_properties").at("body_encoding") = "GZIP";
  }
  proxy.call("SendMessage", request);
  const JsonArray sends = journalled(R"({"op": "send"})");
  ASSERT_EQ(sends.size(), 1);
  EXPECT_EQ(values_at(sends[0], "messages.body_size").size(), 8);
  EXPECT_EQ(values_at(sends[0], "messages.malformed").size(), 492);
}

TEST_F(BadPeers, ARequestOfCountlessEmptyFieldsEndsItsConnection) {
  constexpr int too_many = wire::max_request_fields + 1;
  const std::string empty_messages = repeated({"\x0A\0", 2}, too_many);
  const JsonObject keys = {{"keys", JsonArray(too_many, Json(""))}};
  const Json one_message = JsonObject{{"messages", JsonArray(1, JsonObject{{"system_properties", keys}})}};
  for (const std::string& request :
       {empty_messages, wire::grpc_from_json("SendMessage", wire::Direction::request, one_message)}) {
    probe::GrpcClient peer(cluster.proxy());
    EXPECT_TRUE(probe::failure_of([&] { peer.finish(peer.begin_bytes("SendMessage", request)); }));
  }
  EXPECT_EQ(journalled(R"({"malformed": {"like": "*more than 250000 fields"}})").size(), 2);
  EXPECT_EQ(grpc_send({empty_messages}).status(), "OK");
}

}  // namespace
}  // namespace rmqconform
