#include <random>

#include "fakes/broker/node_fixture.hpp"

namespace rmqconform::broker {
namespace {

class AdminTest : public NodeTest {
 protected:
  wire::Frame update_topic(const Fields& changes) {
    return ask(
        frame_of(17, {{"topic", "New"}, {"readQueueNums", "2"}, {"writeQueueNums", "2"}, {"perm", "6"}}, {}, changes));
  }
};

// The expected bodies in this file are the real broker's.
TEST_F(AdminTest, CreatesAndDeletesATopic) {
  EXPECT_THAT(update_topic({{"attributes", "+message.type=FIFO"}}), has_code(0));
  update_topic({});
  EXPECT_EQ(ask(351, {{"topic", "New"}}).body.view(),
            R"({"attributes":{"message.type":"FIFO"},"order":false,"perm":6,"readQueueNums":2,)"
            R"("topicFilterType":"SINGLE_TAG","topicName":"New","topicSysFlag":0,"writeQueueNums":2})");
  ask(send_frame("one", {{"b", "New"}}));
  ask(215, {{"topic", "New"}});
  EXPECT_THAT(ask(351, {{"topic", "New"}}), has_code(17));
  EXPECT_EQ(state.store.used_bytes(), 0);
}

TEST_F(AdminTest, ARefusedTopicIsNotCreated) {
  for (const auto& [change, code] : std::map<Fields, int32_t>{{{{"topic", "TBW102"}}, 29},
                                                              {{{"topic", "a b"}}, 29},
                                                              {{{"readQueueNums", "2000000000"}}, 29},
                                                              {{{"attributes", "+message.type=MIXED"}}, 29},
                                                              {{{"attributes", "+message.type=ODD"}}, 1},
                                                              {{{"attributes", "+odd=1"}}, 1},
                                                              {{{"attributes", "-message.type"}}, 1},
                                                              {{{"attributes", "+reserve.time=-2"}}, 1}}) {
    EXPECT_THAT(update_topic(change), has_code(code)) << change[0].second;
  }
  EXPECT_EQ(state.find_topic("New"), nullptr);
}

TEST_F(AdminTest, CreatesAndDeletesAGroup) {
  ask(200, {}, R"({"groupName": "G", "consumeMessageOrderly": true, "attributes": {"+lite.bind.topic": "T"}})");
  EXPECT_EQ(json_of(ask(352, {{"group", "G"}})), parse_json(R"({
      "attributes": {"lite.bind.topic": "T"}, "brokerId": 0, "consumeBroadcastEnable": true, "consumeEnable": true,
      "consumeFromMinEnable": true, "consumeMessageOrderly": true, "consumeTimeoutMinute": 15, "groupName": "G",
      "groupRetryPolicy": {"type": "CUSTOMIZED"}, "groupSysFlag": 0, "notifyConsumerIdsChangedEnable": true,
      "retryMaxTimes": 16, "retryQueueNums": 1, "whichBrokerWhenConsumeSlowly": 1})"));
  EXPECT_THAT(model.route("%RETRY%G"), testing::IsEmpty());
  state.store.commit("G", "T", 0, 1);
  ask(207, {{"groupName", "G"}, {"cleanOffset", "true"}});
  EXPECT_FALSE(has(member(json_of(ask(201, {})), "subscriptionGroupTable"), "G"));
  EXPECT_THAT(state.store.topics_of("G"), testing::IsEmpty());
}

TEST_F(AdminTest, ReportsProgressInTablesKeyedByQueue) {
  ask(send_frame("one"));
  ask(send_frame("two"));
  ask(pull_frame({{"sysFlag", "5"}, {"commitOffset", "1"}}));
  const std::string queue = R"({"brokerName":"broker-a","queueId":0,"topic":"T"}:)";
  EXPECT_THAT(ask(208, {{"consumerGroup", "G"}}).body.view(),
              testing::HasSubstr(
                  queue + R"({"brokerOffset":2,"consumerOffset":1,"lastTimestamp":1700000000000,"pullOffset":2})"));
  EXPECT_THAT(ask(202, {{"topic", "T"}}).body.view(),
              testing::HasSubstr(queue + R"({"lastUpdateTimestamp":1700000000000,"maxOffset":2,"minOffset":0})"));
  EXPECT_EQ(ask(300, {{"topic", "T"}}).body.view(), R"({"groupList":["G"]})");
}

TEST_F(AdminTest, LooksMessagesUpByKeyAndId) {
  ask(send_frame("one", {{"i", "KEYS\001a b\002UNIQ_KEY\001ID\002"}}));
  ask(send_frame("two", {{"e", "1"}, {"i", "KEYS\001b\002"}}));
  const auto query = [&](const Fields& changes) {
    const Fields usual = {{"topic", "T"}, {"maxNum", "32"}, {"beginTimestamp", "0"}, {"endTimestamp", "9999999999999"}};
    return ask(frame_of(12, usual, {}, changes));
  };
  EXPECT_THAT(bodies_of(query({{"key", "b"}})), testing::ElementsAre("one", "two"));
  EXPECT_THAT(bodies_of(query({{"key", "b"}, {"maxNum", "1"}})), testing::ElementsAre("two"));
  EXPECT_THAT(bodies_of(query({{"key", "ID"}, {"_UNIQUE_KEY_QUERY", "true"}})), testing::ElementsAre("one"));
  EXPECT_THAT(query({{"key", "b"}, {"endTimestamp", "1"}}), has_code(22));
  EXPECT_THAT(ask(33, {{"offset", "0"}, {"topic", "Other"}}), has_code(16));
  EXPECT_THAT(ask(33, {{"offset", "1"}}), has_code(1));
}

TEST_F(AdminTest, ListsConsumersAndPassesQuestionsOn) {
  EXPECT_THAT(ask(203, {{"consumerGroup", "G"}}), has_code(206));
  ask(heartbeat_frame("c1", "a"), other_peer);
  EXPECT_EQ(ask(203, {{"consumerGroup", "G"}}).body.view(),
            R"({"connectionSet":[{"clientAddr":"127.0.0.1:40000","clientId":"c1","language":"JAVA","version":515}],)"
            R"("consumeFromWhere":"CONSUME_FROM_LAST_OFFSET","consumeType":"CONSUME_PASSIVELY","messageModel":)"
            R"("CLUSTERING","subscriptionTable":{"T":{"classFilterMode":false,"codeSet":[97],"expressionType":"TAG",)"
            R"("subString":"a","subVersion":1,"tagsSet":["a"],"topic":"T"}}})");

  const wire::Frame report{.opaque = 77, .is_reply = true, .body = Bytes(R"({"messageQueueTable":{{"queueId":0}:3}})")};
  EXPECT_CALL(*other_peer, send(testing::AnyOf(has_code(307), has_code(221)), testing::_))
      .WillRepeatedly(testing::InvokeArgument<1>(report));
  const wire::Frame passed_on = ask(307, {{"consumerGroup", "G"}, {"clientId", "c1"}});
  EXPECT_EQ(passed_on.body.view(), report.body.view());
  EXPECT_EQ(passed_on.opaque, 0);
  EXPECT_THAT(ask(223, {{"group", "G"}, {"topic", "T"}}).body.view(), testing::HasSubstr(R"("c1":{{"queueId":0}:3})"));
  EXPECT_THAT(ask(307, {{"consumerGroup", "G"}, {"clientId", "c2"}}), has_code(1));
}

TEST_F(AdminTest, SettingsChangeWhileTheBrokerRuns) {
  EXPECT_THAT(ask(25, {}, "maxMessageSize = 2\nflushDiskType=SYNC_FLUSH\n"), has_code(0));
  EXPECT_THAT(ask(26, {}).body.view(), testing::HasSubstr("\nmaxMessageSize=2\n"));
  EXPECT_THAT(ask(send_frame("one")), has_code(13));
  EXPECT_THAT(model.warnings, testing::ElementsAre(testing::HasSubstr("flushDiskType, which the fake ignores")));
  ask(25, {}, "brokerPermission=4\n");
  EXPECT_EQ(model.route("T").at(0).permission, model::permission::read);
}

TEST_F(AdminTest, NoMixOfFieldsMakesAHandlerThrow) {
  const auto keys = std::to_array<std::string>({"topic",
                                                "consumerGroup",
                                                "group",
                                                "groupName",
                                                "queueId",
                                                "queueOffset",
                                                "offset",
                                                "commitOffset",
                                                "sysFlag",
                                                "maxMsgNums",
                                                "timestamp",
                                                "beginTimestamp",
                                                "endTimestamp",
                                                "maxNum",
                                                "key",
                                                "clientId",
                                                "clientID",
                                                "msgId",
                                                "delayLevel",
                                                "recallHandle",
                                                "suspendTimeoutMillis",
                                                "commitOrRollback",
                                                "commitLogOffset",
                                                "tranStateTableOffset",
                                                "producerGroup",
                                                "b",
                                                "e",
                                                "f",
                                                "g",
                                                "h",
                                                "i",
                                                "j",
                                                "m"});
  const auto values =
      std::to_array<std::string>({"T", "T", "G", "0", "0", "1", "7", "8", "-1", "true", "", "2147483647",
                                  "9223372036854775807", "-9223372036854775808", "DELAY\0011"});
  const auto bodies = std::to_array<std::string>(
      {"", "x", "{}", "[1]", R"({"consumerDataSet": [1, {"groupName": "G"}], "mqSet": [null]})"});
  const auto codes = std::to_array<int32_t>({11, 12,  14,  15,  18,  25,  29,  32,  33,  34,  35,  36,  37,  41,
                                             46, 200, 202, 207, 208, 222, 223, 225, 307, 309, 310, 320, 325, 370});
  std::mt19937 random(3);
  int succeeded = 0;
  for (int round = 0; round < 4000; ++round) {
    wire::Frame request = frame_of(codes.at(random() % codes.size()), {}, bodies.at(random() % bodies.size()));
    for (const std::string& key : keys) {
      const bool is_topic = key == "topic" || key == "b";
      request.set(key, is_topic && random() % 4 != 0 ? "T" : values.at(random() % values.size()));
    }
    const Pending reply = start(request);
    succeeded += *reply && (*reply)->code == 0 ? 1 : 0;
    timeline.advance(100);
  }
  EXPECT_GT(succeeded, 500);
}

}  // namespace
}  // namespace rmqconform::broker
