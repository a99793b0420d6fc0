#include <gmock/gmock.h>

#include "fakes/cluster/cluster_fixture.hpp"
#include "fakes/upstream/admin.hpp"
#include "fakes/wire/stored_message.hpp"

namespace rmqconform {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

// The fixture's cluster plays the real one.
class InFront : public ClusterFixture {
 protected:
  Upstream real() const { return {*Address::parse(cluster.nameserver()), Address::parse(cluster.proxy())}; }
  Json order(std::string_view name, std::string_view arguments) { return front.command(name, parse_json(arguments)); }

  Cluster front{{.upstream = real()}};
  probe::RemotingClient front_nameserver{front.nameserver()};
  probe::RemotingClient front_broker{front.brokers().front()};
  probe::GrpcClient front_proxy{front.proxy()};
};

TEST_F(InFront, KeepsRemotingClientsOnThePath) {
  for (const wire::Frame& request : {probe::route_request("T"), wire::Frame{.code = 106}}) {
    const std::string body(front_nameserver.call(request).body.view());
    EXPECT_THAT(body, HasSubstr('"' + front.brokers().front() + '"'));
    EXPECT_THAT(body, testing::Not(HasSubstr(cluster.brokers().front())));
  }
  EXPECT_EQ(front_nameserver.call(probe::route_request("Misspelt")).code, 17);
}

TEST_F(InFront, KeepsGrpcClientsOnThePath) {
  fault(R"({"on": "route", "do": {"edit_reply": {"grpc": {"message_queues.broker.endpoints.addresses.port": 8081}}}})");
  const Json route = front_proxy.call("QueryRoute", parse_json(R"({"topic": {"name": "T"}})")).reply();
  EXPECT_EQ(route.at_pointer("/message_queues/0/broker/endpoints/addresses/0/port"),
            Address::parse(front.proxy())->port);
  const Json asked = parse_json(R"({"topic": {"name": "T"}, "group": {"name": "G"},
                                    "endpoints": {"scheme": "IPv4", "addresses": [{"host": "127.0.0.1", "port": 7}]}})");
  EXPECT_EQ(
      front_proxy.call("QueryAssignment", asked).reply().at_pointer("/assignments/0/message_queue/broker/endpoints"),
      asked.at("endpoints"));
}

TEST_F(InFront, KeepsTheRealProxysSpellingOfAnIpv6Host) {
  const Json asked = parse_json(R"({"topic": {"name": "T"},
                                    "endpoints": {"scheme": "IPv6", "addresses": [{"host": "[::1]", "port": 7}]}})");
  EXPECT_EQ(front_proxy.call("QueryRoute", asked).reply().at_pointer("/message_queues/0/broker/endpoints/addresses/0"),
            parse_json(R"({"host": "::1", "port": 7})"));
}

TEST_F(InFront, RefusesARouteThatWouldLeadPastIt) {
  command("broker", R"({"name": "broker-a", "advertise": "127.0.0.1:1"})");
  const wire::Frame reply = front_nameserver.call(probe::route_request("T"));
  EXPECT_EQ(reply.code, 1);
  EXPECT_THAT(reply.remark, HasSubstr("127.0.0.1:1 joined after"));
}

TEST_F(InFront, CarriesMessagesBothWaysUnderItsOwnRules) {
  order("fault", R"({"on": "send", "times": 1, "do": {"status": "SYSTEM_BUSY"}})");
  EXPECT_EQ(front_broker.call(probe::send_request("T", "refused")).code, 2);
  const std::string large(size_t{3} << 20U, 'x');
  EXPECT_EQ(front_broker.call(probe::send_request("T", large)).code, 0);
  EXPECT_EQ(front_proxy.call("SendMessage", probe::send_message_request("T", {large + "y"})).status(), "OK");
  const auto pulled = wire::decode_stored_messages(front_broker.call(probe::pull_request("T", "G", 1)).body);
  EXPECT_EQ(pulled.at(0).body.size(), large.size() + 1);
  EXPECT_EQ(stored(), 2);
  EXPECT_EQ(front.journal().since(0).exchanges.size(), 4);
}

TEST_F(InFront, PassesOnABrokersRequestAndTheClientsAnswer) {
  front_broker.call(probe::consumer_heartbeat("client-1", "G", "T"));
  EXPECT_EQ(front_broker.next_server_request().code, 40);
  const int32_t asking = broker.send(wire::Frame{.code = 307}.set("consumerGroup", "G").set("clientId", "client-1"));
  wire::Frame answer = wire::reply_to(front_broker.next_server_request());
  answer.body = Bytes("{\"jstack\":\"here\"}");
  front_broker.send(answer);
  EXPECT_EQ(broker.reply_to(asking).body.view(), answer.body.view());

  front_broker.connection().close();
  EXPECT_TRUE(journals(R"({"event": "disconnected", "node": "broker-a"})"));
}

TEST_F(InFront, PassesOnTelemetryAndCancellation) {
  const int32_t stream = front_proxy.open("Telemetry");
  front_proxy.write(stream, probe::settings_command("SIMPLE_CONSUMER", "T", "G"));
  EXPECT_TRUE(has(front_proxy.read(stream), "settings"));
  command("push", R"({"op": "stack_trace"})");
  EXPECT_TRUE(has(front_proxy.read(stream), "print_thread_stack_trace_command"));

  const int32_t poll = front_proxy.begin("ReceiveMessage", probe::receive_message_request("T", "G", 20));
  ASSERT_TRUE(journals(R"({"op": "receive"})"));
  front_proxy.cancel(poll);
  EXPECT_TRUE(journals(R"({"op": "receive", "outcome": "cancelled"})"));
  front_proxy.half_close(stream);
  EXPECT_EQ(front_proxy.finish(stream).grpc_status, 0);
}

TEST_F(InFront, ShowsAnOutageAndRecoversFromIt) {
  front_broker.call(probe::send_request("T", "one"));
  command("stop", R"({"node": ["broker-a", "proxy"]})");
  EXPECT_EQ(probe::failure_of([&] { front_broker.next(); }), Kind::closed);
  probe::RemotingClient second(front.brokers().front());
  EXPECT_EQ(probe::failure_of([&] { second.call(probe::send_request("T", "two")); }), Kind::closed);
  EXPECT_EQ(front_proxy.call("QueryRoute", probe::query_route_request("T")).grpc_status, 14);
  command("start", R"({"node": "proxy"})");
  EXPECT_EQ(front_proxy.call("QueryRoute", probe::query_route_request("T")).status(), "OK");
  EXPECT_EQ(front_proxy.call("GetOffset", JsonObject()).grpc_message,
            probe::GrpcClient(cluster.proxy()).call("GetOffset", JsonObject()).grpc_message);
}

TEST_F(InFront, DoesCommandsByAdminRequests) {
  order("topic", R"({"name": "New", "queues": 2, "type": "fifo"})");
  order("topic", R"({"name": "New", "queues": 3})");
  EXPECT_THAT(broker.call(wire::Frame{.code = 351}.set("topic", "New")).body.view(), HasSubstr("FIFO"));
  order("group", R"({"name": "G", "fifo": true, "pop": true})");
  order("group", R"({"name": "G", "max_retries": 2})");
  const Json group = parse_json(broker.call(wire::Frame{.code = 352}.set("group", "G")).body.view());
  EXPECT_TRUE(flag(group, "consumeMessageOrderly"));
  EXPECT_EQ(integer(group, "retryMaxTimes"), 2);

  order("inject", R"({"topic": "New", "queue": 2, "body": "one", "tag": "a", "compression": "zstd"})");
  order("inject", R"({"topic": "New", "body": "two"})");
  order("set_offset", R"({"group": "G", "topic": "New", "queue": 2, "offset": 1})");
  for (const auto& [name, arguments] :
       {std::pair{"messages", R"({"topic": "New"})"}, {"offsets", R"({"group": "G"})"}}) {
    EXPECT_FALSE(command(name, arguments).as_array().empty());
    EXPECT_EQ(order(name, arguments), command(name, arguments));
  }
  order("delete_topic", R"({"name": "New"})");
  EXPECT_THROW(order("messages", R"({"topic": "New"})"), ValueError);
}

TEST_F(InFront, CreatesATopicOnlyWhenItIsRouted) {
  order("topic", R"({"name": "Late", "queues": 2, "routed": false})");
  EXPECT_EQ(front_nameserver.call(probe::route_request("Late")).code, 17);
  EXPECT_THROW(order("inject", R"({"topic": "Late", "body": "one"})"), NeedsFake);
  order("topic", R"({"name": "Late", "routed": true})");
  EXPECT_THAT(front_nameserver.call(probe::route_request("Late")).body.view(), HasSubstr("\"readQueueNums\":2"));
}

TEST_F(InFront, MakesAProxyForgetItsClients) {
  const int32_t stream = front_proxy.open("Telemetry");
  front_proxy.write(stream, probe::settings_command("SIMPLE_CONSUMER", "T", "G"));
  front_proxy.read(stream);
  inject("one");
  order("forget", R"({"node": "proxy"})");
  EXPECT_EQ(front_proxy.finish(stream).grpc_status, 0);
  const auto receive = [&] { return front_proxy.call("ReceiveMessage", probe::receive_message_request("T", "G", 20)); };
  EXPECT_NE(receive().status(), "OK");

  const int32_t again = front_proxy.open("Telemetry");
  front_proxy.write(again, probe::settings_command("SIMPLE_CONSUMER", "T", "G"));
  front_proxy.read(again);
  EXPECT_EQ(receive().status(), "OK");
  EXPECT_THROW(order("forget", R"({"node": ["proxy", "broker-a"]})"), NeedsFake);
}

TEST_F(InFront, AddsAndRemovesSilentMembers) {
  const auto listed = [&] {
    return std::string(broker.call(wire::Frame{.code = 38}.set("consumerGroup", "G")).body.view());
  };
  order("member", R"({"group": "G", "client_id": "first"})");
  order("member", R"({"group": "G", "client_id": "second"})");
  EXPECT_THAT(listed(), testing::AllOf(HasSubstr("first"), HasSubstr("second")));
  order("member", R"({"group": "G", "client_id": "first", "present": false})");
  EXPECT_THAT(listed(), testing::AllOf(testing::Not(HasSubstr("first")), HasSubstr("second")));
}

class InFrontOfTwoBrokers : public testing::Test {
 protected:
  Cluster front_with(std::string_view description) const {
    return Cluster({.description = parse_json(description),
                    .upstream = Upstream{*Address::parse(real.nameserver()), Address::parse(real.proxy())}});
  }

  std::map<std::string, int64_t> permissions_of(std::string_view topic) const {
    const Json route = upstream::body_of(probe::RemotingClient(real.nameserver()).call(probe::route_request(topic)));
    std::map<std::string, int64_t> permissions;
    for (const Json& queues : items(route, "queueDatas")) {
      permissions[text(queues, "brokerName")] = integer(queues, "perm");
    }
    return permissions;
  }

  using Permissions = std::map<std::string, int64_t>;
  Cluster real{{.description = parse_json(R"({"brokers": {"a": {}, "b": {}}, "topics": {"Theirs": {}}})")}};
};

TEST_F(InFrontOfTwoBrokers, NamesEachBrokersProxyInRoutes) {
  const Cluster front =
      front_with(R"({"proxies": 2, "brokers": {"a": {}, "b": {"proxy": "proxy-2"}}, "topics": {"T": {"queues": 1}}})");
  const std::string both = front.proxy();
  const std::string first = both.substr(0, both.find(';'));
  const Json route = probe::GrpcClient(first).call("QueryRoute", parse_json(R"({"topic": {"name": "T"}})")).reply();
  EXPECT_EQ(route.at_pointer("/message_queues/0/broker/endpoints/addresses/0/port"), Address::parse(first)->port);
  EXPECT_EQ(route.at_pointer("/message_queues/1/broker/endpoints/addresses/0/port"),
            Address::parse(both.substr(first.size() + 1))->port);
}

TEST_F(InFrontOfTwoBrokers, AppliesABrokersPermissionToItsOwnTopicsOnly) {
  Cluster front = front_with(
      R"({"brokers": {"a": {}, "b": {"permission": "r"}}, "topics": {"T": {}, "Inbox": {"permission": "w"}}})");
  EXPECT_EQ(permissions_of("T"), (Permissions{{"a", 6}, {"b", 4}}));
  EXPECT_EQ(permissions_of("Theirs"), (Permissions{{"a", 6}, {"b", 6}}));
  front.command("broker", parse_json(R"({"name": "b", "permission": "rw"})"));
  EXPECT_EQ(permissions_of("T"), (Permissions{{"a", 6}, {"b", 6}}));
  EXPECT_EQ(permissions_of("Inbox"), (Permissions{{"a", 2}, {"b", 2}}));
}

TEST_F(InFrontOfTwoBrokers, InjectsOnTheBrokerThatIsDescribedFirst) {
  Cluster front = front_with(R"({"brokers": {"b": {}, "a": {}}, "topics": {"T": {}}})");
  EXPECT_EQ(text(front.command("inject", parse_json(R"({"topic": "T", "body": "one"})")), "broker"), "b");
}

TEST_F(InFrontOfTwoBrokers, MovesATopic) {
  Cluster front = front_with(R"({"topics": {"T": {"brokers": ["a"]}}})");
  front.command("topic", parse_json(R"({"name": "T", "brokers": ["b"]})"));
  EXPECT_EQ(permissions_of("T"), (Permissions{{"b", 6}}));
}

TEST_F(InFrontOfTwoBrokers, GivesAGroupToEveryBrokerThatAProxyMayAsk) {
  const Cluster front = front_with(R"({"brokers": {"a": {}}, "groups": {"G": {"fifo": true}}})");
  const wire::Frame group =
      probe::RemotingClient(real.brokers().back()).call(wire::Frame{.code = 352}.set("group", "G"));
  EXPECT_TRUE(flag(upstream::body_of(group), "consumeMessageOrderly"));
  EXPECT_EQ(permissions_of("%RETRY%G"), (Permissions{{"a", 6}}));
}

TEST_F(InFront, SaysWhatItCannotDo) {
  EXPECT_THAT([&] { order("advance", R"({"ms": 1})"); }, ThrowsMessage<NeedsFake>(HasSubstr("move its clock")));
  EXPECT_THROW(order("reset", "{}"), NeedsFake);
  EXPECT_THROW(order("fault", R"({"on": "send", "do": {"push": {"op": "reconnect"}}})"), NeedsFake);
  EXPECT_THROW(Cluster({.description = parse_json(R"({"brokers": {"other": {}}})"), .upstream = real()}), NeedsFake);
}

TEST_F(InFront, DeletesOnlyWhatCarriesTheMark) {
  order("topic", R"({"name": "mark-T"})");
  order("group", R"({"name": "mark-G"})");
  order("group", R"({"name": "Kept"})");
  upstream::delete_marked(upstream::survey(real().nameserver, std::nullopt, false), "mark-");
  for (const int32_t listing : {21, 201}) {
    const std::string left(broker.call({.code = listing}).body.view());
    EXPECT_THAT(left, HasSubstr("Kept"));
    EXPECT_THAT(left, testing::Not(HasSubstr("mark-")));
  }
}

TEST_F(InFront, NeedsLeaveToGoBeyondLoopback) {
  // Not a loopback address, though it reaches only this host.
  const Address unspecified{"0.0.0.0", real().nameserver.port};
  const auto beyond = ThrowsMessage<UserError>(HasSubstr("not on this host; add --allow-remote"));
  EXPECT_THAT([&] { Cluster({.upstream = Upstream{unspecified}}); }, beyond);
  EXPECT_THAT([&] { Cluster({.upstream = Upstream{real().nameserver, unspecified}}); }, beyond);
  const Address advertised{"0.0.0.0", Address::parse(cluster.brokers().front())->port};
  cluster.command("broker", JsonObject{{"name", "broker-a"}, {"advertise", advertised.to_string()}});
  EXPECT_THAT([&] { Cluster({.upstream = real()}); }, beyond);

  const Cluster allowed({.upstream = Upstream{unspecified, std::nullopt, true}});
  EXPECT_EQ(probe::RemotingClient(allowed.brokers().front()).call(probe::send_request("T", "one")).code, 0);
  EXPECT_EQ(allowed.proxy(), "");
}

TEST_F(InFront, NamesAServerThatDoesNotAnswer) {
  command("stop", R"({"node": "proxy"})");
  EXPECT_THAT([&] { Cluster({.upstream = real()}); },
              ThrowsMessage<UserError>(HasSubstr(cluster.proxy() + " refused")));
}

}  // namespace
}  // namespace rmqconform
