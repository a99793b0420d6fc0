#include "fakes/cluster/cluster_fixture.hpp"
#include "fakes/wire/loose_json.hpp"
#include "fakes/wire/stored_message.hpp"

namespace rmqconform {
namespace {

class Deliveries : public ClusterFixture {
 protected:
  // "BODY/ID" for each message.
  std::vector<std::string> pull(std::string_view group, int64_t offset, const std::string& topic = "T") {
    std::vector<std::string> found;
    for (const Message& message :
         wire::decode_stored_messages(broker.call(probe::pull_request(topic, group, offset)).body)) {
      found.push_back(std::string(message.body.view()) + "/" + id_of(message));
    }
    return found;
  }
  // The system properties of the first message, or null.
  Json receive() {
    const probe::GrpcResult result = grpc_receive();
    return result.messages.size() > 2 ? member(member(result.replies().at(1), "message"), "system_properties") : Json();
  }
};

TEST_F(Deliveries, RedeliverGivesOneGroupTheMessageAgain) {
  const std::string id = text(command("inject", R"({"topic": "T", "body": "one", "keys": ["a", "b"]})"), "message_id");
  inject("two");
  ASSERT_EQ(pull("G", 0).size(), 2);
  ASSERT_EQ(pull("Other", 0).size(), 2);
  inject("unread");

  EXPECT_EQ(integer(command("redeliver", R"({"group": "G", "key": "b"})"), "redelivered"), 1);
  EXPECT_THAT(pull("G", 3), testing::ElementsAre("one/" + id));
  EXPECT_THAT(pull("Other", 3), testing::IsEmpty());
  EXPECT_EQ(stored(), 3);
  EXPECT_THAT([&] { command("redeliver", R"({"id": "nope"})"); },
              testing::ThrowsMessage<ValueError>(testing::HasSubstr("no stored message has the id")));
  EXPECT_THAT([&] { command("redeliver", R"({"group": "Othre"})"); },
              testing::ThrowsMessage<ValueError>(testing::HasSubstr("Other")));
}

TEST_F(Deliveries, RedeliverWithNoIdRepeatsWhatWasDelivered) {
  inject("one");
  const std::string id = text(receive(), "message_id");
  command("inject", R"({"topic": "T", "body": "unread"})");
  EXPECT_EQ(integer(command("redeliver", R"({"group": "G"})"), "redelivered"), 1);
  const probe::GrpcResult again = grpc_receive();
  ASSERT_EQ(again.messages.size(), 4);
  EXPECT_EQ(as_text(again.replies().at(2).at_pointer("/message/system_properties/message_id")), id);
}

TEST_F(Deliveries, EndInvisibilityShowsHiddenMessagesWithoutMovingTheClock) {
  for (const bool fifo : {true, false}) {
    command("reset");
    cluster.command("group", JsonObject{{"name", "G"}, {"fifo", fifo}});
    inject("one");
    ASSERT_EQ(integer(receive(), "delivery_attempt"), 1);
    EXPECT_EQ(integer(command("end_invisibility"), "messages"), 1);
    EXPECT_EQ(integer(receive(), "delivery_attempt"), 2);
  }
}

TEST_F(Deliveries, EndInvisibilityEndsRetryDelaysAndTheLocksOfGoneClients) {
  inject("one");
  command("inject", R"({"topic": "T", "body": "later", "properties": {"DELAY": "5"}})");
  ASSERT_EQ(broker.call(wire::Frame{.code = 36}.set("group", "G").set("offset", "0").set("delayLevel", "0")).code, 0);
  const auto lock = [&](const std::string& client, int queue) {
    const JsonObject body{{"consumerGroup", "G"},
                          {"clientId", client},
                          {"mqSet", JsonArray(1, JsonObject{{"topic", "T"}, {"queueId", queue}})}};
    return items(parse_json(broker.call({.code = 41, .body = Bytes(compact(body))}).body.view()), "lockOKMQSet").size();
  };
  command("member", R"({"group": "G", "client_id": "here"})");
  lock("gone", 0);
  lock("here", 1);
  EXPECT_EQ(command("end_invisibility"), parse_json(R"({"messages": 0, "retries": 1, "locks": 1})"));
  EXPECT_EQ(pull("G", 0, "%RETRY%G").size(), 1);
  EXPECT_EQ(stored(), 1);
  EXPECT_EQ(lock("new", 0), 1);
  EXPECT_EQ(lock("new", 1), 0);
}

TEST_F(Deliveries, MessagesComeInPagesAndWithWholeBodies) {
  command("inject", R"({"topic": "T", "body": "long", "body_size": 5000, "compression": "zstd", "keys": "k"})");
  for (int count = 0; count < 2500; ++count) {
    inject("small");
  }
  EXPECT_EQ(stored(), 2501);
  const auto page = cluster.find_messages({.topic = "T", .limit = 2100});
  ASSERT_EQ(page.size(), 2100);
  EXPECT_EQ(cluster.command("messages", JsonObject{{"after", page.back().position()}}).as_array().size(), 401);
  EXPECT_EQ(text(command("messages", R"({"key": "k", "whole_body": true})").at(0), "body").size(), 5000);
}

TEST_F(Deliveries, ConnectionsAreListedUntilTheyClose) {
  send();
  grpc_send();
  const Json open = command("connections");
  ASSERT_EQ(open.as_array().size(), 2);
  for (const Json& connection : open.as_array()) {
    EXPECT_TRUE(journals(compact(
        JsonObject{{"op", "send"}, {"node", connection.at("node")}, {"connection", connection.at("connection")}})));
  }
  command("stop", R"({"node": "broker-a"})");
  EXPECT_EQ(text(command("connections").at(0), "node"), "proxy");
}

TEST_F(Deliveries, BrokerIdsAreQuotedOnlyForClientsThatAskForStandardJson) {
  probe::RemotingClient nameserver(cluster.nameserver());
  const auto ids_in = [&](wire::Frame request, int32_t version) {
    request.version = version;
    return wire::broker_ids_in(nameserver.call(request).body.view());
  };
  EXPECT_EQ(ids_in(probe::route_request("T"), 400), wire::BrokerIds::bare);
  EXPECT_EQ(ids_in(probe::route_request("T"), 401), wire::BrokerIds::quoted);
  EXPECT_EQ(ids_in(probe::route_request("T").set("acceptStandardJsonOnly", "true"), 317), wire::BrokerIds::quoted);
  EXPECT_EQ(ids_in({.code = 106}, 515), wire::BrokerIds::bare);
}

}  // namespace
}  // namespace rmqconform
