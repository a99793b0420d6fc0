#include "base/digest.hpp"
#include "base/text.hpp"
#include "fakes/proxy/test_rig.hpp"

namespace rmqconform::proxy::tests {

const std::string ask_route =
    "topic { name: 'Orders' } endpoints { scheme: IPv4 addresses { host: '10.0.0.1' port: 1 } }";
const std::string of_billing = "group { name: 'Billing' }";

TEST(ProxyRoute, ListsEveryQueueOfMastersAndSlavesAtTheEndpointsThatWereAsked) {
  Rig rig;
  rig.state.add_broker("broker-b", {{"127.0.0.1", 1}, {"127.0.0.1", 2}}).proxies = {"proxy-2"};
  rig.add_topic(MessageType::fifo, 2);
  const auto route = rig.start("QueryRoute", ask_route)->last<v2::QueryRouteResponse>();
  std::vector<std::string> queues;
  for (const v2::MessageQueue& queue : route.message_queues()) {
    EXPECT_THAT(queue.accept_message_types(), ElementsAre(v2::FIFO));
    const v2::Endpoints& endpoints = queue.broker().endpoints();
    queues.push_back(fmt::format("{}/{}/{} {} {}", queue.broker().name(), queue.broker().id(), queue.id(),
                                 v2::AddressScheme_Name(endpoints.scheme()), endpoints.addresses(0).port()));
  }
  EXPECT_THAT(queues, ElementsAre("broker-a/0/0 IPv4 1", "broker-a/0/1 IPv4 1", "broker-b/0/0 IPv6 8082",
                                  "broker-b/0/1 IPv6 8082", "broker-b/1/0 IPv6 8082", "broker-b/1/1 IPv6 8082"));
}

TEST(ProxyRoute, AMissingOrHiddenTopicIsNotFoundAndAnUntypedOneRefusesSends) {
  Rig rig;
  EXPECT_EQ(rig.code_of("QueryRoute", ask_route), v2::TOPIC_NOT_FOUND);
  EXPECT_EQ(rig.send("early").status().code(), v2::MESSAGE_PROPERTY_CONFLICT_WITH_TYPE);
  rig.add_topic(MessageType::unspecified);
  EXPECT_THAT(
      rig.start("QueryRoute", ask_route)->last<v2::QueryRouteResponse>().message_queues(0).accept_message_types(),
      ElementsAre(v2::MESSAGE_TYPE_UNSPECIFIED));
  EXPECT_EQ(rig.send("untyped").status().code(), v2::MESSAGE_PROPERTY_CONFLICT_WITH_TYPE);
  rig.state.hide_route("Orders");
  EXPECT_EQ(rig.code_of("QueryRoute", ask_route), v2::TOPIC_NOT_FOUND);
}

TEST(ProxyRoute, AnAutoCreatedTopicTakesEveryType) {
  Rig rig({.proxy_creates_topics = true});
  const auto route = rig.start("QueryRoute", ask_route)->last<v2::QueryRouteResponse>();
  EXPECT_EQ(route.message_queues(0).accept_message_types_size(), 6);
  for (const char* type : {"", "message_group: 'g'", "priority: 1", "lite_topic: 'a'", "message_type: TRANSACTION"}) {
    EXPECT_EQ(rig.send("any", type).status().code(), v2::OK) << type;
  }
  rig.join("LITE_SIMPLE_CONSUMER");
  rig.start("SyncLiteSubscription", std::string(Rig::orders_of_billing) + "lite_topic_set: 'a'");
  EXPECT_THAT(rig.receive().bodies, ElementsAre("any"));
}

TEST(ProxyRoute, PermissionsGovernSendsAndAssignments) {
  Rig rig;
  rig.add_topic(MessageType::normal, 2);
  rig.join();
  rig.broker.settings.permission = model::permission::read;
  EXPECT_EQ(rig.send("one").status().code(), v2::FORBIDDEN);
  rig.broker.settings.permission = model::permission::write;
  EXPECT_EQ(rig.code_of("QueryAssignment", ask_route + of_billing), v2::FORBIDDEN);
  EXPECT_EQ(rig.receive().status.code(), v2::FORBIDDEN);
}

TEST(ProxyRoute, OnlyFifoGroupsAreAssignedSingleQueues) {
  Rig rig;
  rig.add_topic(MessageType::fifo, 2);
  const auto assigned = [&] {
    const auto reply = rig.start("QueryAssignment", ask_route + of_billing)->last<v2::QueryAssignmentResponse>();
    std::vector<int> ids;
    for (const v2::Assignment& assignment : reply.assignments()) {
      ids.push_back(assignment.message_queue().id());
    }
    return ids;
  };
  EXPECT_THAT(assigned(), ElementsAre(-1));
  rig.broker.set_group({.name = "Billing", .fifo = true});
  EXPECT_THAT(assigned(), ElementsAre(0, 1));
}

TEST(ProxySettings, CarryTheStockValues) {
  Rig rig;
  const auto producer = rig.join_as_producer()->last<v2::TelemetryCommand>();
  EXPECT_EQ(producer.status().code(), v2::OK);
  EXPECT_EQ(producer.settings().publishing().max_body_size(), 4 << 20);
  EXPECT_EQ(producer.settings().backoff_policy().ShortDebugString(),
            "max_attempts: 3 exponential_backoff { initial { nanos: 10000000 } max { seconds: 1 } multiplier: 2 }");
  const v2::Settings consumer = rig.join()->last<v2::TelemetryCommand>().settings();
  EXPECT_EQ(consumer.backoff_policy().max_attempts(), 17);
  EXPECT_EQ(consumer.backoff_policy().customized_backoff().next(17).seconds(), 7200);
  EXPECT_THAT(consumer.subscription().ShortDebugString(),
              HasSubstr("fifo: false receive_batch_size: 32 long_polling_timeout { seconds: 20 } "
                        "lite_subscription_quota: 2000 max_lite_topic_size: 64"));
}

TEST(ProxySettings, QuickOnesSurviveTruncationToSeconds) {
  Rig rig({.quick = true});
  const v2::Settings settings = rig.join()->last<v2::TelemetryCommand>().settings();
  EXPECT_EQ(settings.subscription().long_polling_timeout().seconds(), 1);
  EXPECT_EQ(settings.backoff_policy().customized_backoff().next(17).seconds(), 1);
}

TEST(ProxySettings, BadOnesEndTheStream) {
  Rig rig({.broker = {.auto_create_groups = false}});
  EXPECT_EQ(rig.start("Telemetry", "settings { client_type: PRODUCER }")->grpc_status, 3);
  EXPECT_THAT(rig.join()->grpc_message, HasSubstr("group not found: Billing"));
  rig.broker.set_group({.name = "Billing"});
  EXPECT_THAT(rig.join("LITE_PUSH_CONSUMER")->grpc_message, HasSubstr("regular group cannot use LITE mode"));
  EXPECT_EQ(rig.join("PULL_CONSUMER")->grpc_status, 13);
}

TEST(ProxyClients, AreKnownFromTheirSettingsUntilTheyLeaveOrAreForgotten) {
  Rig rig;
  EXPECT_EQ(rig.code_of("Heartbeat", of_billing), v2::UNRECOGNIZED_CLIENT_TYPE);
  rig.join();
  EXPECT_EQ(rig.code_of("Heartbeat", of_billing), v2::OK);
  EXPECT_EQ(rig.code_of("NotifyClientTermination", of_billing), v2::OK);
  EXPECT_EQ(rig.code_of("Heartbeat", of_billing), v2::UNRECOGNIZED_CLIENT_TYPE);
  const CallPtr stream = rig.join();
  rig.proxies.forget("proxy");
  EXPECT_EQ(stream->grpc_status, 0);
  EXPECT_EQ(rig.code_of("Heartbeat", of_billing), v2::UNRECOGNIZED_CLIENT_TYPE);
}

TEST(ProxyClients, OutlastAMovedClockOnlyWhileConnected) {
  Rig rig;
  const CallPtr stream = rig.join();
  rig.timeline.advance(7'200'000);
  EXPECT_EQ(rig.code_of("Heartbeat", of_billing), v2::OK);
  rig.cancel(stream);
  rig.timeline.advance(120'000);
  EXPECT_EQ(rig.code_of("Heartbeat", of_billing), v2::UNRECOGNIZED_CLIENT_TYPE);
}

TEST(ProxyClients, OnlyConsumersAreKnownToTheOtherProxies) {
  Rig rig;
  rig.join_as_producer();
  rig.client = "two";
  rig.join();
  rig.node = "proxy-2";
  EXPECT_EQ(rig.code_of("Heartbeat", of_billing), v2::OK);
  rig.client = "one";
  EXPECT_EQ(rig.code_of("Heartbeat", ""), v2::UNRECOGNIZED_CLIENT_TYPE);
}

TEST(ProxyClients, GetThePushedCommandsThatConcernThem) {
  Rig rig;
  const CallPtr producer = rig.join_as_producer();
  rig.client = "two";
  const CallPtr consumer = rig.join();
  EXPECT_EQ(rig.proxies.push("proxy", JsonObject{{"op", "stack_trace"}}), 2);
  EXPECT_EQ(rig.proxies.push("proxy", JsonObject{{"op", "reconnect"}, {"group", "Billing"}}), 1);
  EXPECT_TRUE(consumer->last<v2::TelemetryCommand>().has_reconnect_endpoints_command());
  EXPECT_EQ(rig.proxies.push("proxy", JsonObject{{"op", "verify_message"}, {"body", "probe"}}), 1);
  EXPECT_EQ(consumer->last<v2::TelemetryCommand>().verify_message_command().message().body(), "probe");
  EXPECT_TRUE(producer->last<v2::TelemetryCommand>().has_print_thread_stack_trace_command());
  rig.broker.set_group({.name = "Billing", .max_retries = 2});
  EXPECT_EQ(rig.proxies.push("proxy", JsonObject{{"op", "settings"}}), 2);
  EXPECT_EQ(consumer->last<v2::TelemetryCommand>().settings().backoff_policy().max_attempts(), 3);
  rig.proxies.forget("proxy");
  EXPECT_EQ(consumer->grpc_status, 0);
  EXPECT_EQ(rig.proxies.push("proxy", JsonObject{{"op", "settings"}}), 0);
}

TEST(ProxyAdmission, NeedsAClientIdAndAMethodThatTheRealProxyHas) {
  Rig rig;
  EXPECT_EQ(rig.start("PullMessage", "")->grpc_status, 12);
  const CallPtr garbled = std::make_shared<FakeCall>();
  garbled->name = "SendMessage";
  rig.proxies.service("proxy").handle(garbled, Bytes("\x0a\x7f"));
  EXPECT_EQ(garbled->grpc_status, 2);
  rig.client = "";
  EXPECT_EQ(rig.code_of("QueryRoute", ask_route), v2::CLIENT_ID_REQUIRED);
  EXPECT_EQ(rig.join()->last<v2::TelemetryCommand>().status().code(), v2::CLIENT_ID_REQUIRED);
}

TEST(ProxyAdmission, ChecksSignaturesWhereThereAreAccounts) {
  Rig rig({.broker = {.authentication = true}, .accounts = {{"key", {.secret = "secret"}}}});
  rig.add_topic(MessageType::normal);
  EXPECT_EQ(rig.code_of("QueryRoute", ask_route), v2::UNAUTHORIZED);
  const auto signed_by = [&](std::string_view credential, std::string_view secret) {
    const std::string signature = lower(to_hex(hmac_sha1(secret, "20260101T000000Z")));
    rig.more_headers = {{"x-mq-date-time", "20260101T000000Z"},
                        {"authorization", fmt::format("MQv2-HMAC-SHA1 Credential={}, SignedHeaders=x-mq-date-time, "
                                                      "Signature={}",
                                                      credential, signature)}};
    return rig.code_of("QueryRoute", ask_route);
  };
  EXPECT_EQ(signed_by("key", "secret"), v2::OK);
  EXPECT_EQ(signed_by("key/region/service", "secret"), v2::OK);
  EXPECT_EQ(signed_by("key", "guess"), v2::UNAUTHORIZED);
  EXPECT_EQ(signed_by("stranger", "secret"), v2::UNAUTHORIZED);
}

}  // namespace rmqconform::proxy::tests
