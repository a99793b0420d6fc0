#include <gmock/gmock.h>

#include "base/errors.hpp"
#include "fakes/faults/edits.hpp"
#include "fakes/faults/rule_book.hpp"
#include "fakes/wire/remoting.hpp"

namespace rmqconform::faults {
namespace {

using testing::HasSubstr;

std::string refusal(std::string_view rule, Side side = Side::fault) {
  try {
    const Rule read(parse_json(rule), side);
  } catch (const ValueError& error) {
    return error.pointer() + ": " + error.what();
  }
  return "accepted";
}

TEST(Rule, NamesThePlaceAndTheCauseOfAMistake) {
  const std::vector<std::pair<const char*, const char*>> cases = {
      {R"({"on": "send"})", R"(needs the key "do")"},
      {R"({"on": "sned", "do": {"drop": true}})", R"(/on: unknown operation "sned")"},
      {R"({"on": ["send", "akc"], "do": {"drop": true}})", "/on/1: unknown operation"},
      {R"({"on": "send", "do": {"dorp": true}})", "/do/dorp: unknown key"},
      {R"({"on": "send", "do": {"delay_ms": -1}})", "/do/delay_ms: "},
      {R"({"on": "send", "do": {"status": "FLUSH_TIMEOUT"}})", "/do/status: unknown status"},
      {R"({"on": "ack", "do": {"entries": ["OK", "NOPE"]}})", "/do/entries/1: unknown status"},
      {R"({"on": "route", "do": {"entries": ["OK"]}})", "/do/entries: only replies to"},
      {R"({"on": "send", "do": {"grpc_status": "UNAVAILIBLE"}})", "/do/grpc_status: unknown gRPC status"},
      {R"({"on": "send", "do": {"rst_stream": "CANCELLED"}})", "/do/rst_stream: unknown HTTP/2 error"},
      {R"({"on": "send", "where": {"topik": "T"}, "do": {"drop": true}})", "/where/topik: unknown field"},
      {R"({"on": "send", "where": {"status": "OK"}, "do": {"drop": true}})", R"(/where/status: "status" comes from)"},
      {R"({"on": "ack", "do": {"edit_request": {"grpc": {"entries.liteTopic": null}}}})",
       "/do/edit_request/grpc/entries.liteTopic: unknown field of AckMessageEntry"},
      {R"({"on": "send", "do": {"edit_reply": {"grpc": {"entries.0.offset": "far"}}}})", "not a SendMessageResponse"},
      {R"({"on": "send", "do": {"edit_reply": {"remoting": {"field.msgId": 1}}}})", "unknown part of a remoting frame"},
  };
  for (const auto& [rule, expected] : cases) {
    EXPECT_THAT(refusal(rule), HasSubstr(expected)) << rule;
  }
  EXPECT_THAT(refusal(R"({"on": "send", "do": {"close": true}})", Side::mutant), HasSubstr("/do/close: a mutant can"));
}

TEST(Rule, AcceptsEveryFormOfEdit) {
  for (const char* rule : {
           R"({"on": "ack", "do": {"edit_request": {"grpc": {"entries.lite_topic": null, "metadata.a": "b"}}}})",
           R"({"on": "send", "do": {"edit_request": {"grpc": {"messages.0.user_properties.k": "v"}}}})",
           R"({"on": "receive", "do": {"edit_reply": {"grpc": {"0": null, "1.message.body": "", "next_offset": 1}}}})",
           R"({"on": "route", "do": {"edit_reply": {"grpc": {"message_queues.accept_message_types": ["FIFO"]}}}})",
           R"({"on": "reconnect", "do": {"edit_request": {"grpc": {"reconnect_endpoints_command.nonce": "n"}}}})",
       }) {
    EXPECT_EQ(refusal(rule), "accepted") << rule;
  }
}

TEST(Edits, APathReachesEachItemOrOne) {
  const auto edited = [](std::string_view path, const Json& value) {
    Json target = parse_json(R"({"a": [{"b": 1}, {"b": 2}]})");
    set_path(target, path, value);
    return compact(target);
  };
  EXPECT_EQ(edited("a.b", 0), R"({"a":[{"b":0},{"b":0}]})");
  EXPECT_EQ(edited("a.1.b", nullptr), R"({"a":[{"b":1},{}]})");
  EXPECT_EQ(edited("a.0", nullptr), R"({"a":[{"b":2}]})");
  EXPECT_EQ(edited("c.d", 3), R"({"a":[{"b":1},{"b":2}],"c":{"d":3}})");
  EXPECT_EQ(edited("c.d", nullptr), edited("a.9.b", 5));
}

Exchange send_to(std::string_view topic) {
  return {.op = "send", .request = Bytes(wire::encode_frame(wire::Frame{.code = 310}.set("b", topic)))};
}

// The id of the rule that acts on each send, or "-".
std::string choices(RuleBook& book, std::string_view topics) {
  std::string ids;
  for (const char topic : topics) {
    const auto rule = book.choose(Side::fault, MatchPoint::request, send_to({&topic, 1}));
    ids += rule ? rule->id : "-";
  }
  return ids;
}

void add_dropping(RuleBook& book, std::string_view keys) {
  book.add(parse_json(R"({"on": "send", "do": {"drop": true}, )" + std::string(keys) + "}"), Side::fault);
}

TEST(RuleBook, TheFirstRuleThatWouldActDoesAndEveryMatchCountsAsSkipped) {
  RuleBook book(0);
  add_dropping(book, R"("id": "a", "where": {"topic": "T"}, "times": 2)");
  add_dropping(book, R"("id": "b", "skip": 3, "times": 1)");
  add_dropping(book, R"("id": "c", "where": {"topic": ["T", "V"]})");
  EXPECT_EQ(choices(book, "UTTTTU"), "-aabc-");
  EXPECT_EQ(compact(book.list()[1]),
            R"({"id":"b","on":"send","do":{"drop":true},"skip":3,"times":1,"hits":1,"active":false})");
}

TEST(RuleBook, ChanceFollowsTheSeed) {
  const auto draws = [](uint64_t seed) {
    RuleBook book(seed);
    add_dropping(book, R"("id": "x", "chance": 0.25)");
    return choices(book, std::string(2000, 'T'));
  };
  EXPECT_EQ(draws(1), draws(1));
  EXPECT_NE(draws(1), draws(2));
  EXPECT_NEAR(std::ranges::count(draws(1), 'x'), 500, 80);
}

TEST(RuleBook, AnActionThatTheProtocolLacksIsNoHit) {
  RuleBook book(0);
  book.add(parse_json(R"({"on": "*", "do": {"grpc_status": "UNAVAILABLE"}})"), Side::fault);
  book.add(parse_json(R"({"on": "send", "do": {"edit_reply": {"grpc": {"entries": null}}}})"), Side::fault);
  EXPECT_EQ(choices(book, "T"), "-");
}

TEST(RuleBook, LiftingAndClearingAllSpareMutants) {
  RuleBook book(0);
  add_dropping(book, R"("id": "fault-2")");
  add_dropping(book, R"("skip": 0)");
  EXPECT_THROW(add_dropping(book, R"("id": "fault-3")"), ValueError);
  EXPECT_EQ(book.add(parse_json(R"({"on": "send", "do": {"drop": true}})"), Side::mutant), "mutant-1");
  book.lift("fault-2");
  EXPECT_EQ(choices(book, "T"), "fault-3");
  book.lift(std::nullopt);
  EXPECT_EQ(choices(book, "T"), "-");
  EXPECT_EQ(book.list().size(), 3);
  book.remove(std::nullopt);
  EXPECT_THROW(book.lift("fault-2"), ValueError);
  ASSERT_EQ(book.list().size(), 1);
  EXPECT_TRUE(flag(book.list()[0], "mutant"));
  EXPECT_NE(book.choose(Side::mutant, MatchPoint::request, send_to("T")), nullptr);
}

}  // namespace
}  // namespace rmqconform::faults
