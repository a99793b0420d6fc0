#include "base/digest.hpp"
#include "base/text.hpp"
#include "fakes/cluster/cluster_fixture.hpp"
#include "fakes/wire/stored_message.hpp"

namespace rmqconform {
namespace {

class FaultAction : public ClusterFixture {
 protected:
  void once(std::string_view operation, std::string_view actions) {
    cluster.command("fault", JsonObject{{"on", operation}, {"times", 1}, {"do", parse_json(actions)}});
  }
};

std::string joined_at(const Json& record, std::string_view path) {
  std::vector<std::string> values;
  for (const Json* value : values_at(record, path)) {
    values.push_back(value->is_string() ? std::string(as_text(*value)) : compact(*value));
  }
  return join(values, " ");
}

TEST_F(FaultAction, ARefusedOnewaySendIsJournalledWithItsRefusal) {
  once("send", R"({"edit_request": {"remoting": {"fields.b": "no spaces"}}})");
  wire::Frame request = probe::send_request("T", "one");
  request.oneway = true;
  broker.send(request);
  send();
  EXPECT_EQ(stored(), 1);
  EXPECT_TRUE(journals(R"({"outcome": "oneway", "faults": "fault-1", "status": {"present": true}})"));
}

TEST_F(FaultAction, ARemotingStatusHasTheRealShapeAndStoresOnlyIfAsked) {
  once("send", R"({"status": "flush_disk_timeout"})");
  once("send", R"({"status": "FLUSH_SLAVE_TIMEOUT", "store": true})");
  once("send", R"({"status": 14, "remark": "disk full", "store": true})");
  const wire::Frame unstored = send();
  EXPECT_EQ(stored(), 0);
  const wire::Frame kept = send();
  const wire::Frame refused = send();
  const wire::Frame plain = send();
  EXPECT_EQ(std::tuple(unstored.code, kept.code, refused.code, plain.code), std::tuple(10, 12, 14, 0));
  for (const auto& [name, value] : plain.fields) {
    EXPECT_TRUE(unstored.find(name) != nullptr && kept.find(name) != nullptr) << name;
  }
  EXPECT_TRUE(refused.fields.empty());
  EXPECT_EQ(refused.remark, "disk full");
  EXPECT_EQ(plain.get("queueOffset"), "2");
  EXPECT_TRUE(journals(R"({"status": "FLUSH_DISK_TIMEOUT", "faults": "fault-1", "outcome": "answered"})"));
}

TEST_F(FaultAction, APullStatusNeverMovesPastUndeliveredMessages) {
  inject("one");
  inject("two");
  for (const char* actions : {R"({"status": 20})", R"({"status": 20, "store": true})"}) {
    once("receive", actions);
    const wire::Frame reply = broker.call(probe::pull_request("T", "G", 1));
    EXPECT_EQ(reply.code, 20);
    EXPECT_EQ(reply.get("nextBeginOffset"), "1");
    EXPECT_TRUE(reply.body.empty() && reply.find("maxOffset") != nullptr);
  }
}

TEST_F(FaultAction, AGrpcStatusHasTheRealShape) {
  once("send", R"({"status": "FLUSH_DISK_TIMEOUT"})");
  const Json reply = grpc_send({"one", "two"}).reply();
  EXPECT_EQ(joined_at(reply, "status.code"), "MASTER_PERSISTENCE_TIMEOUT");
  EXPECT_EQ(joined_at(reply, "entries.status.code"), "MASTER_PERSISTENCE_TIMEOUT MASTER_PERSISTENCE_TIMEOUT");
  EXPECT_EQ(stored(), 0);
  once("receive", R"({"status": "SYSTEM_BUSY"})");
  EXPECT_EQ(compact(grpc_receive().replies()), R"([{"status":{"code":"TOO_MANY_REQUESTS","message":"SYSTEM_BUSY"}}])");
}

TEST_F(FaultAction, ARefusedEntryIsNotApplied) {
  once("send", R"({"entries": ["OK", "SYSTEM_ERROR"]})");
  const Json sent = grpc_send({"one", "lost", "two"}).reply();
  EXPECT_EQ(joined_at(sent, "status.code"), "MULTIPLE_RESULTS");
  EXPECT_EQ(joined_at(sent, "entries.status.code"), "OK INTERNAL_SERVER_ERROR OK");
  EXPECT_EQ(joined_at(command("messages", R"({"topic": "T"})"), "body"), "one two");

  once("ack", R"({"entries": ["INVALID_RECEIPT_HANDLE", "OK"], "status": "OK"})");
  const Json acked = proxy.call("AckMessage", probe::ack_message_request("T", "G", grpc_receive())).reply();
  EXPECT_EQ(joined_at(acked, "status.code"), "OK");
  EXPECT_EQ(joined_at(acked, "entries.status.code"), "INVALID_RECEIPT_HANDLE OK");
  command("advance", R"({"ms": 60000})");
  EXPECT_EQ(joined_at(grpc_receive().replies(), "message.body"), to_base64("one"));
}

TEST_F(FaultAction, HoldAndDelayComeBeforeTheRequestOrWithStoreBeforeTheReply) {
  once("send", R"({"hold": true})");
  once("send", R"({"delay_ms": 3600000, "store": true})");
  const int32_t held = broker.send(probe::send_request("T", "held"));
  const int32_t late = broker.send(probe::send_request("T", "late"));
  broker.send(probe::send_request("T", "plain"));
  EXPECT_EQ(broker.next().get("queueOffset"), "1");
  EXPECT_TRUE(journals(R"({"body": "late", "outcome": "open", "status": "OK"})"));
  command("advance", R"({"ms": 3600000})");
  EXPECT_EQ(broker.next().opaque, late);
  EXPECT_EQ(integer(command("release"), "released"), 1);
  EXPECT_EQ(broker.reply_to(held).get("queueOffset"), "2");
  EXPECT_TRUE(journals(R"({"body": "late", "outcome": "answered", "latency_ms": {"min": 3599999}})"));
}

TEST_F(FaultAction, ARuleThatWasLiftedAndReleasedDoesNotHoldALongPollsLaterReply) {
  once("receive", R"({"hold": true, "store": true})");
  const int32_t poll = broker.send(probe::pull_request("T", "G", 0, 0, 15'000));
  ASSERT_TRUE(journals(R"({"op": "receive", "faults": "fault-1"})"));
  command("lift");
  command("release");
  inject("one");
  EXPECT_EQ(broker.reply_to(poll).code, 0);
}

TEST_F(FaultAction, AHeldCallThatIsCancelledIsNeverHandled) {
  once("send", R"({"hold": true})");
  proxy.cancel(proxy.begin("SendMessage", probe::send_message_request("T", {"one"})));
  ASSERT_TRUE(journals(R"({"op": "send", "outcome": "cancelled"})"));
  EXPECT_EQ(integer(command("release"), "released"), 0);
  EXPECT_EQ(stored(), 0);
}

TEST_F(FaultAction, ALostReplyIsJournalledAsTheBackEndGaveIt) {
  once("send", R"({"drop": true})");
  once("send", R"({"drop": true, "store": true})");
  broker.send(probe::send_request("T", "never"));
  broker.send(probe::send_request("T", "applied"));
  const int32_t third = broker.send(probe::send_request("T", "plain"));
  EXPECT_EQ(broker.next().opaque, third);
  EXPECT_TRUE(journals(R"({"body": "never", "outcome": "dropped", "status": null})"));
  EXPECT_TRUE(journals(R"({"body": "applied", "outcome": "dropped", "status": "OK"})"));
  EXPECT_EQ(stored(), 2);
}

TEST_F(FaultAction, EndsConnectionsInEachWayOnBothProtocols) {
  const std::vector<std::tuple<const char*, Kind, const char*>> cases = {
      {R"({"close": true})", Kind::closed, "closed"},
      {R"({"reset": true, "store": true})", Kind::reset, "closed"},
      {R"({"cut": 100000})", Kind::closed, "dropped"},
      {R"({"black_hole": true})", Kind::timed_out, "dropped"}};
  for (const auto& [actions, failure, outcome] : cases) {
    command("reset");
    once("send", actions);
    once("send", actions);
    const probe::Options options{.timeout = std::chrono::milliseconds(failure == Kind::timed_out ? 50 : 20'000)};
    probe::RemotingClient remoting(cluster.brokers().front(), options);
    probe::GrpcClient grpc(cluster.proxy(), options);
    EXPECT_EQ(probe::failure_of([&] { remoting.call(probe::send_request("T", "x")); }), failure) << actions;
    EXPECT_EQ(probe::failure_of([&] { grpc.call("SendMessage", probe::send_message_request("T", {"x"})); }), failure);
    for (const char* protocol : {"remoting", "grpc"}) {
      EXPECT_TRUE(journals(compact(JsonObject{{"protocol", protocol}, {"outcome", outcome}}))) << actions;
    }
  }
}

TEST_F(FaultAction, CloseComesAfterAStatus) {
  once("send", R"({"status": "GO_AWAY", "close": true})");
  EXPECT_EQ(send().code, 1500);
  EXPECT_EQ(broker.connection().read_to_end(), "");
}

TEST_F(FaultAction, SplitRepliesArriveWholeAndCorruptOnesDoNotDecode) {
  once("send", R"({"split": 7})");
  once("send", R"({"split": 7})");
  EXPECT_EQ(send().code, 0);
  EXPECT_EQ(grpc_send().status(), "OK");
  fault(R"({"on": "send", "do": {"corrupt": true}})");
  EXPECT_THROW(send(), DecodeError);
  EXPECT_THROW(grpc_send().reply(), DecodeError);
  EXPECT_EQ(journalled(R"({"outcome": "dropped", "status": "OK"})").size(), 2);
}

TEST_F(FaultAction, GrpcTransportFaultsSpareTheConnection) {
  once("send", R"({"grpc_status": "unavailable", "remark": "later"})");
  once("send", R"({"rst_stream": "REFUSED_STREAM"})");
  once("send", R"({"goaway": true})");
  const probe::GrpcResult unavailable = grpc_send();
  EXPECT_EQ(unavailable.grpc_status, 14);
  EXPECT_EQ(unavailable.grpc_message, "later");
  EXPECT_EQ(grpc_send().reset, 7);
  EXPECT_EQ(grpc_send().status(), "OK");
  EXPECT_EQ(proxy.go_away(), 0);
  EXPECT_EQ(stored(), 1);
  EXPECT_TRUE(journals(R"({"grpc_status": "UNAVAILABLE", "outcome": "answered"})"));
  EXPECT_TRUE(journals(R"({"outcome": "reset"})"));
  EXPECT_TRUE(journals(R"({"event": "disconnected", "node": "proxy"})"));
  EXPECT_EQ(journalled(R"({"outcome": "malformed"})").size(), 0);
}

TEST_F(FaultAction, ActsOnSettings) {
  once("settings", R"({"edit_reply": {"grpc": {"settings.subscription.receive_batch_size": 2}}})");
  once("settings", R"({"grpc_status": "INTERNAL"})");
  EXPECT_EQ(joined_at(proxy.read(open_telemetry()), "settings.subscription.receive_batch_size"), "2");
  EXPECT_EQ(proxy.finish(open_telemetry()).grpc_status, 13);
  EXPECT_TRUE(journals(R"({"event": "stream_ended", "by": "server"})"));
}

TEST_F(FaultAction, TheJournalHasTheRequestAsSentAndTheReplyAsEdited) {
  once("send", R"({"edit_request": {"remoting": {"body": "swapped", "properties.TAGS": "t"}},
                   "edit_reply": {"remoting": {"fields.queueOffset": 7, "fields.TRACE_ON": null}}})");
  const wire::Frame reply = send("original");
  EXPECT_EQ(reply.get("queueOffset"), "7");
  EXPECT_EQ(reply.find("TRACE_ON"), nullptr);
  EXPECT_TRUE(journals(R"({"body": "original", "receipts.queue_offset": 7})"));
  const Json message = command("messages", R"({"topic": "T"})");
  EXPECT_EQ(joined_at(message, "body") + " " + joined_at(message, "tag"), "swapped t");

  once("route", R"({"edit_reply": {"remoting": {"body.queueDatas.perm": 4}}})");
  probe::RemotingClient(cluster.nameserver()).call(probe::route_request("T"));
  EXPECT_TRUE(journals(R"({"op": "route", "queues.writable": {"all": false}})"));
}

TEST_F(FaultAction, EditsDeliveredMessagesAndWaitsForSomeToEdit) {
  fault(
      R"({"on": "receive", "times": 2, "do": {"edit_messages": {"where": {"body": "two"}, "body": "2", "tag": "t"}}})");
  once("receive", R"({"edit_messages": {"where": {"body": "one"}, "remove": true}})");
  EXPECT_EQ(broker.call(probe::pull_request("T", "G")).code, 19);
  inject("one");
  inject("two");
  const auto pulled = wire::decode_stored_messages(broker.call(probe::pull_request("T", "G")).body);
  ASSERT_EQ(pulled.size(), 2);
  EXPECT_EQ(pulled[0].body.view(), "one");
  EXPECT_EQ(pulled[1].body.view(), "2");
  EXPECT_EQ(pulled[1].properties.get("TAGS"), "t");
  EXPECT_EQ(joined_at(grpc_receive().replies(), "message.system_properties.body_digest.checksum"),
            to_hex(md5("one")) + " " + to_hex(md5("2")));
  EXPECT_EQ(wire::decode_stored_messages(broker.call(probe::pull_request("T", "G")).body).size(), 1);
}

TEST_F(FaultAction, WithStoreARuleCanMatchTheReply) {
  fault(R"({"on": "receive", "where": {"messages": {"present": true}}, "do": {"store": true, "close": true}})");
  EXPECT_EQ(broker.call(probe::pull_request("T", "G")).code, 19);
  inject("one");
  EXPECT_EQ(probe::failure_of([&] { broker.call(probe::pull_request("T", "G")); }), Kind::closed);
  EXPECT_TRUE(journals(R"({"messages.body": "one", "outcome": "closed", "faults": "fault-1"})"));
}

TEST_F(FaultAction, PushesAndDropsTheServersOwnRequests) {
  once("members_changed", R"({"drop": true})");
  broker.call(probe::consumer_heartbeat("me", "G", "T"));
  EXPECT_TRUE(journals(R"({"op": "members_changed", "outcome": "dropped"})"));
  once("send", R"({"store": true, "push": {"op": "running_info", "group": "G"}})");
  broker.send(probe::send_request("T", "one"));
  EXPECT_EQ(broker.next().code, 307);
  EXPECT_TRUE(broker.next().is_reply);
}

TEST_F(FaultAction, AFailureOfOursIsAnsweredAndJournalled) {
  // A fine edit for the schema, which puts two things into a message that holds one.
  once("receive", R"({"edit_reply": {"grpc": {"0.delivery_timestamp.seconds": 1}}})");
  inject("one");
  EXPECT_EQ(grpc_receive().status(), "INTERNAL_SERVER_ERROR");
  EXPECT_TRUE(journals(R"({"event": "internal_error"})"));
  EXPECT_EQ(grpc_send().status(), "OK");
}

}  // namespace
}  // namespace rmqconform
