#include <list>

#include "fakes/probe/remoting_client.hpp"
#include "rmqconform/gtest.hpp"

namespace rmqconform {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

auto Complains(const testing::Matcher<std::string>& message) {
  return testing::ThrowsMessage<std::runtime_error>(message);
}

TEST(FakeClusterTest, ManyRunAtOnceAndShareNothing) {
  std::list<FakeCluster> clusters;
  for (int index = 0; index < 20; ++index) {
    const std::string topic = "T" + std::to_string(index);
    const FakeCluster& cluster = clusters.emplace_back(R"({"topics": {")" + topic + R"(": {}}})");
    probe::RemotingClient(cluster.nameserver()).call(probe::route_request("T3"));
  }
  for (int index = 0; const FakeCluster& cluster : clusters) {
    EXPECT_THAT(cluster.journal(),
                testing::ElementsAre(Where(nlohmann::json{{"status", index++ == 3 ? "OK" : "TOPIC_NOT_FOUND"}})));
  }
}

TEST(FakeClusterTest, BadInputNamesItsPlace) {
  EXPECT_THAT([] { FakeCluster cluster("{\n\"topicz\": {}}"); },
              Complains(AllOf(HasSubstr("description:2: "), HasSubstr("topicz"))));
  FakeCluster cluster;
  EXPECT_THAT([&] { cluster.fault("{not JSON"); }, Complains(HasSubstr("fault:1:")));
  const auto rule = nlohmann::json::parse(R"({"on": "send", "do": {"status": "BUZY"}})");
  EXPECT_THAT([&] { cluster.fault(rule); }, Complains(AllOf(HasSubstr("fault at /do/status: "), HasSubstr("BUZY"))));
  EXPECT_THAT([&] { cluster.hits("typo"); }, Complains(HasSubstr("typo")));
  EXPECT_THAT([] { HasCall(R"({"topik": "T"})"); }, Complains(HasSubstr("topik")));
  EXPECT_THAT([] { HaveSame("topik"); }, Complains(HasSubstr("topik")));
  EXPECT_THAT([] { RegisterScenarios({}); }, Complains(HasSubstr("either a client or a driver")));
  const ScenarioSuite misspelt{.client = "node", .scenarios = {"sned/*"}};
  EXPECT_THAT([&] { RegisterScenarios(misspelt); }, Complains(HasSubstr("sned/*")));
  const ScenarioSuite no_such_server{.client = "node", .server = "3.0"};
  EXPECT_THAT([&] { RegisterScenarios(no_such_server); }, Complains(HasSubstr("4.9 or 5.5")));
  const ScenarioSuite all_slow{.client = "node", .scenarios = {"route/*/no-message-type-then-righ?"}};
  EXPECT_THAT([&] { RegisterScenarios(all_slow); }, Complains(HasSubstr("would have no tests")));
}

TEST(FakeClusterTest, AJournalThatForgotProvesNoAbsence) {
  const FakeCluster cluster({}, {.journal_entries = 2});
  probe::RemotingClient nameserver(cluster.nameserver());
  for (int round = 0; round < 5; ++round) {
    nameserver.call(probe::route_request("T"));
  }
  EXPECT_THAT([&] { cluster.journal(); }, Complains(HasSubstr("forgotten")));
}

TEST(FakeClusterTest, ItTakesAndReturnsNlohmannValues) {
  FakeCluster cluster(nlohmann::ordered_json::parse(R"({"brokers": {"z": {}, "a": {}}})"));
  cluster.command("topic", nlohmann::json{{"name", "T"}});
  EXPECT_EQ(cluster.command("inject", {{"topic", "T"}, {"body", "订单"}})["broker"], "z");
  EXPECT_EQ(cluster.command("messages", std::string(R"({"topic": "T"})")).at(0)["body"], "订单");

  probe::RemotingClient(cluster.nameserver()).call(probe::route_request("T"));
  const Call route = cluster.wait_for({{"op", "route"}}).at(0);
  EXPECT_EQ(route.fields()["topic"], "T");
  EXPECT_EQ(route["tag"], nullptr);
}

TEST(FakeClusterTest, ItFollowsTheServerVersionOfItsDescription) {
  EXPECT_NE(FakeCluster().proxy_remoting(), "");
  FakeCluster cluster(R"({"server": "4.9"})");
  EXPECT_EQ(cluster.proxy(), "");
  EXPECT_THAT([&] { cluster.command("topic", R"({"name": "T", "type": "lite"})"); },
              Complains(HasSubstr("RocketMQ 4.9 has no lite topics")));
}

class LiveJournalTest : public ClusterTest {
 protected:
  LiveJournalTest() : ClusterTest(R"({"topics": {"T": {}}}  // A comment.)") {}

  probe::RemotingClient broker{cluster.brokers().front()};
};

TEST_F(LiveJournalTest, AWaitSeesACallChange) {
  const std::string held = cluster.fault(R"({"on": "send", "do": {"hold": true}})");
  broker.send(probe::send_request("T", "one"));
  ASSERT_TRUE(Eventually(cluster, FaultFired(held)));
  EXPECT_EQ(cluster.hits(held), 1);
  bool released = false;
  const Calls calls = cluster.wait_until([&](const Calls& so_far) {
    if (!std::exchange(released, true)) {
      EXPECT_EQ(so_far.at(0)["outcome"], "open");
      cluster.command("release");
    }
    return so_far.at(0)["outcome"] == "answered";
  });
  EXPECT_THAT(calls, testing::ElementsAre(Where(R"({"status": "SEND_OK", "request.code": 310})")));
  EXPECT_EQ(cluster.wait_for(R"({"op": "send"})").at(0)["messages.body"], "one");
}

TEST_F(LiveJournalTest, AWaitThatRunsOutSaysWhatItWaitedFor) {
  broker.call(probe::send_request("T", "one"));
  const testing::AssertionResult result = Eventually(cluster, HasCall(R"({"op": "send", "topic": "U"})"), 20ms);
  EXPECT_FALSE(result);
  EXPECT_THAT(result.message(),
              AllOf(HasSubstr(R"(waited 20 ms for a journal that has a call where {"op":"send","topic":"U"})"),
                    HasSubstr("send T broker-a/0 -> OK (0)"), HasSubstr(R"(topic is "T")")));
  EXPECT_THAT([&] { cluster.wait_for(R"({"op": "send"})", 2, 20ms); },
              Complains(HasSubstr(R"(waited 20 ms for 2 calls where {"op":"send"}, but saw 1 among 1 call)")));
}

TEST_F(LiveJournalTest, TheAccountNamesASendThatWasNeverStored) {
  broker.call(probe::send_request("T", "one"));
  EXPECT_TRUE(AccountHolds(cluster, true));

  cluster.fault(R"({"on": "send", "do": {"status": "SYSTEM_BUSY"}})");
  broker.call(probe::send_request("T", "two"));
  EXPECT_EQ(cluster.account()["never_stored"], 1);
  EXPECT_TRUE(AccountHolds(cluster));
  EXPECT_FALSE(AccountHolds(cluster, true));
  EXPECT_THAT(AccountHolds(cluster, true).message(), HasSubstr("SYSTEM_BUSY"));
}

class MatcherTextTest : public testing::Test {
 protected:
  // "description | explanation" of a mismatch.
  static std::string mismatch(const Calls& subject, const testing::Matcher<const Calls&>& matcher) {
    testing::StringMatchResultListener explanation;
    EXPECT_FALSE(matcher.MatchAndExplain(subject, &explanation));
    EXPECT_FALSE(matcher.Matches(subject));
    return testing::DescribeMatcher<const Calls&>(matcher) + " | " + explanation.str();
  }

  const Calls calls = {
      Call(R"({"seq": 1, "op": "route", "topic": "T", "outcome": "answered", "status": "OK"})"),
      Call(R"({"seq": 3, "op": "send", "topic": "T", "message_id": "A", "outcome": "dropped", "faults": ["lost"]})"),
      Call(R"({"seq": 5, "op": "send", "topic": "T\u001b", "message_id": "B", "outcome": "open"})")};
};

TEST_F(MatcherTextTest, TheyMatchWhatIsThere) {
  EXPECT_THAT(calls, AllOf(HasCall(R"({"status": "SEND_OK"})"), Not(HasCall(R"({"op": "ack"})")), FaultFired("lost"),
                           HasCalls(2, R"({"op": "send"})"), HasInOrder({R"({"op": "route"})", R"({"seq": 5})"})));
  EXPECT_THAT(calls.where(R"({"op": "send"})"), HaveSame("op"));
}

TEST_F(MatcherTextTest, AJournalPrintsALineACall) {
  EXPECT_EQ(testing::PrintToString(calls),
            "3 calls\n    #1 route T -> OK (0)\n    #3 send T -> dropped [lost]\n    #5 send T\\x1b -> no reply\n");
  EXPECT_THAT(testing::PrintToString(Calls(1000, calls[0])),
              AllOf(HasSubstr("1000 calls, ending with\n"), testing::SizeIs(testing::Lt(1000))));
}

TEST_F(MatcherTextTest, AMissingCallNamesTheNearMisses) {
  EXPECT_EQ(mismatch(calls, HasCall(R"({"op": "send", "message_id": "C"})")),
            R"(has a call where {"op":"send","message_id":"C"} | of which none matches; )"
            R"(in #5, message_id is "B"; in #3, message_id is "A")");
  EXPECT_THAT(mismatch(calls, FaultFired("slow")), HasSubstr("has a call that the rule slow acted on | of which none"));
}

TEST_F(MatcherTextTest, AnUnwantedCallIsNamed) {
  EXPECT_EQ(mismatch(calls, Not(HasCall(R"({"op": "route"})"))),
            R"(has no call where {"op":"route"} | of which 1 matches: #1)");
  EXPECT_EQ(mismatch(calls, HasCalls(testing::Lt(2), R"({"op": "send"})")),
            R"(has a number of calls where {"op":"send"} that is < 2 | of which 2 match, from #3)");
  EXPECT_THAT(mismatch(calls, testing::Each(Where(R"({"op": "route"})"))), HasSubstr(R"(in which op is "send")"));
}

TEST_F(MatcherTextTest, ABrokenOrderSaysWhereItStopped) {
  EXPECT_EQ(mismatch(calls, HasInOrder({R"({"op": "send"})", R"({"op": "route"})"})),
            R"(has a call where {"op":"send"}, then one where {"op":"route"} | )"
            R"(of which none after #3 matches {"op":"route"})");
  EXPECT_THAT(calls, Not(HasInOrder({R"({"op": "route"})", R"({"op": "route"})"})));
}

TEST_F(MatcherTextTest, SamenessNeedsSomethingToCompare) {
  EXPECT_EQ(mismatch(calls.where(R"({"op": "send"})"), HaveSame("message_id")),
            R"(all have the same message_id | of which #5 has "B", not "A")");
  EXPECT_EQ(mismatch(calls, HaveSame("tag")), "all have the same tag | of which #1 has none");
  EXPECT_EQ(mismatch({}, HaveSame("tag")), "all have the same tag | so there is nothing to compare");
}

}  // namespace
}  // namespace rmqconform
