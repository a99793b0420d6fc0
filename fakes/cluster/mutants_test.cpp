#include "fakes/cluster/cluster_fixture.hpp"
#include "fakes/wire/stored_message.hpp"

namespace rmqconform {
namespace {

class Mutant : public ClusterFixture {};

TEST_F(Mutant, HandsTheClientASuccessThatTheJournalNeverSaw) {
  fault(R"({"on": "send", "do": {"status": "SYSTEM_BUSY"}})");
  mutant(R"({"on": "send", "where": {"status": "SYSTEM_BUSY"}, "do": {"status": "SEND_OK"}})");
  const wire::Frame reply = send();
  EXPECT_EQ(reply.code, 0);
  EXPECT_TRUE(wire::decode_offset_id(reply.get("msgId")));
  const Json request = probe::send_message_request("T", {"one"});
  const probe::GrpcResult result = proxy.call("SendMessage", request);
  EXPECT_EQ(result.status(), "OK");
  EXPECT_EQ(result.reply().at_pointer("/entries/0/message_id"),
            request.at_pointer("/messages/0/system_properties/message_id"));
  EXPECT_EQ(journalled(R"({"status": "SYSTEM_BUSY", "faults": {"is": ["fault-1"]}})").size(), 2);
  EXPECT_EQ(integer(command("faults").at(1), "hits"), 2);
}

TEST_F(Mutant, CanAnswerInThePlaceOfALostReply) {
  fault(R"({"on": "send", "do": {"close": true}})");
  mutant(R"({"on": "send", "do": {"status": "OK"}})");
  EXPECT_EQ(send().code, 0);
  EXPECT_TRUE(journals(R"({"op": "send", "outcome": "closed", "status": null})"));
}

TEST_F(Mutant, EditsARequestBeforeItIsJournalled) {
  mutant(
      R"({"on": "send", "do": {"edit_request": {"grpc": {"messages.body": "dHdv", "metadata.x-mq-language": null}}}})");
  grpc_send();
  EXPECT_TRUE(journals(R"({"op": "send", "body": "two", "language": null, "faults": null})"));
}

TEST_F(Mutant, MakesARequestVanish) {
  mutant(R"({"on": "send", "do": {"drop": true}})");
  EXPECT_EQ(send().code, 0);
  EXPECT_EQ(grpc_send().status(), "OK");
  EXPECT_EQ(journalled(R"({"op": "send"})").size(), 0);
  EXPECT_EQ(stored(), 0);
}

TEST_F(Mutant, HidesWhatTheJournalSawDelivered) {
  mutant(R"({"on": "receive", "do": {"edit_messages": {"remove": true}}})");
  mutant(R"({"on": "members_changed", "do": {"drop": true}})");
  inject("one");
  broker.send(probe::consumer_heartbeat("me", "G", "T"));
  EXPECT_TRUE(broker.next().is_reply);
  broker.send(probe::pull_request("T", "G"));
  const wire::Frame pulled = broker.next();
  EXPECT_TRUE(pulled.is_reply && pulled.body.empty());
  EXPECT_TRUE(journals(R"({"op": "receive", "messages.body": "one"})"));
  EXPECT_TRUE(journals(R"({"op": "members_changed", "outcome": "oneway"})"));
}

TEST_F(Mutant, GivesAStatusAFrameOfItsOwnInAReplyThatHasNone) {
  fault(R"({"on": "receive", "do": {"edit_reply": {"grpc": {"status": null}}}})");
  mutant(R"({"on": "receive", "do": {"status": "OK"}})");
  inject("one");
  const probe::GrpcResult result = grpc_receive();
  EXPECT_EQ(result.status(), "OK");
  EXPECT_EQ(values_at(result.replies(), "1.message.body").size(), 1);
  EXPECT_TRUE(journals(R"({"op": "receive", "messages.body": "one", "status": null})"));
}

}  // namespace
}  // namespace rmqconform
