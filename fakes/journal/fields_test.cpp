#include "fakes/journal/fields.hpp"

#include <gmock/gmock.h>

#include "base/files.hpp"
#include "fakes/journal/pattern.hpp"
#include "fakes/wire/compression.hpp"
#include "fakes/wire/remoting.hpp"
#include "fakes/wire/stored_message.hpp"

namespace rmqconform {
namespace {

using wire::Frame;

MATCHER_P(HasFields, pattern, pattern) {
  const std::string mismatch = Pattern(parse_json(pattern)).mismatch(arg);
  *result_listener << mismatch;
  return mismatch.empty();
}

Json describe_frames(const Frame& request, const Frame& reply = {.is_reply = true}, const std::string& node = "east") {
  return describe({.connection = std::make_shared<Connection>(Connection{.node = node}),
                   .outcome = Outcome::answered,
                   .request = Bytes(wire::encode_frame(request)),
                   .replies = {Bytes(wire::encode_frame(reply))}});
}

Exchange grpc_exchange(const std::string& method, std::string_view request, const std::vector<std::string>& replies) {
  Exchange exchange{.protocol = wire::Protocol::grpc,
                    .outcome = Outcome::answered,
                    .op = wire::operation_of(method),
                    .request = Bytes(wire::grpc_from_json(method, wire::Direction::request, parse_json(request))),
                    .method = method};
  for (const std::string& reply : replies) {
    exchange.replies.emplace_back(wire::grpc_from_json(method, wire::Direction::reply, parse_json(reply)));
  }
  return exchange;
}

Bytes records_of(const std::vector<Message>& messages) {
  std::string records;
  for (const Message& message : messages) {
    wire::append_stored_message(records, message);
  }
  return Bytes(records);
}

TEST(Fields, APopHandleJoinsItsDeliveryToBothKindsOfAck) {
  const Json pop = describe_frames(
      {.code = 200050, .fields = {{"topic", "T"}, {"bname", "east"}}},
      {.is_reply = true,
       .fields = {{"popTime", "99"},
                  {"invisibleTime", "30000"},
                  {"reviveQid", "2"},
                  {"startOffsetInfo", "0 3 5"},
                  {"orderCountInfo", "0 qo3%7 2"}},
       .body = records_of({{.topic = "T", .queue_id = 3, .queue_offset = 7},
                           {.topic = "T", .properties = Properties("POP_CK\x01stored"), .reconsume_times = 1}})});
  EXPECT_THAT(pop, HasFields(R"({"mode": "pop", "messages.0.receipt_handle": "5 99 30000 2 0 east 3 7",
      "messages.0.attempt": 3, "messages.1.receipt_handle": "stored", "messages.1.attempt": 2})"));
  const std::string acked = R"({"receipt_handle": "5 99 30000 2 0 east 3 7", "queue": 3, "queue_offset": 7,
      "topic": "T", "entries.status": "OK"})";
  EXPECT_THAT(
      describe_frames(
          {.code = 200051,
           .fields = {{"topic", "T"}, {"queueId", "3"}, {"offset", "7"}, {"extraInfo", "5 99 30000 2 0 east 3 7"}}}),
      HasFields(acked));
  EXPECT_THAT(describe_frames({.code = 200151, .body = Bytes(R"({"brokerName": "east", "acks": [{"c": "G", "t": "T",
      "r": "0", "so": 5, "q": 3, "rq": 2, "pt": 99, "it": 30000, "b": "BA=="}]})")}),
              HasFields(acked));
  EXPECT_THAT(describe_frames({.code = 200151, .body = Bytes(R"({"brokerName": "east", "acks": [{"consumerGroup": "G",
      "topic": "T", "retry": "0", "startOffset": 5, "queueId": 3, "reviveQueueId": 2, "popTime": 99,
      "invisibleTime": 30000, "bitSet": "BA=="}]})")}),
              HasFields(acked));
}

TEST(Fields, ATransactionIsWhatTheBrokerTakesForOne) {
  EXPECT_THAT(describe_frames({.code = 310, .fields = {{"i", "TRAN_MSG\x01True"}}}),
              HasFields(R"({"messages.type": "TRANSACTION", "messages.transactional": true})"));
}

TEST(Fields, AnEmptyPopIsAnEmptyPull) {
  EXPECT_THAT(describe_frames({.code = 200050}, {.code = 210, .is_reply = true}),
              HasFields(R"({"status": "MESSAGE_NOT_FOUND", "status_code": 210, "messages": null})"));
}

TEST(Fields, APullCommitsOnlyWithItsFlag) {
  Frame pull{.code = 11, .fields = {{"commitOffset", "4"}, {"sysFlag", "2"}}};
  EXPECT_THAT(describe_frames(pull), HasFields(R"({"commit_offset": null})"));
  EXPECT_THAT(describe_frames(pull.set("sysFlag", 3)), HasFields(R"({"commit_offset": 4})"));
}

TEST(Fields, OnlyADeliveryFallsBackToTheOffsetId) {
  EXPECT_THAT(describe_frames({.code = 10}), HasFields(R"({"message_id": null, "messages": {"size": 1}})"));
  const Bytes records = records_of({{.log_offset = 1, .store_host = {"127.0.0.1", 1}}});
  EXPECT_THAT(describe_frames({.code = 11}, {.is_reply = true, .body = records}),
              HasFields(R"({"messages.message_id": "7F000001000000010000000000000001", "messages.attempt": 1})"));
}

TEST(Fields, TheBrokerIsTheNodes) {
  EXPECT_EQ(text(describe_frames({.code = 34}, {}, "east-s1"), "broker"), "east");
  EXPECT_EQ(text(describe_frames({.code = 34}, {}, "proxy-east"), "broker"), "proxy-east");
  EXPECT_FALSE(has(describe_frames({.code = 105}, {}, "nameserver-2"), "broker"));
}

TEST(Fields, ABodyIsDescribedInflated) {
  Frame send{.code = 310, .fields = {{"f", "1"}}, .body = Bytes(wire::compress(wire::Codec::zstd, "abc"))};
  EXPECT_THAT(describe_frames(send), HasFields(R"({"body": "abc", "messages.compression": "zstd",
      "messages.body_size": 3, "messages.body_hash": "BA7816BF8F01CFEA"})"));
  send.body = Bytes("abc");
  EXPECT_THAT(describe_frames(send), HasFields(R"({"body": null, "messages.malformed": {"present": true}})"));
}

TEST(Fields, ALongNameIsNotCopiedForEveryEntry) {
  const std::string name(size_t{1} << 20U, 'n');
  std::string batch;
  for (int count = 0; count < 100; ++count) {
    wire::append_batched_message(batch, {.body = Bytes("one")});
  }
  const auto is_refused = HasFields(R"({"malformed": {"like": "*more than 64 MiB*"}})");
  EXPECT_THAT(describe_frames({.code = 320, .fields = {{"b", name}, {"m", "true"}}, .body = Bytes(batch)}), is_refused);
  const std::string acks = R"({"acks": [{"b": "////////////////"}], "brokerName": ")" + name + "\"}";
  EXPECT_THAT(describe_frames({.code = 200151, .body = Bytes(acks)}), is_refused);
  const std::string route = R"({"queueDatas": [{"readQueueNums": 100, "brokerName": ")" + name + "\"}]}";
  EXPECT_THAT(describe_frames({.code = 105}, {.is_reply = true, .body = Bytes(route)}), is_refused);
}

TEST(Fields, ABadReplyLeavesTheRequestAndTheStatus) {
  EXPECT_THAT(describe_frames({.code = 11, .fields = {{"topic", "T"}}}, {.is_reply = true, .body = Bytes("junk")}),
              HasFields(R"({"topic": "T", "status": "OK", "malformed": {"like": "reply:*"}})"));
}

TEST(Fields, ATransportErrorHasNoStatus) {
  Exchange receive = grpc_exchange("ReceiveMessage", "{}", {R"({"status": {"code": "OK"}})"});
  EXPECT_THAT(describe(receive), HasFields(R"({"status": "OK", "grpc_status": null})"));
  receive.grpc_status = 14;
  EXPECT_THAT(describe(receive), HasFields(R"({"status": null, "status_code": null, "grpc_status": "UNAVAILABLE"})"));
  EXPECT_EQ(summarize(describe(receive)), "receive queue 0 -> gRPC UNAVAILABLE");
}

TEST(Fields, GrpcMetadataAndHandles) {
  Exchange change = grpc_exchange("ChangeInvisibleDuration",
                                  R"({"receipt_handle": "0 1 2 3 0 east 4 5 6", "invisible_duration": {"seconds": 2}})",
                                  {R"({"status": {"code": "OK"}, "receipt_handle": "new"})"});
  change.metadata = std::make_shared<wire::Metadata>(wire::Metadata{
      {"grpc-timeout", "2999001u"}, {"authorization", "MQv2-HMAC-SHA1 Credential=key/region/service, Signature=0"}});
  EXPECT_THAT(describe(change), HasFields(R"({"broker": "east", "queue": 4, "queue_offset": 5, "invisible_ms": 2000,
      "new_receipt_handle": "new", "timeout_ms": 3000, "access_key": "key", "request": null})"));
}

TEST(Fields, TheRawFormHasNoBodies) {
  const Exchange send =
      grpc_exchange("SendMessage", R"({"messages": [{"body": "b25l", "user_properties": {"body": "mine"}}]})", {});
  EXPECT_THAT(describe(send, Detail::raw), HasFields(R"({"body": "one", "request.messages.body": null,
      "request.messages.user_properties.body": "mine"})"));
}

}  // namespace
}  // namespace rmqconform
