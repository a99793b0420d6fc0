#include <fmt/core.h>

#include "fakes/broker/node_fixture.hpp"

namespace rmqconform::broker::pop_tests {

using testing::ElementsAre;
using testing::IsEmpty;

class PopTest : public NodeTest {
 protected:
  static wire::Frame pop_frame(const Fields& changes = {}) {
    const Fields usual = {{"consumerGroup", "G"}, {"topic", "T"},    {"queueId", "-1"},        {"maxMsgNums", "32"},
                          {"pollTime", "0"},      {"initMode", "0"}, {"invisibleTime", "5000"}};
    return frame_of(200050, usual, {}, changes);
  }

  // As a client builds it from the reply that gave it the message.
  static wire::Frame ack_frame(int32_t code, const wire::Frame& popped, int64_t offset, const Fields& changes = {}) {
    const std::string handle = fmt::format("0 {} {} {} 0 broker-a 0 {}", popped.get("popTime"),
                                           popped.get("invisibleTime"), popped.get("reviveQid"), offset);
    const Fields usual = {{"consumerGroup", "G"}, {"topic", "T"}, {"queueId", "0"}, {"extraInfo", handle}};
    return frame_of(code, usual, {}, changes).set("offset", offset);
  }

  void send_all(std::initializer_list<const char*> bodies) {
    for (const char* body : bodies) {
      ask(send_frame(body));
    }
  }

  std::string assigned_to(std::string_view client_id, std::string_view strategy = "AVG") {
    const JsonObject query{{"topic", "T"}, {"consumerGroup", "G"}, {"clientId", client_id}, {"strategyName", strategy}};
    const Json reply = json_of(ask(400, {}, compact(query)));
    std::string listed = has(reply, "messageQueueAssignments") ? "" : "no list";
    for (const Json& assignment : items(reply, "messageQueueAssignments")) {
      listed += fmt::format("{}{} ", text(assignment, "mode"), integer(member(assignment, "messageQueue"), "queueId"));
    }
    return listed;
  }

  wire::Frame set_pop_mode(std::string_view topic, int64_t shared_with) {
    const JsonObject mode{{"topic", topic}, {"consumerGroup", "G"}, {"mode", "POP"}, {"popShareQueueNum", shared_with}};
    return ask(401, {}, compact(mode));
  }
};

TEST_F(PopTest, AnUnackedMessageComesBackWithAHandleForTheRetryTopic) {
  send_all({"acked", "left"});
  const wire::Frame first = ask(pop_frame());
  EXPECT_EQ(first.get("startOffsetInfo"), "0 0 0");
  EXPECT_EQ(first.get("msgOffsetInfo"), "0 0 0,1");
  EXPECT_THAT(ask(ack_frame(200051, first, 0)), has_code(0));

  const Pending held = start(pop_frame({{"pollTime", "15000"}}));
  timeline.advance(5000);
  const std::vector<Message> again = wire::decode_stored_messages(held->value().body);
  ASSERT_THAT(bodies_of(held->value()), ElementsAre("left"));
  EXPECT_EQ(held->value().get("msgOffsetInfo"), "1 0 0");
  EXPECT_EQ(std::pair(again[0].topic, again[0].reconsume_times), std::pair(std::string("T"), 1));
  const Fields from_retry = {{"topic", "%RETRY%G_T"}, {"extraInfo", std::string(again[0].properties.get("POP_CK"))}};
  EXPECT_THAT(ask(ack_frame(200051, first, 0, from_retry)), has_code(0));
  timeline.advance(60'000);
  EXPECT_THAT(ask(pop_frame()), has_code(210));
}

TEST_F(PopTest, TheHighestCountOfAttemptsDoesNotWrap) {
  ask(send_frame("one").set("j", INT32_MAX));
  ask(pop_frame());
  timeline.advance(5000);
  EXPECT_EQ(wire::decode_stored_messages(ask(pop_frame()).body).at(0).reconsume_times, INT32_MAX);
}

TEST_F(PopTest, ChangingTheInvisibleTimeMovesTheReturn) {
  send_all({"one"});
  const wire::Frame changed = ask(ack_frame(200053, ask(pop_frame()), 0, {{"invisibleTime", "9000"}}));
  EXPECT_EQ(changed.get("invisibleTime"), "9000");
  timeline.advance(8999);
  EXPECT_THAT(bodies_of(ask(pop_frame())), IsEmpty());
  timeline.advance(1);
  EXPECT_THAT(bodies_of(ask(pop_frame())), ElementsAre("one"));
}

TEST_F(PopTest, ABatchAcksTheOffsetsWhoseBitsAreSet) {
  send_all({"0", "1", "2"});
  const wire::Frame popped = ask(pop_frame());
  const std::string first_and_third = fmt::format(
      R"({{"acks": [{{"c": "G", "t": "T", "r": "0", "so": 0, "q": 0, "rq": 0, "pt": {}, "it": 5000, "b": "BQ=="}}]}})",
      popped.get("popTime"));
  EXPECT_THAT(ask(200151, {}, first_and_third), has_code(0));
  EXPECT_THAT(ask(200151, {}), has_code(208));
  EXPECT_THAT(ask(200151, {}, R"({"acks": [{"c": "G", "t": "T", "r": "0", "b": [2, 0]}]})"), has_code(1));
  timeline.advance(5000);
  EXPECT_THAT(bodies_of(ask(pop_frame())), ElementsAre("1"));
}

TEST_F(PopTest, AnOrderedPopCountsRepeatsInItsHeader) {
  send_all({"0"});
  EXPECT_EQ(ask(pop_frame({{"order", "true"}})).get("orderCountInfo"), "0 0 0");
  send_all({"1"});
  EXPECT_THAT(ask(pop_frame({{"order", "true"}})), has_code(210));
  timeline.advance(5000);
  EXPECT_EQ(ask(pop_frame({{"order", "true"}})).get("orderCountInfo"), "0 qo0%0 1;0 0 0");
}

TEST_F(PopTest, RefusesWhatTheRealBrokerDoes) {
  EXPECT_THAT(ask(pop_frame({{"topic", "Missing"}})), has_code(17));
  EXPECT_THAT(ask(pop_frame({{"maxMsgNums", "33"}})), has_code(29));
  EXPECT_THAT(ask(pop_frame({{"queueId", "2"}})), has_code(29));
  EXPECT_THAT(ask(pop_frame({{"exp", "a >"}, {"expType", "SQL92"}})), has_code(23));
  const wire::Frame empty = ask(pop_frame());
  EXPECT_THAT(ask(ack_frame(200051, empty, 1)), has_code(208));
  EXPECT_THAT(ask(ack_frame(200051, empty, 0, {{"queueId", "2"}})), has_code(13));
  EXPECT_THAT(ask(ack_frame(200053, empty, 0, {{"invisibleTime", "1"}})), has_code(208));
  EXPECT_THAT(set_pop_mode("Missing", 0), has_code(17));
  EXPECT_THAT(set_pop_mode("%RETRY%G", 0), has_code(16));
}

TEST_F(PopTest, AssignsQueuesByStrategyAndMode) {
  state.set_topic({.name = "T", .read_queues = 4});
  EXPECT_EQ(assigned_to("a"), "no list");
  for (const char* client_id : {"a", "b", "c"}) {
    node.clients.add_silent_member("G", client_id);
  }
  EXPECT_EQ(assigned_to("a"), "PULL0 PULL1 ");
  EXPECT_EQ(assigned_to("c"), "PULL3 ");
  EXPECT_EQ(assigned_to("a", "AVG_BY_CIRCLE"), "PULL0 PULL3 ");
  EXPECT_EQ(assigned_to("stranger"), "");
  set_pop_mode("T", 1);
  EXPECT_EQ(assigned_to("c"), "POP0 POP1 POP3 ");
  set_pop_mode("T", 0);
  EXPECT_EQ(assigned_to("c"), "POP-1 ");
}

}  // namespace rmqconform::broker::pop_tests
