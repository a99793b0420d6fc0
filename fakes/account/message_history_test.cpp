#include "fakes/account/message_history.hpp"

#include "fakes/account/message_body.hpp"
#include "fakes/account/traffic_fixture.hpp"
#include "fakes/wire/compression.hpp"
#include "fakes/wire/remoting.hpp"
#include "fakes/wire/stored_message.hpp"

namespace rmqconform::account::test {
namespace {

using testing::ElementsAre;

std::vector<History> histories_in(const Traffic& traffic, const std::string& wanted) {
  MessageHistory history(wanted);
  traffic.feed(history, "reply_seq");
  return history.histories();
}

// The states of each message's fates, such as "stored G:consumed".
std::vector<std::string> ends_in(const Traffic& traffic, const std::string& wanted) {
  std::vector<std::string> ends;
  for (const History& history : histories_in(traffic, wanted)) {
    std::string& end = ends.emplace_back();
    for (const Fate& fate : history.fates) {
      end += fmt::format("{}{}", fate.group.empty() ? "" : " " + fate.group + ":", fate.state);
    }
  }
  return ends;
}

TEST(History, ListsTheStepsOfOneMessage) {
  const Traffic traffic = Traffic().store(3).query(0).pull(0, 1).commit(1).commit(3, busy).commit(3).commit(3);
  const std::vector<History> histories = histories_in(traffic, "M1");
  ASSERT_EQ(histories.size(), 1U);
  std::vector<std::string> steps;
  std::ranges::transform(histories[0].steps, std::back_inserter(steps), &Step::text);
  EXPECT_THAT(steps, ElementsAre("sent to T on b, queue 0, offset 1: OK",
                                 "group G committed offset 3 of T: SYSTEM_BUSY", "group G committed offset 3 of T"));
  EXPECT_EQ(compact(to_json(histories[0]).at("fates").at(1)),
            R"({"state":"skipped","text":"never delivered, and the group skipped it: it committed an offset beyond )"
            R"(where its pulls had reached","group":"G"})");
  EXPECT_THAT(ends_in(traffic, "m0"), ElementsAre("stored G:consumed"));
  EXPECT_THAT(ends_in(traffic, "absent"), ElementsAre());
}

TEST(History, EndsAsTheAccountDoes) {
  const auto pulled = [] { return Traffic().store(2).query(0).pull(0, 1); };
  const JsonObject back = {{"log_offset", 0}};
  EXPECT_THAT(ends_in(pulled(), "m0"), ElementsAre("stored G:waiting"));
  EXPECT_THAT(ends_in(pulled(), "m1"), ElementsAre("stored G:waiting"));
  EXPECT_THAT(ends_in(pulled().add("send_back", back).commit(1), "m0"), ElementsAre("stored G:waiting"));
  EXPECT_THAT(ends_in(pulled().add("send_back", back, busy).commit(1), "m0"), ElementsAre("stored G:skipped"));
  EXPECT_THAT(ends_in(pulled().add("send_back", back, R"("max_retries": 0)"), "m0"),
              ElementsAre("stored G:dead_lettered"));
  EXPECT_THAT(ends_in(pulled().pull(1, 2, R"("messages": null, "expression": "red")"), "m1"),
              ElementsAre("stored G:filtered"));
  EXPECT_THAT(ends_in(Traffic().pop(Traffic::stored(0)).ack("m0", busy), "m0"), ElementsAre("stored G:waiting"));
  EXPECT_THAT(ends_in(Traffic().pop(Traffic::stored(0)).ack("m0"), "m0"), ElementsAre("stored G:consumed"));
}

TEST(History, FindsEachMessageOfAKeyAndALikelyResend) {
  const std::string_view key = R"("keys": ["order-7"])";
  EXPECT_THAT(ends_in(Traffic().send(Traffic::message("A", key)).send(Traffic::message("B", key), busy), "order-7"),
              ElementsAre("stored", "never_stored"));
  EXPECT_THAT(
      ends_in(Traffic().send(Traffic::message("A"), busy).send(Traffic::message("B", R"("body_hash": "A")")), "A"),
      ElementsAre("resent", "stored"));
}

TEST(Bodies, AreWholeAndInflated) {
  const std::string body(5000, 'x');
  const Message packed{
      .topic = "T", .body = Bytes(wire::compress(wire::Codec::zstd, body)), .sys_flag = sys_flag::compressed};
  wire::Frame send{.code = 310, .body = packed.body};
  send.set("f", sys_flag::compressed);
  EXPECT_EQ(MessageBodies({.request = Bytes(wire::encode_frame(send))}).at(0), body);

  std::string stored;
  wire::append_stored_message(stored, {.topic = "T", .body = Bytes("broken"), .sys_flag = sys_flag::compressed});
  wire::append_stored_message(stored, packed);
  const MessageBodies pulled({.request = Bytes(wire::encode_frame({.code = 11})),
                              .replies = {Bytes(wire::encode_frame({.is_reply = true, .body = Bytes(stored)}))}});
  EXPECT_EQ(pulled.at(0), std::nullopt);
  EXPECT_EQ(pulled.at(1), body);
  EXPECT_EQ(pulled.at(2), std::nullopt);

  JsonObject message;
  put_whole_body(message, "\xff");
  EXPECT_EQ(compact(message), R"({"body_base64":"/w=="})");
}

}  // namespace
}  // namespace rmqconform::account::test
