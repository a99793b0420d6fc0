#include "fakes/cluster/cluster_fixture.hpp"

namespace rmqconform {
namespace {

class RuleCommands : public ClusterFixture {
 protected:
  // Also runs what is due now.
  void advance(int64_t ms) { cluster.command("advance", JsonObject{{"ms", ms}}); }

  std::string refusal_of(std::string_view commands) {
    try {
      cluster.command("fault", JsonObject{{"on", "send"}, {"do", JsonObject{{"commands", parse_json(commands)}}}});
    } catch (const ValueError& error) {
      return error.pointer() + ": " + error.what();
    }
    return "accepted";
  }
};

TEST_F(RuleCommands, ARestartHitsTheNodeThatGotTheRequest) {
  fault(R"({"on": "send", "times": 1,
            "do": {"store": true, "drop": true, "commands": [{"restart": {"node": "{node}"}}]}})");
  EXPECT_THROW(send(), probe::Failure);
  EXPECT_TRUE(journals(R"({"event": "disconnected", "by": "server", "node": "broker-a"})"));
  EXPECT_EQ(stored(), 1);
  EXPECT_EQ(probe::RemotingClient(cluster.brokers().front()).call(probe::send_request("T", "two")).code, 0);
}

TEST_F(RuleCommands, ADeliveryNamesTheMessageToRedeliver) {
  inject("one");
  fault(R"({"on": "receive", "where": {"messages": {"present": true}}, "times": 1,
            "do": {"commands": [{"redeliver": {"group": "{group}", "id": "{messages.message_id}"}}]}})");
  grpc_receive();
  advance(1);
  grpc_receive();
  EXPECT_EQ(journalled(R"({"op": "receive", "messages.body": "one"})").size(), 2);
}

TEST_F(RuleCommands, AWaitPutsOffTheRestUntilItsTimeOrTheRulesRemoval) {
  fault(R"({"on": "send", "times": 1, "do": {"commands": [
    {"wait_ms": 60000}, {"inject": {"topic": "{topic}", "body": "{\"not\": \"a placeholder\"}"}},
    {"wait_ms": 600000}, {"wait_ms": 600000}, {"inject": {"topic": "T", "body": "last"}}]}})");
  EXPECT_EQ(send().code, 0);
  advance(1);
  EXPECT_EQ(stored(), 1);
  advance(60'000);
  EXPECT_EQ(stored(), 2);
  command("clear_faults");
  EXPECT_EQ(stored(), 3);
}

TEST_F(RuleCommands, ACommandThatFailsIsJournalledAsOurError) {
  fault(R"({"on": "send", "do": {"commands": [{"restart": {"node": "{tag}"}}]}})");
  send();
  EXPECT_TRUE(journals(
      R"({"event": "internal_error", "message": "rule fault-1 could not run restart: the request has no \"tag\""})"));
}

TEST_F(RuleCommands, BadOnesAreRefusedWithTheirPlace) {
  using testing::StartsWith;
  EXPECT_THAT(refusal_of(R"([{"reset": {}}])"), StartsWith("/do/commands/0/reset: a rule cannot run \"reset\""));
  EXPECT_THAT(refusal_of(R"([{"wait_ms": 1}, {"stop": {}}])"), StartsWith("/do/commands/1/stop"));
  EXPECT_THAT(refusal_of(R"([{"stop": {"node": "{nod}"}}])"), StartsWith("/do/commands/0/stop/node"));
  EXPECT_THAT(refusal_of(R"([{"wait_ms": -1}])"), StartsWith("/do/commands/0/wait_ms"));
  EXPECT_THAT(refusal_of(R"([{}])"), StartsWith("/do/commands/0"));
}

TEST_F(RuleCommands, APermanentRuleEndsOnlyByItsId) {
  fault(R"({"on": "send", "do": {"status": "SYSTEM_ERROR"}})");
  fault(R"({"id": "kept", "on": "send", "permanent": true, "do": {"status": "SYSTEM_BUSY"}})");
  command("reset");
  command("lift");
  EXPECT_EQ(send().code, 2);
  command("clear_faults", R"({"id": "kept"})");
  EXPECT_EQ(send().code, 0);
}

}  // namespace
}  // namespace rmqconform
