#include "base/digest.hpp"
#include "base/text.hpp"
#include "fakes/broker/handlers.hpp"
#include "fakes/broker/node_fixture.hpp"

namespace rmqconform::broker {
namespace {

using SendTest = NodeTest;

TEST_F(SendTest, AnswersWithTheRealBrokersFieldsAndSharesTheBody) {
  const wire::Frame request = send_frame("one", {{"e", "1"}, {"i", "UNIQ_KEY\001ID\002"}});
  EXPECT_THAT(ask(request).fields,
              testing::UnorderedElementsAreArray(Fields{{"msgId", "7F00000100002A9F0000000000000000"},
                                                        {"queueId", "1"},
                                                        {"queueOffset", "0"},
                                                        {"transactionId", "ID"},
                                                        {"MSG_REGION", "DefaultRegion"},
                                                        {"TRACE_ON", "true"}}));
  EXPECT_EQ(static_cast<const void*>(state.store.at_log_offset(0)->body.view().data()), request.body.view().data());
}

TEST_F(SendTest, TheNextOffsetIdIsOneRecordFurther) {
  ask(10, {{"topic", "T"}, {"queueId", "0"}, {"sysFlag", "0"}, {"flag", "0"}, {"bornTimestamp", "5"}}, "one");
  const size_t record_size = ask(33, {{"offset", "0"}}).body.size();
  EXPECT_EQ(wire::decode_offset_id(ask(send_frame("two")).get("msgId")).value().log_offset, record_size);
}

TEST_F(SendTest, ABatchGetsAnOffsetIdForEachMessage) {
  ask(send_frame("before"));
  std::string batch;
  wire::append_batched_message(batch, {.body = Bytes("one")});
  wire::append_batched_message(batch, {.body = Bytes("two")});
  batch.replace(0, 4, 4, '\0');  // A wrong size does not trouble the real broker.
  const wire::Frame reply = ask(send_frame(batch, {{"m", "true"}}, 320));
  EXPECT_EQ(split(reply.get("msgId"), ',').size(), 2);
  EXPECT_EQ(reply.get("queueOffset"), "1");
  EXPECT_THAT(ask(send_frame(batch.substr(0, batch.size() - 3), {{"m", "true"}}, 320)), has_code(1));
  EXPECT_THAT(bodies_of(ask(pull_frame())), testing::ElementsAre("before", "one", "two"));
}

TEST_F(SendTest, ABatchCanBeNeitherDelayedNorInATransaction) {
  std::string batch;
  wire::append_batched_message(batch, {.body = Bytes("one")});
  EXPECT_THAT(ask(send_frame(batch, {{"m", "true"}, {"i", "DELAY\0011\002"}}, 320)), has_code(13));
  EXPECT_THAT(ask(send_frame(batch, {{"m", "true"}, {"f", "4"}}, 320)), has_code(13));
}

TEST_F(SendTest, RefusalsHaveTheRealRemarks) {
  EXPECT_EQ(
      ask(send_frame("x", {{"b", "Missing"}})).remark,
      "topic[Missing] not exist, apply first please!\nSee https://rocketmq.apache.org/docs/faq/ for further details.");
  EXPECT_EQ(ask(send_frame("x", {{"e", "2"}})).remark,
            "request queueId[2] is illegal, TopicConfig [topicName=T, readQueueNums=2, writeQueueNums=2, perm=RW-, "
            "topicFilterType=SINGLE_TAG, topicSysFlag=0, order=false, attributes={}] Producer: 127.0.0.1:40000");
  EXPECT_THAT(ask(send_frame("x", {{"e", "4294967296"}})), has_code(1));
  EXPECT_THAT(ask(send_frame("")), has_code(1));
  EXPECT_EQ(ask(9999, {}).remark, " request type 9999 not supported");
}

TEST_F(SendTest, ASlaveTakesNoSends) {
  testing::MockFunction<void(wire::Frame)> reply;
  EXPECT_CALL(reply, Call(has_code(2)));
  Node(state, 1).handle(send_frame("one"), peer, reply.AsStdFunction());
}

TEST_F(SendTest, AnOrderlyConsumersRetryIsADeadLetter) {
  ask(41, {}, R"({"consumerGroup": "G", "clientId": "a", "mqSet": [{"topic": "T", "queueId": 0}]})");
  ask(send_frame("one", {{"b", "%RETRY%G"}, {"i", "DELAY\0013\002"}}));
  EXPECT_THAT(bodies_of(ask(pull_frame({{"topic", "%DLQ%G"}}))), testing::ElementsAre("one"));
}

TEST_F(SendTest, SendBackFindsTheMessageByItsLogOffset) {
  ask(send_frame("one"));
  const std::string id(ask(send_frame("two")).get("msgId"));
  const std::string offset = std::to_string(wire::decode_offset_id(id).value().log_offset);
  EXPECT_THAT(ask(36, {{"group", "G"}, {"offset", offset}, {"delayLevel", "1"}}), has_code(0));
  timeline.advance(1000);
  const auto retried = wire::decode_stored_messages(ask(pull_frame({{"topic", "%RETRY%G"}})).body);
  ASSERT_EQ(retried.size(), 1);
  EXPECT_EQ(retried[0].body.view(), "two");
  EXPECT_EQ(retried[0].properties.get("ORIGIN_MESSAGE_ID"), id);
}

TEST_F(SendTest, RecallsByTheHandleOfTheReceipt) {
  const wire::Frame receipt = ask(send_frame("one", {{"i", "TIMER_DELAY_SEC\00160\002"}}));
  EXPECT_EQ(ask(370, {{"topic", "T"}, {"recallHandle", std::string(receipt.get("recallHandle"))}}).get("msgId"),
            receipt.get("transactionId"));
  timeline.advance(61'000);
  EXPECT_THAT(ask(pull_frame()), has_code(19));
}

TEST_F(SendTest, AProducerCommitsWhatItIsAskedAbout) {
  model.transaction_checkers.emplace_back(
      [&](model::Broker&, const Message& half) { return check_transaction(node, half); });
  ask(heartbeat_frame("a"));
  ask(send_frame("one", {{"f", "4"}, {"i", "TRAN_MSG\001true\002PGROUP\001P\002"}}));
  wire::Frame check;
  EXPECT_CALL(*peer, send(has_code(39), testing::_)).WillOnce(testing::SaveArg<0>(&check));
  timeline.advance(6000);
  EXPECT_THAT(bodies_of(check), testing::ElementsAre("one"));

  EXPECT_FALSE(*start(frame_of(37, check.fields, {}, {{"producerGroup", "P"}, {"commitOrRollback", "0"}})));
  EXPECT_THAT(ask(pull_frame()), has_code(19));
  EXPECT_THAT(ask(frame_of(37, check.fields, {}, {{"producerGroup", "P"}, {"commitOrRollback", "8"}})), has_code(0));
  EXPECT_THAT(bodies_of(ask(pull_frame())), testing::ElementsAre("one"));
}

TEST_F(SendTest, AReplySucceedsOnlyOnceTheRequesterHasIt) {
  const wire::Frame reply =
      send_frame("pong", {{"b", "DefaultCluster_REPLY_TOPIC"}, {"i", "REPLY_TO_CLIENT\001a\002"}}, 325);
  EXPECT_EQ(ask(reply).remark, "push reply message fail, channel of <a> not found.");

  ask(heartbeat_frame("a"), other_peer);
  std::function<void(const wire::Frame&)> acknowledge;
  EXPECT_CALL(*other_peer, send(has_code(326), testing::_)).WillRepeatedly(testing::SaveArg<1>(&acknowledge));
  const Pending acknowledged = start(reply);
  EXPECT_FALSE(*acknowledged);
  acknowledge(wire::Frame());
  const Pending ignored = start(reply);
  timeline.advance(10'000);
  acknowledge(wire::Frame());
  EXPECT_THAT(*acknowledged, testing::Optional(has_code(0)));
  EXPECT_THAT(*ignored, testing::Optional(has_code(1)));
}

class SignedSendTest : public NodeTest {
 protected:
  SignedSendTest() : NodeTest({.broker = {.authentication = true}, .accounts = {{"key", {.secret = "secret"}}}}) {}
};

TEST_F(SignedSendTest, TheSignatureCoversTheSortedFieldsAndTheBody) {
  const std::string signature = to_base64(hmac_sha1("secret", "keyPT0050one"));
  EXPECT_THAT(ask(send_frame("one", {{"AccessKey", "key"}, {"Signature", signature}})), has_code(0));
  EXPECT_EQ(ask(send_frame("two", {{"AccessKey", "key"}, {"Signature", signature}})).remark, "check signature failed.");
  EXPECT_THAT(ask(send_frame("one", {{"AccessKey", "stranger"}, {"Signature", signature}})), has_code(16));
  EXPECT_THAT(ask(send_frame("one")), has_code(16));
  EXPECT_EQ(state.store.appended(), 1);
}

}  // namespace
}  // namespace rmqconform::broker
