#include "fakes/proxy/test_rig.hpp"

namespace rmqconform::proxy::tests {

struct ProxyReceive : testing::Test, Rig {
  ProxyReceive() {
    add_topic(MessageType::normal);
    stream = join();
  }

  // How far the clock moves before an empty poll is answered.
  static int64_t poll_time_ms(Rig& rig, std::string_view more) {
    const int64_t start_ms = rig.timeline.now();
    const CallPtr call = rig.poll(Rig::for_ten_seconds, more);
    while (call->is_open()) {
      rig.timeline.advance(50);
    }
    EXPECT_EQ(Received(*call).status.code(), v2::MESSAGE_NOT_FOUND);
    EXPECT_TRUE(call->last<v2::ReceiveMessageResponse>().has_delivery_timestamp());
    return rig.timeline.now() - start_ms;
  }

  CallPtr stream;
};

TEST_F(ProxyReceive, APollIsKeptWithinItsLimitsAndEndsBeforeItsDeadline) {
  EXPECT_EQ(poll_time_ms(*this, "long_polling_timeout { seconds: 1 }"), 5000);
  EXPECT_EQ(poll_time_ms(*this, "long_polling_timeout { seconds: 99 }"), 20'000);
  deadline_ms = 8000;
  EXPECT_EQ(poll_time_ms(*this, "long_polling_timeout { seconds: 8 }"), 7000);
  deadline_ms = 4999;
  EXPECT_EQ(receive().status.code(), v2::ILLEGAL_POLLING_TIME);
}

TEST_F(ProxyReceive, QuickWaivesTheFloors) {
  EXPECT_EQ(receive("invisible_duration { seconds: 9 }").status.code(), v2::ILLEGAL_INVISIBLE_TIME);
  Rig quick({.quick = true});
  quick.add_topic(MessageType::normal);
  quick.join();
  quick.deadline_ms = 4000;
  EXPECT_EQ(poll_time_ms(quick, "long_polling_timeout { seconds: 30 }"), 1000);
  quick.send("one");
  EXPECT_THAT(quick.receive("batch_size: 1 invisible_duration { seconds: 1 }").bodies, ElementsAre("one"));
}

TEST_F(ProxyReceive, ASendWakesOnePollThatWasNotCancelled) {
  const CallPtr cancelled = poll();
  const CallPtr first = poll();
  const CallPtr second = poll();
  cancel(cancelled);
  send("one");
  EXPECT_THAT(cancelled->written, IsEmpty());
  EXPECT_THAT(Received(*first).bodies, ElementsAre("one"));
  EXPECT_TRUE(second->is_open());
}

TEST_F(ProxyReceive, ABatchReachesAsManyPollsAsItTakesAndEndingPollsAnswersTheRest) {
  std::vector<CallPtr> polls;
  for (const int size : {0, 1, 1, 1}) {
    polls.push_back(poll(fmt::format("batch_size: {} auto_renew: true", size)));
  }
  start("SendMessage", message_text("a") + message_text("b"));
  EXPECT_THAT(Received(*polls[1]).bodies, ElementsAre("a"));
  EXPECT_THAT(Received(*polls[2]).bodies, ElementsAre("b"));
  EXPECT_TRUE(polls[3]->is_open());
  broker.waiters.end_polls();
  EXPECT_EQ(Received(*polls[3]).status.code(), v2::MESSAGE_NOT_FOUND);
  EXPECT_EQ(broker.waiters.size(), 0);
}

TEST_F(ProxyReceive, AnUnackedMessageComesBackUnderItsTopicAndItsOldHandleExpires) {
  send("acked");
  send("late");
  const Received first = receive();
  EXPECT_EQ(ack(first.system(0)), v2::OK);
  const CallPtr waiting = poll();
  timeline.advance(10'000);
  const Received again(*waiting);
  ASSERT_THAT(again.bodies, ElementsAre("late"));
  EXPECT_EQ(again.messages[0].topic().name(), "Orders");
  EXPECT_EQ(again.system().delivery_attempt(), 2);

  const auto reply =
      start("AckMessage", fmt::format("{} entries {{ {} }} entries {{ {} }} entries {{}}", orders_of_billing,
                                      naming(first.system(1)), naming(again.system())))
          ->last<v2::AckMessageResponse>();
  EXPECT_EQ(reply.status().code(), v2::MULTIPLE_RESULTS);
  EXPECT_EQ(reply.entries(0).status().code(), v2::INVALID_RECEIPT_HANDLE);
  EXPECT_EQ(reply.entries(1).status().code(), v2::OK);
  EXPECT_EQ(reply.entries(2).status().code(), v2::INTERNAL_SERVER_ERROR);
  timeline.advance(60'000);
  EXPECT_THAT(receive().bodies, IsEmpty());
}

TEST_F(ProxyReceive, OnlyTheNewHandleAcksAMessageWhoseTimeWasChanged) {
  send("one");
  const v2::SystemProperties old = receive().system();
  hide(old, 20);
  EXPECT_EQ(ack(old), v2::OK);
  timeline.advance(19'999);
  EXPECT_THAT(receive().bodies, IsEmpty());
  timeline.advance(1);
  v2::SystemProperties again = receive().system();
  again.set_receipt_handle(hide(again, 20).receipt_handle());
  EXPECT_EQ(ack(again), v2::OK);
  timeline.advance(60'000);
  EXPECT_THAT(receive().bodies, IsEmpty());
}

TEST_F(ProxyReceive, SuspendingCostsNoAttempt) {
  send("one");
  hide(receive().system(), 1, true);
  timeline.advance(1000);
  EXPECT_EQ(receive().system().delivery_attempt(), 1);
}

TEST_F(ProxyReceive, APushConsumersMessageIsRenewedAndItsFirstHandleStillWorks) {
  send("slow");
  const Received held = receive(renewing);
  timeline.advance(7'200'000);
  EXPECT_THAT(receive().bodies, IsEmpty());
  EXPECT_EQ(ack(held.system()), v2::OK);
  timeline.advance(36'000'000);
  EXPECT_THAT(receive().bodies, IsEmpty());
}

TEST_F(ProxyReceive, RenewalEndsAfterThreeHours) {
  send("stuck");
  receive(renewing);
  timeline.advance(int64_t{5} * 3'600'000);
  EXPECT_THAT(receive().bodies, ElementsAre("stuck"));
}

TEST_F(ProxyReceive, WhatALeavingPushConsumerHeldOrWaitedForGoesToOthers) {
  send("held");
  receive(renewing);
  const CallPtr left_open = poll(renewing);
  start("NotifyClientTermination", "group { name: 'Billing' }");
  send("awaited");
  EXPECT_EQ(Received(*left_open).status.code(), v2::MESSAGE_NOT_FOUND);
  client = "two";
  join();
  timeline.advance(1000);
  EXPECT_THAT(receive().bodies, UnorderedElementsAre("held", "awaited"));
}

TEST_F(ProxyReceive, AMessageIsBuriedWhenItsAttemptsAreUsedUp) {
  broker.set_group({.name = "Billing", .max_retries = 1});
  send("poison");
  for (int attempt = 1; attempt <= 2; ++attempt) {
    EXPECT_EQ(receive().system().delivery_attempt(), attempt);
    timeline.advance(10'000);
  }
  EXPECT_EQ(receive().status.message(), "no match message");
  timeline.advance(60'000);
  EXPECT_THAT(receive().bodies, IsEmpty());
  EXPECT_EQ(dead_letters(), 1);
}

TEST_F(ProxyReceive, FiltersByExactTagAndBySql) {
  // These two tags have one hash code.
  send("wanted", "tag: 'Aa'");
  send("twin", "tag: 'BB'");
  send("other", "tag: 'C'");
  EXPECT_THAT(receive(for_ten_seconds, "filter_expression { expression: 'Aa || D' }").bodies, ElementsAre("wanted"));
  send("small", "", "user_properties { key: 'size' value: '1' }");
  send("large", "", "user_properties { key: 'size' value: '9' }");
  EXPECT_THAT(receive(for_ten_seconds, "filter_expression { type: SQL expression: 'size > 5' }").bodies,
              ElementsAre("large"));
  EXPECT_EQ(receive(for_ten_seconds, "filter_expression { expression: '||' }").status.code(),
            v2::ILLEGAL_FILTER_EXPRESSION);
  EXPECT_EQ(receive(for_ten_seconds, "filter_expression { type: SQL expression: 'size >' }").status.code(),
            v2::INTERNAL_SERVER_ERROR);
}

TEST_F(ProxyReceive, AFifoQueueIsBlockedUntilItsBatchIsSettled) {
  broker.set_group({.name = "Billing", .fifo = true});
  send("one");
  send("two");
  const Received batch = receive();
  send("three");
  const CallPtr waiting = poll();
  EXPECT_EQ(ack(batch.system(0)), v2::OK);
  EXPECT_TRUE(waiting->is_open());
  EXPECT_EQ(forward(batch.system(1)), v2::OK);
  EXPECT_THAT(Received(*waiting).bodies, ElementsAre("three"));
  EXPECT_EQ(dead_letters(), 1);
}

TEST_F(ProxyReceive, ARepeatedAttemptIdGetsItsFifoBatchAgainAtNoCost) {
  broker.set_group({.name = "Billing", .fifo = true});
  send("one");
  receive(for_ten_seconds, "attempt_id: 'a'");
  EXPECT_THAT(receive(for_ten_seconds, "attempt_id: 'b'").bodies, IsEmpty());
  EXPECT_EQ(receive(for_ten_seconds, "attempt_id: 'a'").system().delivery_attempt(), 1);
  timeline.advance(10'000);
  EXPECT_EQ(receive(for_ten_seconds, "attempt_id: 'b'").system().delivery_attempt(), 2);
}

TEST_F(ProxyReceive, AHandleFromBeforeAResetSucceedsAndTouchesNothing) {
  send("old-0");
  send("old-1");
  const Received old = receive(renewing);
  state.reset([](std::string_view) { return false; });
  proxies.stop_renewing();
  add_topic(MessageType::normal);
  EXPECT_EQ(ack(old.system(1)), v2::OK);
  send("new");
  EXPECT_THAT(receive().bodies, ElementsAre("new"));
  EXPECT_EQ(ack(old.system(0)), v2::OK);
  EXPECT_EQ(hide(old.system(0), 1).status().code(), v2::OK);
  timeline.advance(11'000);
  EXPECT_THAT(receive().bodies, ElementsAre("new"));
}

}  // namespace rmqconform::proxy::tests
