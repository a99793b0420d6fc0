#include "fakes/model/sending.hpp"

#include <gmock/gmock.h>

#include <utility>

#include "fakes/model/model.hpp"

namespace rmqconform::model {
namespace {

auto is_refused_with(Code code) {
  return testing::Throws<Refusal>(testing::Property(&Refusal::code, code));
}

class SendingTest : public testing::Test {
 protected:
  using Pairs = std::initializer_list<std::pair<std::string_view, std::string_view>>;

  explicit SendingTest(Settings settings = {}) : model(std::move(settings), timeline, 1) {
    broker.ensure_topic("T", 4);
    model.transaction_checkers.emplace_back([this](Broker&, const Message& half) {
      checks.push_back(half);
      return true;
    });
  }

  Receipt send_to(std::string topic, Pairs properties = {}, int32_t queue_id = 0, size_t size = 4) {
    Message message{
        .topic = std::move(topic), .body = Bytes(std::string(size, 'x')), .queue_id = queue_id, .born_ms = model.now()};
    for (const auto& [key, value] : properties) {
      message.properties.set(key, value);
    }
    return send(broker, std::move(message));
  }

  MessagePtr prepare() { return send_to("T", {{"TRAN_MSG", "true"}, {"PGROUP", "P"}}).stored; }
  void end(const Message& half, bool commit) {
    broker.transactions.end({commit, false, "P", half.log_offset, half.queue_offset});
  }

  int64_t stored_in(std::string_view topic) const { return broker.store.queue(topic, 0).max_offset(); }
  MessagePtr last_in(std::string_view topic) const { return broker.store.queue(topic, 0).at(stored_in(topic) - 1); }

  // Moves the clock by that much, and expects the topic to get one message in the last millisecond.
  void expect_arrival_after(int64_t delay_ms, std::string_view topic) {
    const int64_t before = stored_in(topic);
    timeline.advance(delay_ms - 1);
    EXPECT_EQ(stored_in(topic), before);
    timeline.advance(1);
    ASSERT_EQ(stored_in(topic), before + 1);
  }

  Timeline timeline{[] { return int64_t{1'700'000'000'000}; }};
  Model model;
  Broker& broker = model.add_broker("broker-a", {{"127.0.0.1", 10911}});
  std::vector<Message> checks;
};

TEST_F(SendingTest, RefusesWhatTheRealBrokerRefuses) {
  EXPECT_THAT([&] { send_to("Missing"); }, is_refused_with(Code::topic_not_exist));
  EXPECT_THAT([&] { send_to("not legal"); }, is_refused_with(Code::invalid_parameter));
  EXPECT_THAT([&] { send_to(std::string(128, 'a')); }, is_refused_with(Code::invalid_parameter));
  EXPECT_THAT([&] { send_to("SCHEDULE_TOPIC_XXXX"); }, is_refused_with(Code::no_permission));
  EXPECT_THAT([&] { send_to("T", {}, 4); }, is_refused_with(Code::invalid_parameter));
  EXPECT_THAT([&] { send_to("T", {}, 0, (4U << 20U) + 1); }, is_refused_with(Code::message_illegal));
  EXPECT_THAT([&] { send_to("T", {{"long", std::string(32'768, 'x')}}); }, is_refused_with(Code::message_illegal));
  for (const char* seconds : {"259201", "9223372036854775807", "soon"}) {
    EXPECT_THAT([&] { send_to("T", {{"TIMER_DELAY_SEC", seconds}}); }, is_refused_with(Code::message_illegal));
  }
  EXPECT_EQ(broker.store.appended(), 0);
}

TEST_F(SendingTest, APriorityPicksTheQueueUnlessTheMessageIsOfAnotherType) {
  EXPECT_EQ(send_to("T", {{"_SYS_MSG_PRIORITY_", "9"}}).queue_id, 3);
  const Receipt ordered = send_to("T", {{"_SYS_MSG_PRIORITY_", "2"}, {"__SHARDINGKEY", "k"}});
  EXPECT_EQ(ordered.queue_id, 0);
  EXPECT_EQ(ordered.stored->properties.find("_SYS_MSG_PRIORITY_"), std::nullopt);
}

TEST_F(SendingTest, DelaysByLevelAndByTime) {
  EXPECT_EQ(send_to("T", {{"DELAY", "2"}}).stored->topic, schedule_topic);
  expect_arrival_after(5000, "T");
  send_to("T", {{"DELAY", "99"}});
  expect_arrival_after(7'200'000, "T");
  send_to("T", {{"TIMER_DELIVER_MS", std::to_string(model.now() + 2500)}});
  expect_arrival_after(2500, "T");
  EXPECT_EQ(send_to("T", {{"TIMER_DELIVER_MS", "1"}}).stored->topic, "T");
}

TEST_F(SendingTest, ADelayedLiteMessageJoinsItsLiteQueueWhenItIsDue) {
  send_to("T", {{"__LITE_TOPIC", "room"}, {"TIMER_DELAY_MS", "1500"}});
  expect_arrival_after(1500, lite_queue_name("T", "room"));
}

TEST_F(SendingTest, RecallsOnlyTheNamedMessageAndOnlyInTime) {
  const Receipt recalled = send_to("T", {{"TIMER_DELAY_SEC", "10"}, {"UNIQ_KEY", "A"}});
  const Receipt kept = send_to("T", {{"TIMER_DELAY_SEC", "10"}, {"UNIQ_KEY", "B"}});
  EXPECT_THAT([&] { broker.delays.recall("T", "nonsense"); }, is_refused_with(Code::illegal_operation));
  EXPECT_THAT([&] { broker.delays.recall("BenchmarkTest", kept.recall_handle); },
              is_refused_with(Code::illegal_operation));
  EXPECT_EQ(broker.delays.recall("T", recalled.recall_handle), "A");
  expect_arrival_after(10'000, "T");
  EXPECT_EQ(last_in("T")->properties.get("UNIQ_KEY"), "B");
  EXPECT_THAT([&] { broker.delays.recall("T", kept.recall_handle); }, is_refused_with(Code::illegal_operation));
}

TEST_F(SendingTest, ATransactionIsSettledOnce) {
  const MessagePtr committed = prepare();
  const MessagePtr rolled_back = prepare();
  EXPECT_EQ(stored_in("T"), 0);
  end(*committed, true);
  end(*committed, true);
  end(*rolled_back, false);
  end(*rolled_back, true);
  timeline.advance(3'600'000);
  ASSERT_EQ(stored_in("T"), 1);
  EXPECT_EQ(last_in("T")->properties.get("UNIQ_KEY"), committed->properties.get("UNIQ_KEY"));
  EXPECT_EQ(last_in("T")->sys_flag, sys_flag::transaction_commit);
  EXPECT_THAT(checks, testing::IsEmpty());
}

TEST_F(SendingTest, AnEndMustNameItsHalfMessageExactly) {
  const MessagePtr half = prepare();
  for (const TransactionEnd& wrong : {TransactionEnd{true, false, "other", half->log_offset, 0},
                                      {true, false, "P", half->log_offset + 1, 0},
                                      {true, false, "P", half->log_offset, 1}}) {
    EXPECT_THAT([&] { broker.transactions.end(wrong); }, is_refused_with(Code::system_error));
  }
  EXPECT_EQ(stored_in("T"), 0);
}

TEST_F(SendingTest, ACheckHasNewOffsetsThatCommit) {
  const MessagePtr half = prepare();
  timeline.advance(6000);
  ASSERT_EQ(checks.size(), 1);
  EXPECT_EQ(checks[0].topic, "T");
  EXPECT_NE(checks[0].log_offset, half->log_offset);
  end(checks[0], true);
  EXPECT_EQ(last_in("T")->properties.get("TRANSACTION_CHECK_TIMES"), "1");
  EXPECT_EQ(checks[0].properties.get("WAIT"), "false");
  EXPECT_EQ(last_in("T")->properties.find("WAIT"), half->properties.find("WAIT"));
}

TEST_F(SendingTest, ATransactionIsGivenUpAfterFifteenChecks) {
  prepare();
  timeline.advance(3'600'000);
  EXPECT_EQ(checks.size(), 15);
  EXPECT_EQ(stored_in(abandoned_transaction_topic), 1);
  EXPECT_EQ(stored_in("T"), 0);
}

TEST_F(SendingTest, SendBackWaitsLongerEachTimeAndEndsInTheDeadLetterTopic) {
  send_back(broker, {"G", send_to("T").stored->log_offset, "first", 0, 2});
  expect_arrival_after(10'000, "%RETRY%G");
  send_back(broker, {"G", last_in("%RETRY%G")->log_offset, "second", 0, 2});
  expect_arrival_after(30'000, "%RETRY%G");
  send_back(broker, {"G", last_in("%RETRY%G")->log_offset, "third", 0, 2});
  const MessagePtr dead = last_in("%DLQ%G");
  ASSERT_TRUE(dead);
  EXPECT_EQ(dead->reconsume_times, 3);
  EXPECT_EQ(dead->properties.get("RETRY_TOPIC"), "T");
  EXPECT_EQ(dead->properties.get("ORIGIN_MESSAGE_ID"), "first");
  EXPECT_THAT([&] { send_back(broker, {"G", 1}); }, is_refused_with(Code::system_error));
}

TEST_F(SendingTest, ResetEndsDelaysAndChecks) {
  send_to("T", {{"DELAY", "1"}});
  prepare();
  model.reset([](std::string_view) { return false; });
  EXPECT_EQ(timeline.next_due(), std::nullopt);
  EXPECT_EQ(broker.find_topic("T"), nullptr);
}

class QuickSendingTest : public SendingTest {
 protected:
  QuickSendingTest()
      : SendingTest({.broker = {.auto_create_topics = true}, .quick = true, .limits = {.store_bytes = 50'000}}) {}
};

TEST_F(QuickSendingTest, ShortensRetriesAndChecks) {
  broker.set_group({.name = "Slow", .retry_delays_ms = {700}});
  const int64_t log_offset = send_to("T").stored->log_offset;
  send_back(broker, {"G", log_offset});
  expect_arrival_after(100, "%RETRY%G");
  send_back(broker, {"Slow", log_offset});
  expect_arrival_after(700, "%RETRY%Slow");
  prepare();
  timeline.advance(2000);
  EXPECT_EQ(checks.size(), 2);
}

TEST_F(QuickSendingTest, WaitsForAProducerToConnect) {
  auto checkers = std::exchange(model.transaction_checkers, {});
  prepare();
  timeline.advance(30'000);
  model.transaction_checkers = std::move(checkers);
  timeline.advance(60'000);
  EXPECT_EQ(checks.size(), 15);
}

TEST_F(QuickSendingTest, MakesATopicFromTheTemplate) {
  send_to("New");
  const Route route = model.route("New");
  ASSERT_EQ(route.size(), 1);
  EXPECT_EQ(route[0].write_queues, 4);
  EXPECT_EQ(route[0].permission, permission::read_write);
}

TEST_F(QuickSendingTest, AFullStoreRefusesSendsButStillDeliversWhatWaits) {
  send_to("T", {{"DELAY", "1"}}, 0, 20'000);
  send_to("T", {}, 1, 20'000);
  EXPECT_THAT([&] { send_to("T", {}, 1, 20'000); }, is_refused_with(Code::service_not_available));
  const std::vector<Message> parts(2, Message{.body = Bytes(std::string(5000, 'x'))});
  EXPECT_THAT([&] { send_batch(broker, {.topic = "T"}, parts); }, is_refused_with(Code::service_not_available));
  expect_arrival_after(1000, "T");
  EXPECT_EQ(stored_in("T"), 1);
  EXPECT_LE(broker.store.used_bytes(), 50'000);
}

}  // namespace
}  // namespace rmqconform::model
