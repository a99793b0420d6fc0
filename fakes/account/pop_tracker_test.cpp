#include "fakes/account/traffic_fixture.hpp"

namespace rmqconform::account::test {
namespace {

Traffic popped() {
  return Traffic().store(1).pop(Traffic::stored(0));
}

TEST(Pops, AMessageWaitsUntilAnAckIsAccepted) {
  EXPECT_EQ(popped().ack("m0", busy).totals(), "attempted=1 stored=1 waiting=1");
  EXPECT_EQ(popped().ack("m0", reply_lost).totals(), "attempted=1 stored=1");
  EXPECT_EQ(Traffic().store(1).pop(Traffic::stored(0), reply_lost).totals(), "attempted=1 stored=1 waiting=1");
  EXPECT_EQ(popped().ack("m0").pop(Traffic::stored(0), R"("group": "Other")").report().totals.waiting, 1);
  EXPECT_EQ(Traffic().store(1).ack("m0").totals(capture), "attempted=1 stored=1");
}

TEST(Pops, ARemotingAckNamesOnlyThePlaceOfTheLatestDelivery) {
  JsonObject retry = Traffic::stored(7, "m0", R"("attempt": 2)");
  retry["receipt_handle"] = Traffic::handle(7, true);
  const std::string_view remoting = R"("protocol": "remoting")";
  Traffic traffic = Traffic().store(1).pop(Traffic::stored(0), remoting).pop(retry, remoting);
  const auto entry = [](const std::string& handle) {
    return JsonObject{{"entries", Traffic::list(JsonObject{{"receipt_handle", handle}})}};
  };
  EXPECT_EQ(traffic.add("ack", entry(Traffic::handle(7))).report().totals.waiting, 1);
  EXPECT_EQ(traffic.add("ack", entry(Traffic::handle(7, true)), R"("topic": "%RETRY%G_T")").report().totals.waiting, 0);
}

TEST(Pops, AnAckAfterARefusedDeadLetterWarns) {
  const JsonObject forward = {{"message_id", "m0"}, {"protocol", "grpc"}};
  EXPECT_EQ(popped().add("dead_letter", forward).totals(), "attempted=1 stored=1 dead_lettered=1");
  EXPECT_EQ(popped().add("dead_letter", forward, busy).causes(), Causes());
  EXPECT_EQ(popped().add("dead_letter", forward, busy).ack("m0").causes(), Causes{"dead-letter-refused 1"});
  EXPECT_EQ(popped().add("dead_letter", forward, busy).pop(Traffic::stored(0)).ack("m0").causes(), Causes());
}

TEST(Pops, AGroupThatStartsPastABacklogWarns) {
  const auto starts_at_2 = [](std::string_view more) {
    return Traffic().store(3).pop(Traffic::stored(2), more).ack("m2");
  };
  EXPECT_EQ(starts_at_2("").totals(), "attempted=3 stored=3 skipped=2");
  EXPECT_EQ(starts_at_2("").causes(capture), Causes());
  EXPECT_EQ(starts_at_2(R"("expression": "red")").totals(), "attempted=3 stored=3");
}

TEST(Pops, ALitePollMayBeginBeforeItsSubscription) {
  JsonObject delivered = Traffic::stored(0, "A", R"("lite_topic": "a")");
  delivered["receipt_handle"] = Traffic::handle(2);
  Traffic traffic;
  const size_t poll = traffic.begin({{"op", "receive"}, {"mode", "pop"}});
  traffic.end(poll, {{"messages", Traffic::list(delivered)}});
  EXPECT_EQ(traffic.causes(), Causes());
  EXPECT_EQ(traffic.add("sync_lite", {}, R"("action": "PARTIAL_ADD", "lite_topics": ["a"])").causes(),
            Causes{"new-group 2"});
}

TEST(Pops, ALiteGroupWaitsOnlyForItsLiteTopics) {
  const std::string_view in_a = R"("lite_topic": "a")";
  Traffic traffic;
  traffic.send(Traffic::message("A", in_a)).send(Traffic::message("B", R"("lite_topic": "b")"));
  traffic.add("sync_lite", {}, R"("action": "PARTIAL_ADD", "lite_topics": ["a"])");
  EXPECT_EQ(traffic.report().totals.waiting, 1);
  EXPECT_EQ(traffic.pop(Traffic::stored(0, "A", in_a)).ack("A").report().totals.waiting, 1);
  EXPECT_EQ(traffic.add("ack", {{"entries", Traffic::list(Traffic::message("A", in_a))}}).report().totals.waiting, 0);
}

}  // namespace
}  // namespace rmqconform::account::test
