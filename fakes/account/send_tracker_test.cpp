#include "fakes/account/traffic_fixture.hpp"

namespace rmqconform::account::test {
namespace {

const JsonObject one = Traffic::message("A");
const JsonObject one_again = Traffic::message("B", R"("body_hash": "A")");
constexpr Options chaos{.sends_must_be_stored = true};

TEST(Sends, AProducerAloneLeavesItsMessagesWaiting) {
  const Report report = Traffic().store(7).report();
  EXPECT_EQ(totals_of(report), "attempted=7 stored=7 waiting=7");
  EXPECT_EQ(causes_of(report), Causes());
  ASSERT_EQ(report.examples.size(), 5U);
  EXPECT_EQ(report.examples[0].message_id, "m0");
}

TEST(Sends, ARefusedSendWarnsUnlessARetryIsStored) {
  Traffic traffic;
  traffic.send(one, busy).send(one, busy);
  const Report report = traffic.report();
  EXPECT_EQ(totals_of(report), "attempted=1 never_stored=1");
  EXPECT_EQ(report.findings.at(0).text, "1 message to T was never stored: the last attempt got SYSTEM_BUSY");
  EXPECT_THAT(report.findings.at(0).seqs, testing::ElementsAre(1, 3));
  EXPECT_EQ(traffic.causes(), Causes{"send-refused 1"});
  EXPECT_EQ(traffic.causes(chaos), Causes{"FAIL send-refused 1"});
  EXPECT_EQ(traffic.send(one).totals(), "attempted=1 stored=1 waiting=1");
  EXPECT_EQ(traffic.causes(chaos), Causes());
}

TEST(Sends, OnlyWholeTrafficProvesThatAnUnansweredSendWasNotStored) {
  Traffic traffic;
  traffic.send(one, cut_off);
  EXPECT_EQ(traffic.causes(chaos), Causes{"FAIL send-refused 1"});
  EXPECT_EQ(traffic.causes({.whole = false, .sends_must_be_stored = true}), Causes{"send-unanswered 1"});
  EXPECT_EQ(traffic.pop(Traffic::stored(0, "A")).ack("A").totals(capture), "attempted=1 stored=1");
}

TEST(Sends, ACaptureMayEndBeforeTheReply) {
  Traffic traffic;
  traffic.begin({{"op", "send"}, {"messages", Traffic::list(one)}});
  traffic.send(Traffic::message("B"), R"("outcome": "oneway", "status": null)");
  EXPECT_EQ(traffic.totals(capture), "attempted=2 unconfirmed=2");
  traffic.now_ms += 5000;
  EXPECT_EQ(traffic.add("route").causes(capture), Causes{"send-unanswered 1"});
}

TEST(Sends, EachMessageOfABatchHasItsOwnResult) {
  const JsonObject batch = {{"messages", JsonArray{one, Traffic::message("B")}}};
  EXPECT_EQ(Traffic().add("send", batch, R"("receipts": [{"status": "OK"}])").totals(),
            "attempted=2 stored=2 waiting=2");
  EXPECT_EQ(Traffic()
                .add("send", batch,
                     R"("status": "MULTIPLE_RESULTS", "receipts": [{"status": "OK"}, {"status": "SYSTEM_BUSY"}])")
                .totals(),
            "attempted=2 stored=1 never_stored=1 waiting=1");
}

TEST(Sends, MessagesWithNoIdAreToldApartByTheirReceipts) {
  const std::string batch = R"("batch": true, "messages": [{"body_hash": "x"}, {"body_hash": "y"}], )";
  Traffic traffic;
  traffic.add("send", {}, batch + std::string(busy)).add("send", {}, batch + std::string(busy));
  EXPECT_EQ(traffic.totals(), "attempted=2 never_stored=2");
  traffic.add("send", {}, batch + R"("receipts": [{"offset_message_id": "1"}, {"offset_message_id": "2"}])");
  EXPECT_EQ(traffic.totals(), "attempted=2 stored=2 waiting=2");
}

TEST(Duplicates, SaysWhetherAFailureForcedTheResend) {
  for (const std::string_view failure :
       {reply_lost, std::string_view(R"("status": "FLUSH_DISK_TIMEOUT")"), std::string_view(R"("latency_ms": 3200)")}) {
    const Report report = Traffic().send(one, failure).send(one).report();
    EXPECT_EQ(totals_of(report), "attempted=1 stored=1 stored_twice=1 waiting=1");
    EXPECT_TRUE(report.findings.at(0).forced) << failure;
  }
  const Report report = Traffic().send(one).send(one).send(one).report();
  EXPECT_EQ(causes_of(report), Causes{"resent-after-ok 1"});
  EXPECT_FALSE(report.findings.at(0).forced);
}

TEST(Duplicates, OneIdWithAnotherBodyOrTopicIsAnotherMessage) {
  EXPECT_EQ(
      Traffic().send(one).send(Traffic::message("A", R"("body_hash": "2")")).send(one, R"("topic": "U")").totals(),
      "attempted=3 stored=3 waiting=3");
}

TEST(Duplicates, DeliveriesShowThemWithoutTheSends) {
  Traffic traffic;
  traffic.pop(Traffic::stored(0, "A")).pop(Traffic::stored(0, "A")).pop(Traffic::stored(1, "A", R"("attempt": 2)"));
  EXPECT_EQ(traffic.causes(capture), Causes());
  EXPECT_EQ(traffic.pop(Traffic::stored(2, "A")).causes(capture), Causes{"found-twice 1"});
}

TEST(Duplicates, OneThatTheTestAskedForIsOnlyCounted) {
  Traffic traffic;
  traffic.store(1).pop(Traffic::stored(0)).ack("m0").command("redeliver", "").pop(Traffic::stored(1, "m0")).ack("m0");
  EXPECT_EQ(traffic.totals(), "attempted=1 stored=1 stored_twice=1");
  EXPECT_EQ(traffic.causes(), Causes());
}

TEST(Resends, TheSameContentUnderANewIdIsOneMessage) {
  EXPECT_EQ(Traffic().send(one, busy).send(one_again).totals(), "attempted=1 stored=1 waiting=1");
  EXPECT_EQ(Traffic().send(one, reply_lost).send(one_again).causes(), Causes{"resent-with-new-id 1"});
  EXPECT_EQ(Traffic().send(one, busy).send(one_again, busy).totals(), "attempted=2 never_stored=2");

  Traffic hung;
  const size_t first = hung.begin({{"op", "send"}, {"messages", Traffic::list(one)}});
  hung.send(one_again).end(first, {}, cut_off);
  EXPECT_EQ(hung.totals(), "attempted=1 stored=1 waiting=1");
}

TEST(Resends, AContentThatRepeatsAnywayHidesNoLoss) {
  const JsonObject third = Traffic::message("C", R"("body_hash": "A")");
  EXPECT_EQ(Traffic().send(one, busy).send(one_again).send(third).causes(chaos), Causes{"send-maybe-repeated 1"});
  EXPECT_EQ(Traffic().send(third).send(one, busy).send(one_again).causes(chaos), Causes{"send-maybe-repeated 1"});
  EXPECT_EQ(Traffic().send(one_again).send(one, busy).causes(chaos), Causes{"FAIL send-refused 1"});
}

TEST(Resends, AKeyAloneSettlesNothing) {
  const JsonObject created = Traffic::message("A", R"("keys": ["order-7"])");
  EXPECT_EQ(Traffic().send(created, busy).send(Traffic::message("B", R"("keys": ["order-7"])")).causes(chaos),
            Causes{"send-maybe-repeated 1"});
  EXPECT_EQ(Traffic()
                .send(created, busy)
                .send(Traffic::message("B", R"("keys": ["order-8"], "body_hash": "A")"))
                .causes(chaos),
            Causes{"FAIL send-refused 1"});
}

Traffic half_message() {
  return Traffic().send(Traffic::message("A", R"("transactional": true)"));
}

TEST(Transactions, OnlyOneThatNeverEndsWarns) {
  const auto ended = [](std::string_view resolution, std::string_view more = "") {
    return half_message().add("end_transaction", {{"message_id", "A"}, {"resolution", resolution}}, more);
  };
  EXPECT_EQ(ended("commit", R"("topic": "RMQ_SYS_TRANS_HALF_TOPIC")").totals(), "attempted=1 stored=1 waiting=1");
  EXPECT_EQ(ended("rollback").totals(), "attempted=1 stored=1");
  EXPECT_EQ(ended("rollback").causes(), Causes());
  EXPECT_EQ(ended("unknown").causes(capture), Causes{"transaction-open 1"});
  EXPECT_EQ(ended("commit", busy).causes(), Causes{"transaction-open 1"});
  EXPECT_EQ(half_message().causes(), Causes{"transaction-open 1"});
  EXPECT_EQ(half_message().causes(capture), Causes());
  EXPECT_EQ(half_message().add("unregister").causes(capture), Causes{"transaction-open 1"});
  EXPECT_EQ(half_message().pop(Traffic::stored(0, "A")).causes(), Causes());
}

TEST(Sends, ADelayedMessageWaitsUnlessItIsRecalled) {
  Traffic traffic;
  traffic.send(Traffic::message("A", R"("type": "DELAY")"), R"("receipts": [{"queue": 0, "queue_offset": 900}])");
  EXPECT_EQ(traffic.query(0).pull(0, 0).totals(), "attempted=1 stored=1 waiting=1");
  EXPECT_EQ(traffic.add("recall", {{"message_id", "A"}}).totals(), "attempted=1 stored=1");
}

TEST(Sends, TracesAreLeftOut) {
  EXPECT_EQ(Traffic()
                .send(one, R"("topic": "RMQ_SYS_TRACE_TOPIC", "status": "TOPIC_NOT_FOUND")")
                .send(one, R"("topic": "OwnTraces", "group": "_INNER_TRACE_PRODUCER-G-PRODUCE-1")")
                .totals(),
            "");
}

TEST(Service, NeedsSomethingUsefulToBeGranted) {
  const auto problem = [](const Traffic& traffic) { return traffic.report().service.problem(); };
  const std::string_view denied = R"("status": "NO_PERMISSION")";
  const std::string_view oneway = R"("outcome": "oneway", "status": null)";
  EXPECT_EQ(problem(Traffic().add("route").add("heartbeat", {}, denied).send(one, denied)),
            "no send, poll or administrative request was granted: the cluster refused 2 requests, such as heartbeat "
            "with NO_PERMISSION");
  EXPECT_NE(problem(Traffic().add("route").add("heartbeat")), "");
  EXPECT_NE(problem(Traffic().add("heartbeat", {}, denied).send(one, oneway)), "");
  EXPECT_NE(problem(Traffic().query(0).pull(0, 0, busy)), "");
  EXPECT_EQ(problem(Traffic().send(one, oneway)), "");
  EXPECT_EQ(problem(Traffic().pull(0, 0, cut_off)), "");
  EXPECT_EQ(problem(Traffic().send(one, denied).send(one)), "");
  EXPECT_EQ(problem(Traffic().add("create_topic")), "");
}

}  // namespace
}  // namespace rmqconform::account::test
