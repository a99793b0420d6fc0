#include "fakes/cluster/model_back_end.hpp"

#include <gmock/gmock.h>

#include "base/errors.hpp"
#include "base/schema.hpp"
#include "fakes/broker/node_fixture.hpp"
#include "fakes/cluster/description.hpp"
#include "fakes/commands/message_scan.hpp"

namespace rmqconform {
namespace {

class BackEndTest : public testing::Test {
 protected:
  using Fields = decltype(wire::Frame::fields);

  void describe_as(std::string_view source) {
    const Json description = parse_json(source);
    check_schema(description, "cluster.schema.json");
    nodes = nodes_of(description);
    uint16_t port = 1000;
    for (wire::Node& node : nodes) {
      node.advertised = {"127.0.0.1", port++};
    }
    back_end = std::make_unique<ModelBackEnd>(description, nodes, timeline, 1);
  }

  Json run(const std::string& command, std::string_view source = "{}") {
    const Json arguments = parse_json(source);
    check_schema(arguments, "cluster.schema.json#/definitions/" + command);
    if (command != "messages") {
      return back_end->command(command, arguments);
    }
    commands::MessageScan scan(back_end->model(), MessageQuery::from(arguments));
    while (scan.step()) {
    }
    JsonArray listed;
    for (const StoredMessage& found : scan.found) {
      listed.push_back(found.describe());
    }
    return listed;
  }

  wire::Frame ask(std::string_view node, int32_t code, Fields fields, std::string body = {}) {
    std::optional<wire::Frame> answer;
    back_end->remoting(*std::ranges::find(nodes, node, &wire::Node::name))
        .handle({.code = code, .fields = std::move(fields), .body = Bytes(std::move(body))}, peer,
                [&](wire::Frame reply) { answer = std::move(reply); });
    return answer.value();
  }

  // Such as "broker-a 4 6": the queues and the permission on each broker.
  std::string route_of(const std::string& topic) {
    const wire::Frame reply = ask("nameserver", 105, {{"topic", topic}});
    const Json route = reply.code == 0 ? wire::parse_loose_json(reply.body.view()) : Json();
    std::string summary;
    for (const Json& share : items(route, "queueDatas")) {
      summary += (summary.empty() ? "" : ", ") + text(share, "brokerName") + " " + compact(share.at("writeQueueNums")) +
                 " " + compact(share.at("perm"));
    }
    return summary;
  }

  static auto blames(const std::string& pointer, const std::string& words) {
    return testing::Throws<ValueError>(testing::AllOf(testing::Property(&ValueError::pointer, pointer),
                                                      testing::Property(&ValueError::what, testing::HasSubstr(words))));
  }

  Timeline timeline;
  std::vector<wire::Node> nodes;
  std::unique_ptr<ModelBackEnd> back_end;
  std::shared_ptr<broker::MockPeer> peer = std::make_shared<testing::NiceMock<broker::MockPeer>>();
};

TEST_F(BackEndTest, ARouteIsByteForByteTheRealOne) {
  describe_as(R"({"nameservers": 2, "brokers": {"broker-a": {"slaves": 1}}, "topics": {"T": {"queues": 2}}})");
  EXPECT_EQ(ask("nameserver-2", 105, {{"topic", "T"}}).body.view(),
            R"({"brokerDatas":[{"brokerAddrs":{"0":"127.0.0.1:1002","1":"127.0.0.1:1003"},"brokerName":"broker-a",)"
            R"("cluster":"DefaultCluster","enableActingMaster":false}],"filterServerTable":{},"queueDatas":[)"
            R"({"brokerName":"broker-a","perm":6,"readQueueNums":2,"topicSysFlag":0,"writeQueueNums":2}]})");
  EXPECT_EQ(route_of("TBW102"), "");
  EXPECT_EQ(route_of("DefaultCluster"), "broker-a 16 7");
  describe_as(R"({"auto_create_topics": true, "groups": {"G": {}}})");
  EXPECT_EQ(route_of("TBW102"), "broker-a 8 7");
  EXPECT_EQ(route_of("%RETRY%G"), "broker-a 1 6");
}

TEST_F(BackEndTest, ADescriptionThatContradictsItselfSaysWhere) {
  EXPECT_THAT([&] { describe_as(R"({"topics": {"T": {"brokers": ["broker-b"]}}})"); },
              blames("/topics/T/brokers", "broker-a"));
  EXPECT_THAT([&] { describe_as(R"({"brokers": {"b": {"proxy": "proxy-2"}}})"); },
              blames("/brokers/b/proxy", "proxy-2"));
  EXPECT_THAT([&] { describe_as(R"({"brokers": {"proxy": {}}})"); }, blames("/brokers", "a name of its own"));
  EXPECT_THAT([&] { describe_as(R"({"groups": {"a b": {}}})"); }, blames("/groups/a b", "illegal characters"));
  EXPECT_THAT([&] { describe_as(R"({"topics": {"T": {"queus": 1}}})"); }, blames("/topics/T/queus", "queues"));
}

TEST_F(BackEndTest, ARouteCanBeHiddenAndLate) {
  describe_as(R"({"topics": {"T": {"routed": false}}})");
  run("topic", R"({"name": "T", "queues": 2})");
  EXPECT_EQ(route_of("T"), "");
  EXPECT_EQ(ask("broker-a", 351, {{"topic", "T"}}).code, 0);
  run("topic", R"({"name": "T", "routed": true})");
  run("topic", R"({"name": "T", "queues": 8, "route_delay_ms": 500})");
  timeline.advance(499);
  EXPECT_EQ(route_of("T"), "broker-a 2 6");
  timeline.advance(1);
  EXPECT_EQ(route_of("T"), "broker-a 8 6");
  run("delete_topic", R"({"name": "T"})");
  EXPECT_EQ(route_of("T"), "");
}

TEST_F(BackEndTest, RoutesFollowBrokersAndPermissions) {
  describe_as(R"({"brokers": {"z": {}, "a": {"permission": "r"}}, "topics": {"T": {"queues": 2, "brokers": ["z"]}}})");
  EXPECT_EQ(route_of("T"), "z 2 6");
  run("topic", R"({"name": "T", "brokers": ["a", "z"]})");
  EXPECT_EQ(route_of("T"), "z 2 6, a 2 4");
  ask("nameserver", 205, {{"brokerName", "z"}});
  run("broker", R"({"name": "a", "permission": "none", "advertise": "127.0.0.1:1"})");
  EXPECT_EQ(route_of("T"), "z 2 4, a 2 0");
  EXPECT_THAT(ask("nameserver", 106, {}).body.view(), testing::HasSubstr(R"("127.0.0.1:1")"));
  run("broker", R"({"name": "a", "advertise": null})");
  EXPECT_THAT(ask("nameserver", 106, {}).body.view(), testing::Not(testing::HasSubstr(R"("127.0.0.1:1")")));
}

TEST_F(BackEndTest, TheNameServerListsTopicsAndKeepsSettings) {
  describe_as(R"({"topics": {"Shown": {}, "Deleted": {}}})");
  ask("nameserver", 216, {{"topic", "Deleted"}});
  EXPECT_THAT(ask("nameserver", 206, {}).body.view(),
              testing::AllOf(testing::HasSubstr("Shown"), testing::Not(testing::HasSubstr("Deleted"))));
  const Fields setting = {{"namespace", "N"}, {"key", "K"}, {"value", "V"}};
  ask("nameserver", 100, setting);
  EXPECT_EQ(ask("nameserver", 101, setting).get("value"), "V");
  EXPECT_EQ(ask("nameserver", 219, setting).body.view(), R"({"table":{"K":"V"}})");
  ask("nameserver", 102, setting);
  EXPECT_EQ(ask("nameserver", 101, setting).code, 22);
  EXPECT_EQ(ask("nameserver", 9999, {}).code, 3);
}

TEST_F(BackEndTest, InjectsWhatMessagesLists) {
  describe_as(R"({"topics": {"T": {}}})");
  const Json first = run("inject", R"({"topic": "T", "queue": 3, "body": "one", "tag": "red", "keys": ["a", "b"],
      "properties": {"own": "1"}, "compression": "lz4", "born_host": "::1"})");
  const Json second = run("inject", R"({"topic": "T", "body_size": 300})");
  EXPECT_EQ(text(run("inject", R"({"topic": "T", "body_base64": "bGF0ZQ==", "deliver_at_ms": 5000})"), "topic"), "T");
  EXPECT_EQ(run("messages", R"({"topic": "T"})"), (JsonArray{first, second}));
  const Json expected =
      parse_json(R"({"broker": "broker-a", "queue": 3, "body": "one", "tag": "red", "keys": ["a", "b"],
      "properties": {"own": "1"}, "compression": "lz4"})");
  for (const auto& field : expected.as_object()) {
    EXPECT_EQ(member(first, field.key()), field.value());
  }
  timeline.advance(5000);
  EXPECT_EQ(text(run("messages", R"({"topic": "T"})").at(2), "body"), "late");
}

TEST_F(BackEndTest, ACutBodyStaysMarkedAsCompressed) {
  describe_as(R"({"topics": {"T": {}}})");
  EXPECT_EQ(text(run("inject", R"({"topic": "T", "body": "whole", "cut": 3})"), "body"), "who");
  EXPECT_TRUE(has(run("inject", R"({"topic": "T", "body_size": 5000, "compression": "zlib", "cut": 8})"), "malformed"));
}

TEST_F(BackEndTest, ABadCommandSaysWhyAndChangesNothing) {
  describe_as(R"({"topics": {"Orders": {}}})");
  EXPECT_THAT([&] { run("inject", R"({"topic": "Order", "body": "x"})"); }, blames("/topic", "Orders"));
  EXPECT_THAT([&] { run("inject", R"({"topic": "Orders"})"); }, blames("", "exactly one"));
  EXPECT_THAT([&] { run("inject", R"({"topic": "Orders", "body": "x", "queue": 4})"); }, blames("/queue", "4 queues"));
  EXPECT_THAT([&] { run("inject", R"({"topic": "Orders", "body": "x", "tag": "\u0002"})"); },
              blames("/tag", "separate"));
  EXPECT_THAT([&] { run("inject", R"({"topic": "Orders", "body": "x", "born_host": "here"})"); },
              blames("/born_host", "IP"));
  EXPECT_THAT([&] { run("topic", R"({"name": "Orders", "queues": 1, "brokers": ["none"]})"); },
              blames("/brokers", "none"));
  EXPECT_THAT([&] { run("forget", R"({"node": "broker-b"})"); }, blames("/node", "broker-a"));
  EXPECT_EQ(run("messages", R"({"topic": "Orders"})"), JsonArray());
  EXPECT_EQ(route_of("Orders"), "broker-a 4 6");
}

TEST_F(BackEndTest, SetsAndListsOffsets) {
  describe_as(R"({"topics": {"T": {"queues": 2}}})");
  run("inject", R"({"topic": "T", "body": "one"})");
  run("set_offset", R"({"group": "G", "topic": "T", "offset": 0})");
  run("set_offset", R"({"group": "G", "topic": "T", "queue": 0, "offset": 1})");
  EXPECT_EQ(run("offsets", R"({"group": "G"})"), parse_json(R"([
      {"topic": "T", "broker": "broker-a", "queue": 0, "offset": 1, "max_offset": 1},
      {"topic": "T", "broker": "broker-a", "queue": 1, "offset": 0, "max_offset": 0}])"));
}

TEST_F(BackEndTest, AConnectedConsumerGoesOnAfterAReset) {
  describe_as(R"({"topics": {"T": {}}})");
  const auto pull_at = [&](const std::string& offset) {
    return ask("broker-a", 11,
               {{"consumerGroup", "G"},
                {"topic", "T"},
                {"queueId", "0"},
                {"queueOffset", offset},
                {"maxMsgNums", "9"},
                {"sysFlag", "0"}})
        .code;
  };
  ask("broker-a", 34, {},
      R"({"clientID": "a", "consumerDataSet": [{"groupName": "G", "subscriptionDataSet": [{"topic": "T"}]}]})");
  run("member", R"({"group": "G", "client_id": "silent"})");
  run("topic", R"({"name": "Later"})");
  run("inject", R"({"topic": "T", "body": "old"})");
  EXPECT_EQ(pull_at("0"), 0);
  EXPECT_EQ(ask("broker-a", 38, {{"consumerGroup", "G"}}).body.view(), R"({"consumerIdList":["a","silent"]})");

  run("reset");
  EXPECT_EQ(ask("broker-a", 38, {{"consumerGroup", "G"}}).body.view(), R"({"consumerIdList":["a"]})");
  EXPECT_EQ(route_of("Later"), "");
  EXPECT_EQ(route_of("%RETRY%G"), "broker-a 1 6");
  EXPECT_EQ(run("messages", R"({"topic": "T"})"), JsonArray());
  EXPECT_EQ(pull_at("1"), 19);
  run("inject", R"({"topic": "T", "body": "new"})");
  EXPECT_EQ(pull_at("1"), 0);

  run("forget", R"({"node": "broker-a"})");
  EXPECT_EQ(pull_at("1"), 24);
}

}  // namespace
}  // namespace rmqconform
