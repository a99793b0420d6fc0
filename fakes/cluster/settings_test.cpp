#include "base/digest.hpp"
#include "base/text.hpp"
#include "fakes/cluster/cluster_fixture.hpp"
#include "fakes/wire/loose_json.hpp"
#include "fakes/wire/operations.hpp"
#include "fakes/wire/stored_message.hpp"

namespace rmqconform {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// A cluster with the topic T, and what `more` adds to its description.
struct Described {
  explicit Described(std::string_view more, ClusterOptions options = {}) : cluster(with(more, std::move(options))) {}

  static ClusterOptions with(std::string_view more, ClusterOptions options) {
    options.description = parse_json(more);
    options.description.as_object().emplace("topics", parse_json(R"({"T": {"queues": 1}})"));
    return options;
  }
  wire::Frame send(const std::string& topic = "T", std::string_view properties = {}) {
    return broker.call(probe::send_request(topic, "one", 0, properties));
  }
  std::vector<Message> pull(const std::string& topic, int64_t offset = 0) {
    return wire::decode_stored_messages(broker.call(probe::pull_request(topic, "G", offset)).body);
  }
  int32_t pull_by_sql() {
    return broker.call(probe::pull_request("T", "G").set("expressionType", "SQL92").set("subscription", "a > 1")).code;
  }
  void advance(int64_t duration_ms) { cluster.command("advance", JsonObject{{"ms", duration_ms}}); }
  wire::Frame signed_call(wire::Frame request, const std::string& access_key, const std::string& secret) {
    request.set("AccessKey", access_key);
    std::ranges::sort(request.fields);
    std::string content;
    for (const auto& [key, value] : request.fields) {
      content += value;
    }
    return broker.call(request.set("Signature", to_base64(hmac_sha1(secret, content.append(request.body.view())))));
  }

  Cluster cluster;
  probe::RemotingClient broker{cluster.brokers().front()};
};

TEST(BrokerSettings, AFeatureThatAStockBrokerRefusesWarnsOnceOrIsRefused) {
  Described usual("{}");
  EXPECT_THAT(usual.cluster.settings_warnings(), IsEmpty());
  EXPECT_EQ(usual.pull_by_sql(), 19);
  usual.cluster.command("reset");
  usual.pull_by_sql();
  EXPECT_THAT(usual.cluster.settings_warnings(), ElementsAre(HasSubstr("enablePropertyFilter")));
  EXPECT_EQ(usual.send("New").code, 17);

  Described stock(R"({"stock": true, "brokers": {"b": {"slaves": 1}}})");
  EXPECT_EQ(stock.pull_by_sql(), 1);
  EXPECT_EQ(stock.broker.call(wire::Frame{.code = 370}.set("topic", "T").set("recallHandle", "x")).code, 16);
  EXPECT_EQ(probe::RemotingClient(stock.cluster.brokers().back()).call(probe::pull_request("T", "G")).code, 2);
  EXPECT_EQ(stock.send("New").code, 0);
  EXPECT_EQ(probe::GrpcClient(stock.cluster.proxy()).call("QueryRoute", probe::query_route_request("Other")).status(),
            "TOPIC_NOT_FOUND");

  Described set(R"({"settings": {"enablePropertyFilter": true}})");
  EXPECT_EQ(set.pull_by_sql(), 19);
  EXPECT_THAT(set.cluster.settings_warnings(), IsEmpty());
}

TEST(BrokerSettings, DelayLevelsAndNamesComeFromTheSettings) {
  Described own(R"({"settings": {"messageDelayLevel": "1h 1d", "brokerName": "east"}})");
  own.send("T",
           "DELAY\x01"
           "9\x02");
  own.advance(23 * 3'600'000);
  EXPECT_THAT(own.pull("T"), IsEmpty());
  own.advance(3'600'000);
  EXPECT_EQ(text(own.cluster.command("messages", {{"topic", "T"}}).at(0), "broker"), "east");
}

TEST(BrokerSettings, WhatIsIgnoredOrWrongIsNamed) {
  EXPECT_THAT(
      ignored_settings(parse_json(R"({"server": "4.9", "settings": {"deleteWhen": "04", "enablePropertyFliter": true,
                                              "recallMessageEnable": true, "traceOn": false}})")),
      ElementsAre(HasSubstr("did you mean enablePropertyFilter?"),
                  testing::EndsWith(": deleteWhen, recallMessageEnable")));
  EXPECT_THAT([] { check_description(parse_json(R"({"settings": {"traceOn": "yes"}})")); },
              testing::ThrowsMessage<ValueError>(HasSubstr("traceOn must be true or false")));
}

TEST(ServerVersions, FourNineAnswersInItsOwnDialect) {
  Described old(R"({"server": "4.9"})");
  EXPECT_EQ(old.cluster.proxy(), "");
  wire::Frame binary = probe::send_request("T", "one", 0,
                                           "TIMER_DELAY_SEC\x01"
                                           "60\x02");
  binary.codec = wire::HeaderCodec::binary;
  const wire::Frame sent = old.broker.call(binary);
  EXPECT_EQ(sent.version, 407);
  EXPECT_EQ(sent.codec, wire::HeaderCodec::binary);
  EXPECT_EQ(sent.find("transactionId"), nullptr);
  EXPECT_EQ(old.pull("T").size(), 1);
  EXPECT_EQ(old.broker.call(probe::send_request("T", "one", 9)).code, 1);
  const wire::Frame pop = old.broker.call({.code = 200050});
  EXPECT_EQ(pop.code, 3);
  EXPECT_FALSE(wire::is_gap(200050, pop.code, pop.version));
  old.cluster.command("stop", parse_json(R"({"node": ["proxy", "broker-a"]})"));
  EXPECT_FALSE(flag(old.cluster.command("nodes").at(1), "running"));
}

TEST(ServerVersions, WhatAServerLacksIsNamed) {
  const auto lacks = [](std::string_view name, std::string_view arguments) {
    EXPECT_EQ(unsupported_command(ServerVersion::v5_5, name, parse_json(arguments)), "");
    return unsupported_command(ServerVersion::v4_9, name, parse_json(arguments));
  };
  EXPECT_THAT(lacks("topic", R"({"type": "lite"})"), HasSubstr("4.9 has no lite topics"));
  EXPECT_THAT(lacks("fault", R"({"on": "ack", "do": {"drop": true}})"), HasSubstr("\"ack\""));
  EXPECT_THAT(lacks("fault", R"({"on": "send", "do": {"status": "GO_AWAY"}})"), HasSubstr("GO_AWAY"));
  EXPECT_EQ(lacks("fault", R"({"on": ["ack", "commit"], "do": {"status": "SYSTEM_BUSY"}})"), "");
  EXPECT_EQ(lacks("group", R"({"pop": false})"), "");
  EXPECT_THAT([] { Described(R"({"server": "4.9", "groups": {"G": {"pop": true}}})"); },
              testing::ThrowsMessage<ValueError>(HasSubstr("POP")));
}

TEST(GroupRetries, HoldForAPullConsumerWithoutQuick) {
  Described own(R"({"groups": {"G": {"max_retries": 1, "retry_delays_ms": [60000]}}})");
  const auto send_back = [&](const Message& message) {
    own.broker.call(wire::Frame{.code = 36}
                        .set("group", "G")
                        .set("offset", message.log_offset)
                        .set("delayLevel", "0")
                        .set("maxReconsumeTimes", 16));
  };
  own.send();
  send_back(own.pull("T").at(0));
  own.advance(30'000);
  EXPECT_THAT(own.pull("%RETRY%G"), IsEmpty());
  own.advance(30'000);
  send_back(own.pull("%RETRY%G").at(0));
  EXPECT_EQ(own.pull("%DLQ%G").size(), 1);
}

TEST(GroupRetries, HoldForAPopConsumer) {
  Described own(R"({"groups": {"G": {"pop": true, "max_retries": 1, "retry_delays_ms": [1000]}}})");
  own.send();
  for (const std::string topic : {"T", "%RETRY%G_T"}) {
    wire::Frame request{.code = 200050};
    request.set("consumerGroup", "G")
        .set("topic", "T")
        .set("queueId", -1)
        .set("maxMsgNums", 1)
        .set("invisibleTime", 60'000)
        .set("pollTime", "0");
    const wire::Frame popped = own.broker.call(request);
    ASSERT_EQ(popped.code, 0);
    request.code = 200053;
    request.set("topic", topic)
        .set("queueId", "0")
        .set("offset", "0")
        .set("extraInfo", "0 " + std::string(popped.get("popTime")) + " 60000 0 0 broker-a");
    ASSERT_EQ(own.broker.call(request).code, 0);
    own.advance(1000);
  }
  EXPECT_EQ(own.pull("%DLQ%G").size(), 1);
}

TEST(GroupRetries, WithQuickRetriesARetryTopicIsRoutedBeforeTheFirstHeartbeat) {
  for (const bool quick : {false, true}) {
    const Described own(compact(JsonObject{{"quick", true}, {"quick_retries", quick}}));
    EXPECT_EQ(probe::RemotingClient(own.cluster.nameserver()).call(probe::route_request("%RETRY%New")).code,
              quick ? 0 : 17);
  }
}

TEST(AccessControl, AUserMayDoOnlyWhatItsPoliciesAllow) {
  Described own(R"({"accounts": {"root": "r"}, "stock": false, "settings": {"authorizationEnabled": true}})");
  const wire::Frame create = wire::Frame{.code = 3001, .body = Bytes(R"({"password": "p"})")}.set("username", "shop");
  ASSERT_EQ(own.signed_call(create, "root", "r").code, 0);
  EXPECT_THAT(own.signed_call(probe::send_request("T", "one"), "shop", "p").remark, HasSubstr("no matched policies"));
  const wire::Frame allow{
      .code = 3006, .fields = {{"subject", "User:shop"}}, .body = Bytes(R"({"policies": [{"entries": [
      {"resource": "Topic:*", "actions": ["Pub"], "decision": "Allow", "sourceIps": ["127.0.0.0/8"]},
      {"resource": "Topic:Secret", "actions": ["All"], "decision": "Deny"}]}]})")};
  EXPECT_THAT(own.signed_call(allow, "shop", "p").remark, HasSubstr("Cluster:DefaultCluster"));
  ASSERT_EQ(own.signed_call(allow, "root", "r").code, 0);
  EXPECT_EQ(own.signed_call(probe::send_request("T", "one"), "shop", "p").code, 0);
  EXPECT_THAT(own.signed_call(probe::send_request("Secret", "one"), "shop", "p").remark,
              HasSubstr("the decision is deny"));
  EXPECT_EQ(own.signed_call(probe::pull_request("T", "G"), "shop", "p").code, 16);
}

TEST(AccessControl, FourNineHasPlainAccounts) {
  Described old(R"({"server": "4.9", "accounts": {"root": "r"}})");
  EXPECT_THAT(old.send().remark, HasSubstr("AclException: No accessKey"));
  wire::Frame create{.code = 50};
  create.set("accessKey", "shop-app")
      .set("secretKey", "shop-secret")
      .set("defaultTopicPerm", "PUB")
      .set("topicPerms", "Secret=SUB");
  ASSERT_EQ(old.signed_call(create, "root", "r").code, 0);
  EXPECT_EQ(old.signed_call(probe::send_request("T", "one"), "shop-app", "shop-secret").code, 0);
  EXPECT_THAT(old.signed_call(probe::send_request("Secret", "one"), "shop-app", "shop-secret").remark,
              HasSubstr("No default permission for topic:Secret"));
  ASSERT_EQ(old.signed_call(wire::Frame{.code = 53}.set("globalWhiteAddrs", "127.0.0.*"), "root", "r").code, 0);
  EXPECT_EQ(old.send().code, 0);
}

TEST(AdvertisedNames, OffsetIdsHoldAnAddress) {
  for (const char* name : {"localhost", "mq.invalid"}) {
    Cluster named({.advertised_host = name});
    named.command("topic", {{"name", "T"}});
    const wire::Frame sent =
        probe::RemotingClient(text(named.command("nodes").at(1), "bound")).call(probe::send_request("T", "one"));
    EXPECT_EQ(wire::decode_offset_id(sent.get("msgId"))->store_host.host, "127.0.0.1");
  }
}

using Compatibility = ClusterFixture;

TEST_F(Compatibility, TheProxysRemotingPortLeadsToTheNamedBroker) {
  probe::RemotingClient client(cluster.proxy_remoting());
  EXPECT_THAT(client.call(probe::route_request("T")).body.view(), HasSubstr(cluster.proxy_remoting()));
  EXPECT_EQ(client.call(probe::send_request("T", "one")).code, 15);
  EXPECT_EQ(client.call(probe::send_request("T", "one").set("n", "broker-a")).code, 0);
  EXPECT_TRUE(journals(R"({"op": "send", "node": "proxy", "broker": "broker-a", "status": "OK"})"));
}

TEST_F(Compatibility, AProxyProtocolHeaderGivesTheClientsAddress) {
  broker.connection().write("PRO");
  broker.connection().write("XY TCP4 192.0.2.7 127.0.0.1 4000 10911\r\n");
  EXPECT_EQ(send().code, 0);
  proxy.connection().write(*from_hex("0D0A0D0A000D0A515549540A2111000FC00002087F0000010FA11F91040000"));
  EXPECT_EQ(grpc_send().status(), "OK");
  EXPECT_TRUE(journals(R"({"protocol": "remoting", "client_address": "192.0.2.7:4000"})"));
  EXPECT_TRUE(journals(R"({"protocol": "grpc", "client_address": "192.0.2.8:4001"})"));
  probe::Connection(cluster.nameserver()).write("PROXY TCP4 nonsense\r\n");
  EXPECT_TRUE(journals(R"({"outcome": "malformed", "node": "nameserver"})"));
}

TEST_F(Compatibility, AHeartbeatMayHaveOrdinalsAndNumbersAsText) {
  broker.call(
      {.code = 34,
       .body = Bytes(R"({"clientID": "c", "consumerDataSet": [{"groupName": "G", "consumeType": 1, "messageModel": 0,
      "consumeFromWhere": 4, "subscriptionDataSet": [{"topic": "T", "subString": "*", "subVersion": "77"}]}]})")});
  EXPECT_EQ(broker.call(probe::pull_request("T", "G").set("sysFlag", "0").set("subVersion", 77)).code, 19);
  const Json consumer = journalled(R"({"op": "heartbeat"})").at(0).at_pointer("/consumers/0");
  EXPECT_TRUE(flag(consumer, "broadcast"));
  EXPECT_EQ(text(consumer, "start_from"), "CONSUME_FROM_FIRST_OFFSET");
}

}  // namespace
}  // namespace rmqconform
