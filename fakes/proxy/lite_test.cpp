#include "fakes/proxy/test_rig.hpp"

namespace rmqconform::proxy::tests {

struct ProxyLite : testing::Test, Rig {
  ProxyLite() {
    add_topic(MessageType::lite, 4);
    configure_group();
    stream = join("LITE_SIMPLE_CONSUMER");
  }

  void configure_group(model::Attributes attributes = {}) {
    model::GroupConfig group{.name = "Billing", .attributes = std::move(attributes)};
    group.set_lite_parent("Orders");
    for (model::Broker& each : state.brokers) {
      each.set_group(group);
    }
  }

  v2::Code sync(std::string_view action, std::string_view lite_topics, std::string_view more = {}) {
    return code_of("SyncLiteSubscription",
                   fmt::format("{} action: {} lite_topic_set: [{}] {}", orders_of_billing, action, lite_topics, more));
  }

  void send_to(std::string_view lite_topic, std::string_view body) {
    ASSERT_EQ(send(body, fmt::format("lite_topic: '{}'", lite_topic)).status().code(), v2::OK);
  }

  std::vector<std::string> consume() {
    const Received got = receive();
    for (const v2::Message& message : got.messages) {
      EXPECT_EQ(ack(message.system_properties()), v2::OK);
    }
    return got.bodies;
  }

  CallPtr stream;
};

TEST_F(ProxyLite, EachActionChangesWhatIsDelivered) {
  const auto send_to_all = [&] {
    for (const char* name : {"a", "b", "c"}) {
      send_to(name, name);
    }
  };
  sync("PARTIAL_ADD", "'a', 'b'");
  send_to_all();
  EXPECT_THAT(consume(), ElementsAre("a", "b"));
  send_to_all();
  sync("PARTIAL_REMOVE", "'a'");
  EXPECT_THAT(consume(), ElementsAre("b"));
  sync("COMPLETE_ADD", "'c'");
  send_to_all();
  EXPECT_THAT(consume(), ElementsAre("c", "c", "c"));
  sync("COMPLETE_REMOVE", "");
  send_to_all();
  EXPECT_THAT(consume(), IsEmpty());
}

TEST_F(ProxyLite, APollWakesForASubscriptionASendAndAnAck) {
  send_to("a", "one");
  CallPtr waiting = poll();
  sync("PARTIAL_ADD", "'a', 'b'");
  const Received first(*waiting);
  ASSERT_THAT(first.bodies, ElementsAre("one"));
  EXPECT_EQ(first.system().lite_topic(), "a");
  waiting = poll();
  send_to("a", "blocked");
  send_to("b", "two");
  EXPECT_THAT(Received(*waiting).bodies, ElementsAre("two"));
  waiting = poll();
  ack(first.system());
  EXPECT_THAT(Received(*waiting).bodies, ElementsAre("blocked"));
  EXPECT_EQ(Received(*waiting).system().queue_offset(), 1);
}

TEST_F(ProxyLite, WithoutItsLiteTopicNoRequestSettlesAMessageWhateverItsOffset) {
  // Gives each of the parent's queues the offsets that the real server would be fooled by.
  for (int index = 0; index < 40; ++index) {
    send_to(std::to_string(index), "other");
  }
  sync("PARTIAL_ADD", "'a'");
  send_to("a", "one");
  const v2::SystemProperties whole = receive().system();
  v2::SystemProperties stripped = whole;
  stripped.clear_lite_topic();
  EXPECT_EQ(ack(stripped), v2::INTERNAL_SERVER_ERROR);
  EXPECT_EQ(hide(stripped, 1).status().code(), v2::INTERNAL_SERVER_ERROR);
  EXPECT_EQ(forward(stripped), v2::INTERNAL_SERVER_ERROR);
  EXPECT_EQ(dead_letters(), 0);

  EXPECT_EQ(hide(whole, 1).status().code(), v2::OK);
  timeline.advance(1000);
  const v2::SystemProperties again = receive().system();
  EXPECT_EQ(again.delivery_attempt(), 2);
  EXPECT_EQ(forward(again), v2::OK);
  timeline.advance(60'000);
  EXPECT_THAT(consume(), IsEmpty());
  EXPECT_EQ(dead_letters(), 1);
}

TEST_F(ProxyLite, OffsetOptionsMoveTheGroup) {
  for (const char* body : {"0", "1", "2"}) {
    send_to("a", body);
  }
  const auto from = [&](std::string_view option) {
    EXPECT_EQ(sync("PARTIAL_ADD", "'a'", fmt::format("offset_option {{ {} }}", option)), v2::OK);
    return consume();
  };
  EXPECT_THAT(from("policy: MAX"), IsEmpty());
  EXPECT_THAT(from("policy: LAST"), IsEmpty());
  EXPECT_THAT(from("timestamp: 1"), IsEmpty());
  EXPECT_THAT(from("tail_n: 1"), ElementsAre("2"));
  EXPECT_THAT(from("offset: 1"), ElementsAre("1", "2"));
  EXPECT_THAT(from("policy: MIN"), ElementsAre("0", "1", "2"));
}

TEST_F(ProxyLite, RefusesBadNamesWrongParentsAndTooManyTopics) {
  EXPECT_EQ(sync("PARTIAL_ADD", "' '"), v2::ILLEGAL_LITE_TOPIC);
  EXPECT_EQ(code_of("SyncLiteSubscription", "group { name: 'Billing' } topic { name: 'Other' }"), v2::ILLEGAL_TOPIC);
  EXPECT_THAT(join("PUSH_CONSUMER")->grpc_message, HasSubstr("lite group must use LITE mode"));
  configure_group({{"lite.sub.client.quota", "1"}});
  std::string names = "'0'";
  for (int index = 1; index <= 300; ++index) {
    names += fmt::format(", '{}'", index);
  }
  EXPECT_EQ(sync("COMPLETE_ADD", names), v2::OK);
  EXPECT_EQ(sync("COMPLETE_ADD", names + ", 'more'"), v2::LITE_SUBSCRIPTION_QUOTA_EXCEEDED);
}

TEST_F(ProxyLite, ANewcomerToAnExclusiveGroupEvictsTheHolderOnAnyProxy) {
  state.add_broker("broker-b", {{"127.0.0.1", 1}});
  add_topic(MessageType::lite);
  configure_group({{"lite.sub.model", "Exclusive"}});
  sync("PARTIAL_ADD", "'a'");
  std::tie(client, node) = std::pair("two", "proxy-2");
  join("LITE_SIMPLE_CONSUMER");
  sync("PARTIAL_ADD", "'a'");
  ASSERT_EQ(stream->written.size(), 2);
  EXPECT_EQ(stream->last<v2::TelemetryCommand>().notify_unsubscribe_lite_command().lite_topic(), "a");

  std::tie(client, node) = std::pair("one", "proxy");
  sync("COMPLETE_ADD", "'a'");
  EXPECT_EQ(stream->written.size(), 3);
  send_to("a", "for-two");
  // Each receive that names no broker asks the next.
  EXPECT_EQ(consume().size() + consume().size(), 0);
  client = "two";
  EXPECT_EQ(consume().size() + consume().size(), 1);
}

TEST_F(ProxyLite, AWildcardGroupGetsEveryLiteTopic) {
  configure_group({{"lite.sub.wildcard", "true"}});
  send_to("a", "before");
  EXPECT_EQ(sync("PARTIAL_ADD", "'a'"), v2::INTERNAL_SERVER_ERROR);
  sync("COMPLETE_ADD", "");
  send_to("b", "after");
  EXPECT_THAT(consume(), ElementsAre("before", "after"));
}

TEST_F(ProxyLite, SubscriptionsEndWithABrokenStreamOrAPushedNotice) {
  sync("PARTIAL_ADD", "'a', 'b'");
  EXPECT_EQ(proxies.push("proxy", JsonObject{{"op", "unsubscribe_lite"}, {"lite_topic", "a"}}), 1);
  send_to("a", "a");
  send_to("b", "b");
  EXPECT_THAT(consume(), ElementsAre("b"));
  cancel(stream);
  send_to("b", "b");
  EXPECT_THAT(consume(), IsEmpty());
}

TEST_F(ProxyLite, APushConsumerMayHoldOnlyAboutAHundredMessages) {
  join("LITE_PUSH_CONSUMER");
  for (int index = 0; index <= 100; ++index) {
    sync("PARTIAL_ADD", fmt::format("'{}'", index));
    send_to(std::to_string(index), "held");
    ASSERT_EQ(receive(renewing).bodies.size(), 1);
  }
  EXPECT_EQ(receive(renewing).status.code(), v2::FORBIDDEN);
}

}  // namespace rmqconform::proxy::tests
