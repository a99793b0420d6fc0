#include "captures/analysis/message_trail.hpp"

#include <gmock/gmock.h>

#include "captures/decoding/test_captures.hpp"

namespace rmqconform::captures::test {
namespace {

using testing::HasSubstr;

std::string trail_in(const std::vector<Json>& exchanges, const std::string& wanted) {
  MessageTrail trail(wanted);
  for (const Json& fields : exchanges) {
    trail.add(fields);
  }
  return trail.tell();
}

std::string trail_in(const std::string& name, const std::string& wanted) {
  return trail_in(described(load_capture({recording(name)})), wanted);
}

TEST(MessageTrail, FollowsARetryToItsCommit) {
  const std::string expected = R"(message C000020A315030946E0900C756CB0001 (made by 192.0.2.10, process 12624)
  03:37:44.514 sent to Batch2 on docs-broker, queue 0, offset 1: OK
  03:37:46.282 delivered to group batch-consumer from Batch2 on docs-broker, queue 0, offset 1, attempt 1
  03:37:46.345 sent back for a retry by group batch-consumer: OK
  03:37:54.710 group batch-consumer committed offset 3 of Batch2
  03:37:56.369 delivered to group batch-consumer from %RETRY%batch-consumer on docs-broker, queue 0, offset 2, attempt 2
  03:37:56.377 group batch-consumer committed offset 4 of %RETRY%batch-consumer
  In the end, for group batch-consumer: consumed and committed.
)";
  EXPECT_EQ(trail_in("batch-fails-halfway", "c000020a315030946e0900c756cb0001"), expected);
  EXPECT_EQ(trail_in("batch-fails-halfway", "7F00000100002A9F0000000000001BE6"), expected);
  EXPECT_EQ(trail_in("batch-fails-halfway", "absent"), "");
}

TEST(MessageTrail, DoesNotTakeARefusedAckForTheEnd) {
  const std::string told = trail_in("lite-ack-without-topic", "010000000000001BA70B48B82A00000001");
  EXPECT_THAT(told, HasSubstr("acked by group lite_bad: SYSTEM_ERROR"));
  EXPECT_THAT(told, HasSubstr("for group lite_bad: delivered, and no accepted ack was captured."));
}

TEST(MessageTrail, FindsEachMessageOfAKeyAndItsDeadLetter) {
  const Json exchanges = parse_json(R"([
    {"seq": 1, "op": "send", "status": "SYSTEM_BUSY", "messages": [{"message_id": "A", "keys": ["order-7"]}]},
    {"seq": 2, "reply_seq": 3, "op": "receive", "mode": "pull", "group": "G", "topic": "T", "queue": 0, "messages":
      [{"message_id": "B", "keys": ["order-7"], "attempt": 3, "queue": 0, "queue_offset": 4, "log_offset": 90}]},
    {"seq": 4, "op": "send_back", "group": "G", "log_offset": 90, "max_retries": 2, "status": "OK"},
    {"seq": 5, "op": "commit", "group": "G", "topic": "T", "queue": 0, "commit_offset": 5, "outcome": "oneway"}])");
  const std::string told =
      trail_in(std::vector<Json>(exchanges.get_array().begin(), exchanges.get_array().end()), "order-7");
  EXPECT_THAT(told, HasSubstr("its last send got SYSTEM_BUSY, and no delivery was captured.\nmessage B"));
  EXPECT_THAT(told, HasSubstr("for group G: in the dead-letter topic."));
}

TEST(MessageTrail, LetsNoCapturedTextActOnATerminal) {
  const Json send = parse_json(R"({"seq": 1, "op": "send", "status": "OK", "topic": "a\u001b[2J\r\nforged",
                                   "messages": [{"message_id": "\u001b[2J", "keys": ["k"]}]})");
  const std::string told = trail_in(std::vector<Json>(1, send), "k");
  EXPECT_THAT(told, HasSubstr("[2J"));
  EXPECT_EQ(told.find_first_of("\x1b\r"), std::string::npos) << printable(told);
}

}  // namespace
}  // namespace rmqconform::captures::test
