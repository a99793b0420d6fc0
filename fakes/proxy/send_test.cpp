#include "fakes/model/sending.hpp"
#include "fakes/proxy/test_rig.hpp"

namespace rmqconform::proxy::tests {

struct ProxySend : testing::Test, Rig {
  v2::Code end(std::string_view id, std::string_view resolution, std::string_view source = "SOURCE_CLIENT") {
    return code_of("EndTransaction",
                   fmt::format("topic {{ name: 'Orders' }} transaction_id: '{}' resolution: {} source: {}", id,
                               resolution, source));
  }
};

TEST_F(ProxySend, AMessageArrivesWithAllThatItWasSentWith) {
  add_topic(MessageType::normal);
  join();
  send("zero");
  const auto sent = send("hello", "tag: 'new' keys: ['a', 'b'] born_host: 'laptop' born_timestamp { seconds: 5 }",
                         "user_properties { key: 'colour' value: 'red' }");
  EXPECT_EQ(sent.entries(0).ShortDebugString(),
            R"(status { code: OK message: "OK" } message_id: "hello" transaction_id: "hello" offset: 1)");
  const Received got = receive();
  ASSERT_THAT(got.bodies, ElementsAre("zero", "hello"));
  EXPECT_THAT(got.messages[1].user_properties(), ElementsAre(testing::Pair("colour", "red")));
  EXPECT_THAT(got.system(1).ShortDebugString(),
              HasSubstr(R"(tag: "new" keys: "a" keys: "b" message_id: "hello" body_digest { type: MD5 checksum: )"
                        R"("5D41402ABC4B2A76B9719D911017C592" } body_encoding: IDENTITY message_type: NORMAL )"
                        R"(born_timestamp { seconds: 5 } born_host: "laptop" store_timestamp { seconds: 1700000000 } )"
                        R"(store_host: "127.0.0.1:10911")"));
  EXPECT_EQ(got.system(1).delivery_attempt(), 1);
}

TEST_F(ProxySend, EachTypeArrivesWithWhatMakesItThatType) {
  add_topic(MessageType::mixed);
  join();
  const std::vector<std::pair<std::string, v2::MessageType>> cases = {{R"(message_group: "cart")", v2::FIFO},
                                                                      {R"(lite_topic: "chat")", v2::LITE},
                                                                      {"priority: 0", v2::PRIORITY},
                                                                      {"delivery_timestamp { seconds: 5 }", v2::DELAY},
                                                                      {R"(trace_context: "span")", v2::NORMAL}};
  for (const auto& [field, type] : cases) {
    send("one", field);
    const Received got = receive();
    EXPECT_THAT(got.system().ShortDebugString(), HasSubstr(field));
    EXPECT_EQ(got.system().message_type(), type);
  }
}

TEST_F(ProxySend, AMessageFromTheOtherProtocolArrivesAsText) {
  add_topic(MessageType::normal);
  join();
  Message message{.topic = "Orders", .body = Bytes("packed"), .sys_flag = sys_flag::compressed};
  message.properties.set("note", "caf\xE9");
  model::send(broker, message);
  const Received got = receive();
  ASSERT_THAT(got.bodies, ElementsAre("packed"));
  EXPECT_EQ(got.system().body_encoding(), v2::GZIP);
  EXPECT_EQ(got.messages[0].user_properties().at("note"), "caf\uFFFD");
}

TEST_F(ProxySend, RefusesWhatBreaksARuleAndStoresNothing) {
  add_topic(MessageType::mixed);
  const std::string long_text(64, 'x');
  const std::vector<std::pair<std::string, v2::Code>> cases = {
      {"", v2::MESSAGE_CORRUPTED},
      {"messages { topic { name: 'no spaces' } }", v2::ILLEGAL_TOPIC},
      {"messages { topic { name: 'TBW102' } }", v2::ILLEGAL_TOPIC},
      {message_text("a") + "messages { topic { name: 'Other' } }", v2::MESSAGE_CORRUPTED},
      {message_text(""), v2::MESSAGE_BODY_EMPTY},
      {message_text(" "), v2::ILLEGAL_MESSAGE_ID},
      {message_text("a", "tag: 'a|b'"), v2::ILLEGAL_MESSAGE_TAG},
      {message_text("a", "keys: ' '"), v2::ILLEGAL_MESSAGE_KEY},
      {message_text("a", "keys: '\\302\\205'"), v2::ILLEGAL_MESSAGE_KEY},
      {message_text("a", "message_group: '" + long_text + "'"), v2::ILLEGAL_MESSAGE_GROUP},
      {message_text("a", "lite_topic: 'x" + long_text + "'"), v2::ILLEGAL_LITE_TOPIC},
      {message_text("a", "lite_topic: 'a%b'"), v2::ILLEGAL_LITE_TOPIC},
      {message_text("a", "", "user_properties { key: 'TAGS' value: 'a' }"), v2::ILLEGAL_MESSAGE_PROPERTY_KEY},
      {message_text("a", "tag: '" + std::string(16385, 'x') + "'"), v2::MESSAGE_PROPERTIES_TOO_LARGE},
      {message_text("a", "delivery_timestamp { seconds: 1700086401 }"), v2::ILLEGAL_DELIVERY_TIME},
      {message_text("a", "message_type: TRANSACTION delivery_timestamp {}"), v2::BAD_REQUEST},
  };
  for (const auto& [request, code] : cases) {
    EXPECT_EQ(code_of("SendMessage", request), code) << request.substr(0, 200);
  }
  EXPECT_EQ(broker.store.appended(), 0);
}

TEST(ProxySendLimits, ComeFromTheDescription) {
  Rig rig({.limits = {.max_body_size = 4, .store_bytes = 1000}});
  rig.add_topic(MessageType::normal);
  EXPECT_EQ(rig.send("large").status().code(), v2::MESSAGE_BODY_TOO_LARGE);
  EXPECT_EQ(rig.send("fits").status().code(), v2::OK);
  EXPECT_EQ(rig.send("full").status().code(), v2::INTERNAL_SERVER_ERROR);
}

TEST_F(ProxySend, SeveralMessagesGetOneEntryAndOneQueue) {
  add_topic(MessageType::normal, 4);
  const auto sent = start("SendMessage", message_text("a") + message_text("b"))->last<v2::SendMessageResponse>();
  ASSERT_EQ(sent.entries_size(), 1);
  EXPECT_EQ(sent.entries(0).message_id(), "a,b");
  EXPECT_EQ(broker.store.queue("Orders", 0).max_offset(), 2);
}

TEST_F(ProxySend, PlainMessagesGoRoundAndAMessageGroupKeepsItsQueue) {
  add_topic(MessageType::mixed, 4);
  for (int turn = 0; turn < 4; ++turn) {
    EXPECT_EQ(send("plain").entries(0).offset(), 0);
  }
  for (int turn = 1; turn <= 4; ++turn) {
    EXPECT_EQ(send("grouped", "message_group: 'cart-7'").entries(0).offset(), turn);
  }
}

TEST_F(ProxySend, HigherPrioritiesAreReceivedFirst) {
  add_topic(MessageType::priority, 4);
  join();
  send("low", "priority: 0");
  send("top", "priority: 9");
  send("middle", "priority: 2");
  EXPECT_THAT(receive().bodies, ElementsAre("top", "middle", "low"));
}

TEST_F(ProxySend, ADelayedMessageComesOnTimeUnlessRecalled) {
  add_topic(MessageType::delay);
  join();
  send("kept", "delivery_timestamp { seconds: 1700000060 }");
  const std::string handle = send("recalled", "delivery_timestamp { seconds: 1700000060 }").entries(0).recall_handle();
  const std::string recall = "topic { name: 'Orders' } recall_handle: ";
  EXPECT_EQ(start("RecallMessage", recall + "'" + handle + "'")->last<v2::RecallMessageResponse>().message_id(),
            "recalled");
  EXPECT_EQ(code_of("RecallMessage", recall + "'nonsense'"), v2::INTERNAL_SERVER_ERROR);
  timeline.advance(58'000);
  EXPECT_THAT(receive().bodies, IsEmpty());
  timeline.advance(2000);
  const Received got = receive();
  ASSERT_THAT(got.bodies, ElementsAre("kept"));
  EXPECT_EQ(got.system().delivery_timestamp().seconds(), 1700000060);
}

TEST_F(ProxySend, OnlyACommittedTransactionIsDelivered) {
  add_topic(MessageType::transaction);
  join();
  send("yes", "message_type: TRANSACTION");
  send("no", "message_type: TRANSACTION");
  EXPECT_THAT(receive().bodies, IsEmpty());
  EXPECT_EQ(end("yes", "COMMIT"), v2::OK);
  EXPECT_EQ(end("no", "ROLLBACK"), v2::OK);
  EXPECT_EQ(end("no", "COMMIT"), v2::INTERNAL_SERVER_ERROR);
  EXPECT_EQ(end("", "COMMIT"), v2::INVALID_TRANSACTION_ID);
  EXPECT_THAT(receive().bodies, ElementsAre("yes"));
}

TEST_F(ProxySend, AnOpenTransactionIsCheckedThroughWhicheverProxyHasAProducer) {
  add_topic(MessageType::transaction);
  send("open", "message_type: TRANSACTION");
  node = "proxy-2";
  const CallPtr stream = join_as_producer();
  timeline.advance(60'000);
  const auto check = stream->last<v2::TelemetryCommand>().recover_orphaned_transaction_command();
  EXPECT_EQ(check.message().topic().name(), "Orders");
  EXPECT_EQ(end(check.transaction_id(), "COMMIT", "SOURCE_SERVER_CHECK"), v2::OK);
  client = "two";
  join();
  EXPECT_THAT(receive().bodies, ElementsAre("open"));
}

}  // namespace rmqconform::proxy::tests
