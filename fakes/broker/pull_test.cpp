#include "fakes/broker/node_fixture.hpp"
#include "fakes/broker/push.hpp"

namespace rmqconform::broker {
namespace {

using testing::_;
using testing::ElementsAre;

class PullTest : public NodeTest {
 protected:
  const Fields queue_of_group = {{"consumerGroup", "G"}, {"topic", "T"}, {"queueId", "0"}};

  std::string outcome_of(const Fields& changes) {
    const wire::Frame reply = ask(pull_frame(changes));
    return std::to_string(reply.code) + " " + reply.remark + " " + std::string(reply.get("nextBeginOffset"));
  }
};

TEST_F(PullTest, SaysWhereToGoOnInEveryCase) {
  EXPECT_EQ(outcome_of({}), "19 NO_MESSAGE_IN_QUEUE 0");
  EXPECT_EQ(outcome_of({{"queueOffset", "3"}}), "21 NO_MESSAGE_IN_QUEUE 0");
  ask(send_frame("one"));
  EXPECT_EQ(outcome_of({}), "0 FOUND 1");
  EXPECT_EQ(outcome_of({{"subscription", "red"}}), "20 NO_MATCHED_MESSAGE 1");
  EXPECT_EQ(outcome_of({{"queueOffset", "1"}}), "19 OFFSET_OVERFLOW_ONE 1");
  EXPECT_EQ(outcome_of({{"queueOffset", "2"}}), "21 OFFSET_OVERFLOW_BADLY 1");
  EXPECT_EQ(outcome_of({{"queueOffset", "-1"}}), "21 OFFSET_TOO_SMALL 0");
}

TEST_F(PullTest, RefusesWhatCannotBeRead) {
  EXPECT_THAT(ask(pull_frame({{"topic", "Missing"}})), has_code(17));
  EXPECT_THAT(ask(pull_frame({{"queueId", "2"}})), has_code(29));
  EXPECT_THAT(ask(pull_frame({{"consumerGroup", "not legal"}})), has_code(26));
  state.set_topic({.name = "T", .permission = model::permission::write});
  EXPECT_EQ(ask(pull_frame()).get("forbiddenType"), "3");
  state.set_group({.name = "G", .consume_enabled = false});
  EXPECT_EQ(ask(pull_frame()).get("forbiddenType"), "2");
  state.settings.permission = model::permission::write;
  EXPECT_EQ(ask(pull_frame()).get("forbiddenType"), "1");
}

TEST_F(PullTest, IsHeldUntilAMessageItsTimeOrItsConnectionEnds) {
  const Pending woken = start(pull_frame({{"sysFlag", "6"}}));
  const Pending expired = start(pull_frame({{"sysFlag", "6"}, {"queueId", "1"}}));
  const Pending abandoned = start(pull_frame({{"sysFlag", "6"}}), other_peer);
  node.disconnected(*other_peer);
  EXPECT_FALSE(*woken);
  ask(send_frame("one"));
  EXPECT_THAT(bodies_of(woken->value()), ElementsAre("one"));
  timeline.advance(14'999);
  EXPECT_FALSE(*expired);
  timeline.advance(1);
  EXPECT_THAT(*expired, testing::Optional(has_code(19)));
  EXPECT_FALSE(*abandoned);
  EXPECT_EQ(other_peer.use_count(), 1);
}

TEST_F(PullTest, CommitsOnArrivalOnly) {
  const Pending held = start(pull_frame({{"sysFlag", "7"}, {"commitOffset", "4"}}));
  EXPECT_EQ(ask(14, queue_of_group).get("offset"), "4");
  ask(frame_of(15, queue_of_group, {}, {{"commitOffset", "9"}}));
  timeline.advance(15'000);
  EXPECT_EQ(ask(14, queue_of_group).get("offset"), "9");
}

TEST_F(PullTest, TakesItsFilterFromTheLatestHeartbeat) {
  ask(send_frame("red", {{"i", "TAGS\001red\002n\0011\002"}}));
  ask(send_frame("blue", {{"i", "TAGS\001blue\002n\0012\002"}}));
  const wire::Frame pull = pull_frame({{"sysFlag", "0"}, {"subVersion", "2"}});
  EXPECT_THAT(ask(pull), has_code(24));
  ask(heartbeat_frame("a", "blue", "TAG", 1));
  EXPECT_THAT(ask(pull), has_code(25));
  ask(heartbeat_frame("a", "red", "TAG", 2));
  ask(heartbeat_frame("b", "blue", "TAG", 1), other_peer);
  EXPECT_THAT(bodies_of(ask(pull)), ElementsAre("red"));
  ask(heartbeat_frame("a", "n > 1", "SQL92", 3));
  EXPECT_THAT(bodies_of(ask(pull)), ElementsAre("blue"));
  ask(heartbeat_frame("a", "n >", "SQL92", 4));
  EXPECT_THAT(ask(pull), has_code(27));
  EXPECT_THAT(ask(46, {}, R"({"subscriptionData": {"expressionType": "SQL92", "subString": "n >"}})"), has_code(23));
}

TEST_F(PullTest, AHeartbeatWithoutSubscriptionsKeepsThem) {
  const std::string beat =
      R"({"clientID": "a", "heartbeatFingerprint": 7, "withoutSub": true, "consumerDataSet": [{"groupName": "G"}]})";
  ask(heartbeat_frame("a"));
  ask(34, {}, beat);
  EXPECT_EQ(ask(34, {}, beat).get("IS_SUB_CHANGE"), "false");
  EXPECT_THAT(ask(pull_frame({{"sysFlag", "0"}})), has_code(19));
  node.forget();
  EXPECT_EQ(ask(34, {}, beat).get("IS_SUB_CHANGE"), "true");
}

TEST_F(PullTest, ANewGroupReplaysAYoungQueue) {
  EXPECT_THAT(ask(14, queue_of_group), has_code(22));
  ask(send_frame("one"));
  EXPECT_EQ(ask(14, queue_of_group).get("offset"), "0");
  EXPECT_THAT(ask(frame_of(14, queue_of_group, {}, {{"setZeroIfNotFound", "false"}})), has_code(22));
}

TEST_F(PullTest, FindsOffsetsByTime) {
  const int64_t start_ms = model.now();
  for (int count = 0; count < 3; ++count) {
    ask(send_frame("one"));
    timeline.advance(10);
  }
  const auto search = [&](int64_t after_ms, const char* boundary) {
    const Fields time = {{"timestamp", std::to_string(start_ms + after_ms)}, {"boundaryType", boundary}};
    return ask(frame_of(29, queue_of_group, {}, time)).number("offset");
  };
  EXPECT_EQ(search(10, "LOWER"), 1);
  EXPECT_EQ(search(11, "LOWER"), 2);
  EXPECT_EQ(search(11, "UPPER"), 1);
  EXPECT_EQ(search(99, "LOWER"), 3);
  EXPECT_EQ(ask(30, queue_of_group).get("offset"), "3");
  EXPECT_EQ(ask(32, queue_of_group).number("timestamp"), start_ms);
}

TEST_F(PullTest, AResetOutlastsTheConsumersOwnCommits) {
  ask(send_frame("one"));
  ask(pull_frame());
  EXPECT_THAT(ask(222, {{"topic", "T"}, {"group", "G"}, {"timestamp", "0"}}).body.view(),
              testing::HasSubstr(R"({"brokerName":"broker-a","queueId":0,"topic":"T"}:0)"));
  ask(frame_of(15, queue_of_group, {}, {{"commitOffset", "1"}}));
  EXPECT_EQ(ask(14, queue_of_group).get("offset"), "0");
  EXPECT_EQ(outcome_of({{"queueOffset", "1"}}), "21 OFFSET_RESET 0");
  EXPECT_EQ(outcome_of({}), "0 FOUND 1");
}

TEST_F(PullTest, MembersHearOfEveryChangeButNotOfARepeatedHeartbeat) {
  EXPECT_CALL(*peer, send(has_code(40), _)).Times(5);
  EXPECT_CALL(*other_peer, send(has_code(40), _)).Times(2);
  ask(heartbeat_frame("a"));
  ask(heartbeat_frame("a"));
  EXPECT_THAT(model.route("%RETRY%G"), testing::SizeIs(1));
  ask(heartbeat_frame("b"), other_peer);
  EXPECT_EQ(ask(38, queue_of_group).body.view(), R"({"consumerIdList":["a","b"]})");
  ask(35, {{"clientID", "b"}, {"consumerGroup", "G"}});
  ask(heartbeat_frame("b"), other_peer);
  node.disconnected(*other_peer);
  node.disconnected(*peer);
  EXPECT_EQ(ask(38, queue_of_group).remark, "no consumer for this group, G");
}

TEST_F(PullTest, AMemberThatReconnectedSurvivesItsOldConnection) {
  ask(heartbeat_frame("a"));
  ask(heartbeat_frame("a"), other_peer);
  node.disconnected(*peer);
  EXPECT_EQ(ask(38, queue_of_group).body.view(), R"({"consumerIdList":["a"]})");
}

TEST_F(PullTest, ANoticeMayCloseItsConnection) {
  ask(heartbeat_frame("a"));
  EXPECT_CALL(*peer, send(has_code(40), _)).WillOnce([&] { node.disconnected(*peer); });
  ask(heartbeat_frame("b"), other_peer);
  EXPECT_EQ(ask(38, queue_of_group).body.view(), R"({"consumerIdList":["b"]})");
}

TEST_F(PullTest, ALongClientIdIsNotCopiedForEveryGroupOrQueue) {
  const std::string client_id(size_t{1} << 20U, 'c');
  const JsonArray entries(100, JsonObject());
  EXPECT_THAT(ask(34, {}, compact(JsonObject{{"clientID", client_id}, {"producerDataSet", entries}})).remark,
              testing::HasSubstr("more than 64 MiB"));
  EXPECT_THAT(ask(41, {}, compact(JsonObject{{"clientId", client_id}, {"mqSet", entries}})).remark,
              testing::HasSubstr("more than 64 MiB"));
}

TEST_F(PullTest, ALockHoldsUntilItIsReleasedOrAMinuteOld) {
  const auto granted = [&](int32_t code, const std::string& client_id) {
    const wire::Frame reply =
        ask(code, {},
            R"({"consumerGroup": "G", "mqSet": [{"topic": "T", "queueId": 0}], "clientId": ")" + client_id + "\"}");
    return code == 41 && !items(json_of(reply), "lockOKMQSet").empty();
  };
  EXPECT_TRUE(granted(41, "a"));
  granted(42, "b");
  timeline.advance(59'999);
  EXPECT_FALSE(granted(41, "b"));
  timeline.advance(1);
  EXPECT_TRUE(granted(41, "b"));
  granted(42, "b");
  EXPECT_TRUE(granted(41, "a"));
}

TEST_F(PullTest, PushReachesOnlyTheNamedGroup) {
  ask(heartbeat_frame("a"));
  for (const auto& [operation, code] : std::map<std::string, int32_t>{{"members_changed", 40},
                                                                      {"reset_offset", 220},
                                                                      {"consumer_status", 221},
                                                                      {"running_info", 307},
                                                                      {"verify_message", 309}}) {
    EXPECT_CALL(*peer, send(has_code(code), _));
    EXPECT_EQ(push(node, JsonObject{{"op", operation}, {"group", "G"}}), 1);
    EXPECT_EQ(push(node, JsonObject{{"op", operation}, {"group", "Other"}}), 0);
  }
  EXPECT_EQ(push(node, JsonObject{{"op", "reconnect"}}), 0);
}

}  // namespace
}  // namespace rmqconform::broker
