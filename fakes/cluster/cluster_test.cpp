#include <deque>

#include "base/errors.hpp"
#include "fakes/cluster/cluster_fixture.hpp"
#include "fakes/wire/stored_message.hpp"

namespace rmqconform {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

class RunningCluster : public ClusterFixture {};

TEST_F(RunningCluster, JournalsAMessageFromOneProtocolToTheOther) {
  EXPECT_EQ(send("hello").code, 0);
  EXPECT_EQ(grpc_receive().status(), "OK");
  EXPECT_TRUE(journals(R"({"op": "send", "node": "broker-a", "outcome": "answered", "status": "OK", "tls": false})"));
  EXPECT_TRUE(journals(R"({"op": "settings", "method": "Telemetry", "outcome": "answered", "status": "OK"})"));
  EXPECT_TRUE(journals(R"({"op": "receive", "node": "proxy", "messages.body": "hello"})"));
  EXPECT_TRUE(journals(R"({"event": "connected", "node": "proxy"})"));
}

TEST_F(RunningCluster, ServesTlsAndTheVipPort) {
  Address vip = *Address::parse(cluster.brokers().front());
  vip.port -= 2;
  probe::RemotingClient client(vip.to_string(), {.tls = true, .authority_pem = certificate_authority_pem()});
  EXPECT_EQ(client.call(probe::send_request("T", "one")).code, 0);
  EXPECT_TRUE(journals(R"({"op": "send", "node": "broker-a", "tls": true})"));
}

TEST_F(RunningCluster, ALargePullReachesTheClientAndTheJournalWhole) {
  const std::string body(700'000, 'x');
  ASSERT_EQ(broker.call(probe::send_request("T", body)).code, 0);
  const auto pulled = wire::decode_stored_messages(broker.call(probe::pull_request("T", "G", 0)).body);
  ASSERT_EQ(pulled.size(), 1);
  EXPECT_EQ(pulled[0].body.view(), body);
  EXPECT_TRUE(journals(R"({"op": "receive", "messages.body_size": 700000, "malformed": null})"));
}

TEST_F(RunningCluster, AOnewayRequestHasNoReply) {
  wire::Frame request = probe::send_request("T", "one");
  request.oneway = true;
  broker.send(request);
  const int32_t second = broker.send(probe::send_request("T", "two"));
  EXPECT_EQ(broker.next().opaque, second);
  EXPECT_TRUE(journals(R"({"body": "one", "outcome": "oneway", "status": null})"));
  EXPECT_EQ(stored(), 2);
}

TEST_F(RunningCluster, FlagsWhatItLacksAsAGap) {
  EXPECT_EQ(broker.call({.code = 9999}).code, 3);
  EXPECT_EQ(proxy.finish(proxy.begin_bytes("Teleport", "")).grpc_status, 12);
  EXPECT_EQ(journalled(R"({"gap": true})").size(), 2);
}

TEST_F(RunningCluster, LacksAMetricsCollectorAsTheRealProxyDoes) {
  const int32_t call = proxy.begin_bytes("/opentelemetry.proto.collector.metrics.v1.MetricsService/Export", "");
  EXPECT_EQ(proxy.finish(call).grpc_status, 12);
  EXPECT_EQ(journalled(R"({"op": "unknown"})").size(), 1);
  EXPECT_EQ(journalled(R"({"gap": true})").size(), 0);
}

TEST_F(RunningCluster, ClosesOnAMalformedRequest) {
  broker.connection().write("\x7F\xFF\xFF\xFF");
  EXPECT_EQ(broker.connection().read_to_end(), "");
  const int32_t empty = proxy.open("SendMessage");
  proxy.half_close(empty);
  EXPECT_EQ(probe::failure_of([&] { proxy.finish(empty); }), Kind::closed);
  EXPECT_TRUE(journals(R"({"outcome": "malformed", "protocol": "remoting"})"));
  EXPECT_TRUE(journals(R"({"outcome": "malformed", "protocol": "grpc"})"));
}

TEST_F(RunningCluster, APollEndsWithItsClient) {
  proxy.read(open_telemetry());
  proxy.cancel(proxy.begin("ReceiveMessage", probe::receive_message_request("T", "G", 20)));
  broker.send(probe::pull_request("T", "G", 0, 0, 60'000));
  ASSERT_TRUE(journals(R"({"op": "receive", "protocol": "remoting", "outcome": "open"})"));
  broker.connection().close();
  EXPECT_TRUE(journals(R"({"op": "receive", "protocol": "grpc", "outcome": "cancelled"})"));
  EXPECT_TRUE(journals(R"({"op": "receive", "protocol": "remoting", "outcome": "closed"})"));
  EXPECT_TRUE(journals(R"({"event": "disconnected", "node": "broker-a", "by": "client"})"));
  inject("kept");
  EXPECT_EQ(grpc_receive().status(), "OK");
}

TEST_F(RunningCluster, TellsWhoEndedATelemetryStream) {
  const int32_t first = open_telemetry();
  proxy.read(first);
  command("forget", R"({"node": "proxy"})");
  EXPECT_EQ(proxy.finish(first).grpc_status, 0);
  EXPECT_TRUE(journals(R"({"event": "stream_ended", "by": "server", "client_id": {"like": "probe-*"}})"));
  const int32_t second = open_telemetry();
  proxy.half_close(second);
  EXPECT_EQ(proxy.finish(second).grpc_status, 0);
  EXPECT_EQ(journalled(R"({"event": "stream_ended", "by": "client"})").size(), 1);
  EXPECT_EQ(journalled(R"({"event": "stream_ended"})").size(), 2);
}

TEST_F(RunningCluster, JournalsTheServersRequestsAndTheirReplies) {
  broker.call(probe::consumer_heartbeat("me", "G", "T"));
  EXPECT_EQ(broker.next_server_request().code, 40);
  command("push", R"({"op": "running_info", "group": "G"})");
  broker.send(wire::reply_to(broker.next_server_request(), 1, "busy"));
  EXPECT_TRUE(journals(R"({"op": "members_changed", "from": "server", "outcome": "oneway"})"));
  EXPECT_TRUE(journals(R"({"op": "running_info", "from": "server", "outcome": "answered", "remark": "busy"})"));
}

TEST_F(RunningCluster, AStoppedNodeRefusesAndKeepsItsMessages) {
  send();
  EXPECT_THAT([&] { command("stop", R"({"node": ["broker-a", "broker-z"]})"); },
              ThrowsMessage<ValueError>(HasSubstr("unknown node \"broker-z\"")));
  send();
  command("stop", R"({"node": "broker-a"})");
  EXPECT_EQ(probe::failure_of([&] { broker.next(); }), Kind::closed);
  EXPECT_EQ(probe::failure_of([&] { probe::Connection{cluster.brokers().front()}; }), Kind::refused);
  EXPECT_FALSE(flag(command("nodes").at(1), "running"));
  EXPECT_EQ(grpc_send().status(), "OK");
  command("start", R"({"node": "broker-a"})");
  EXPECT_EQ(probe::RemotingClient(cluster.brokers().front()).call(probe::send_request("T", "x")).get("queueOffset"),
            "3");
}

TEST_F(RunningCluster, ABlackHoleSilencesOnlyOpenConnections) {
  send();
  command("black_hole", R"({"node": "broker-a"})");
  broker.send(probe::send_request("T", "lost"));
  EXPECT_TRUE(journals(R"({"body": "lost", "outcome": "dropped"})"));
  EXPECT_EQ(probe::RemotingClient(cluster.brokers().front()).call(probe::send_request("T", "new")).code, 0);
  EXPECT_EQ(stored(), 2);
  command("reset");
  EXPECT_EQ(broker.connection().read_to_end(), "");
}

TEST_F(RunningCluster, ResetLeavesNothingAndClientsKeepWorking) {
  fault(R"({"on": "send", "do": {"delay_ms": 3600000}})");
  const int32_t delayed = broker.send(probe::send_request("T", "old"));
  ASSERT_TRUE(journals(R"({"op": "send"})"));
  command("stop", R"({"node": "nameserver"})");
  command("reset");
  EXPECT_EQ(journalled(R"({"op": "send"})").size(), 0);
  EXPECT_EQ(broker.reply_to(delayed).code, 0);
  EXPECT_EQ(stored(), 0);
  EXPECT_EQ(command("faults"), JsonArray());
  EXPECT_EQ(send().get("queueOffset"), "0");
  EXPECT_EQ(probe::RemotingClient(cluster.nameserver()).call(probe::route_request("T")).code, 0);
}

TEST_F(RunningCluster, APollFromBeforeAResetIsJournalledWhenItDelivers) {
  const int32_t poll = broker.send(probe::pull_request("T", "G", 0, 0, 60'000));
  ASSERT_TRUE(journals(R"({"op": "receive"})"));
  command("reset");
  inject("new");
  EXPECT_EQ(broker.reply_to(poll).code, 0);
  EXPECT_TRUE(journals(R"({"op": "receive", "outcome": "answered", "messages.body": "new"})"));
}

TEST_F(RunningCluster, TheClockRunsByItselfAndCanBeMoved) {
  EXPECT_EQ(broker.call(probe::pull_request("T", "G", 0, 0, 20)).code, 19);
  const int64_t before = cluster.now_us();
  command("advance", R"({"ms": 7200000})");
  EXPECT_GE(cluster.now_us() - before, 7'200'000'000);
  send();
  EXPECT_GE(real(journalled(R"({"op": "send"})").at(0), "time_ms") * 1000, before + 7'200'000'000);
}

TEST(ClusterAddresses, RoutesNameWhatIsAdvertised) {
  Cluster cluster({.description = parse_json(R"({"topics": {"T": {}}, "brokers": {"broker-a": {"proxy": "proxy"}}})"),
                   .advertised = {{"broker-a", {"mq.invalid", 30911}}, {"proxy", {"mq.invalid", 38081}}}});
  const wire::Frame route = probe::RemotingClient(cluster.nameserver()).call(probe::route_request("T"));
  EXPECT_THAT(std::string(route.body.view()), HasSubstr("\"mq.invalid:30911\""));
  const Json nodes = cluster.command("nodes");
  EXPECT_EQ(probe::RemotingClient(text(nodes.at(1), "bound")).call(probe::send_request("T", "one")).code, 0);
  const Json queues =
      probe::GrpcClient(text(nodes.at(2), "bound")).call("QueryRoute", probe::query_route_request("T")).reply();
  EXPECT_THAT(compact(queues), HasSubstr("\"port\":38081"));
}

TEST(ClusterAddresses, ManyClustersShareAProcess) {
  std::deque<Cluster> clusters(150);
  for (Cluster& cluster : clusters) {
    EXPECT_EQ(probe::RemotingClient(cluster.nameserver()).call(probe::route_request("T")).code, 17);
    EXPECT_EQ(cluster.journal().since(0).exchanges.size(), 1);
  }
}

TEST(ClusterAddresses, ListensOnIpv6) {
  const Cluster cluster({.description = parse_json(R"({"ipv6": true, "topics": {"T": {}}})")});
  EXPECT_THAT(cluster.nameserver(), testing::StartsWith("[::1]:"));
  EXPECT_EQ(probe::RemotingClient(cluster.brokers().front()).call(probe::send_request("T", "x")).get("msgId").size(),
            56);
}

TEST(ClusterAddresses, ABusyPortNamesItsNode) {
  const Cluster first;
  const Address taken = *Address::parse(first.proxy());
  EXPECT_THAT([&] { Cluster({.ports = {{"proxy", taken.port}}}); },
              ThrowsMessage<UserError>("proxy cannot listen on " + first.proxy() + ": Address already in use"));
}

TEST(ClusterCommands, EachIsCheckedWithoutACluster) {
  for (const std::string& name : command_names()) {
    EXPECT_THAT([&] { check_command(name, JsonObject{{"no_such_key", 1}}); },
                ThrowsMessage<ValueError>(HasSubstr("no_such_key")))
        << name;
  }
  EXPECT_THAT([] { check_command("restrat", {}); }, ThrowsMessage<ValueError>(HasSubstr("restart")));
}

}  // namespace
}  // namespace rmqconform
