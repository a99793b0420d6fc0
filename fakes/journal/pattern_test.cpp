#include "fakes/journal/pattern.hpp"

#include <gmock/gmock.h>

#include "base/errors.hpp"

namespace rmqconform {
namespace {

const Json& sample_send() {
  static const Json record = parse_json(R"({"op": "send", "status": "OK", "queue": 2, "topic": "%RETRY%g", "messages": [
      {"body": "one", "attempt": 1, "keys": ["a", "b"]}, {"body": "two", "attempt": 2, "tag": "t"}]})");
  return record;
}

TEST(Pattern, Matches) {
  for (const char* source :
       {R"({})", R"({"queue": 2.0})", R"({"status": "send_ok"})", R"({"status": ["SYSTEM_BUSY", "OK"]})",
        R"({"tag": null})", R"({"messages.body": "two"})", R"({"messages.1.tag": "t"})", R"({"tag": {"not": "t"}})",
        R"({"queue": {"min": 2, "max": 2}})", R"({"topic": {"like": "%RETRY%*"}})",
        R"({"messages.attempt": {"all": {"min": 1}}})", R"({"messages": {"size": 2}})", R"({"entries": {"size": 0}})",
        R"({"messages.0.keys": {"is": ["a", "b"]}})", R"({"messages": {"has": {"body": "two", "attempt": 2}}})",
        R"({"any": [{"queue": 1}, {"op": "send"}]})"}) {
    EXPECT_EQ(Pattern(parse_json(source)).mismatch(sample_send()), "") << source;
  }
}

TEST(Pattern, DoesNotMatch) {
  for (const char* source :
       {R"({"queue": "2"})", R"({"queue": null})", R"({"tag": {"present": true}})", R"({"messages.0.tag": "t"})",
        R"({"messages.body": {"not": "two"}})", R"({"offset": {"max": 5}})", R"({"entries.status": {"all": "OK"}})",
        R"({"messages": {"size": {"min": 3}}})", R"({"messages": {"has": {"body": "one", "attempt": 2}}})",
        R"({"any": [{"queue": 1}, {"op": "ack"}]})", R"({"op": "send", "queue": 3})"}) {
    EXPECT_FALSE(Pattern(parse_json(source)).matches(sample_send())) << source;
  }
}

TEST(Pattern, TakesAStatusInEveryFormThatARuleDoes) {
  EXPECT_TRUE(Pattern(parse_json(R"({"status": {"is": "SEND_OK"}})")).matches(sample_send()));
  const Json failed = parse_json(R"({"grpc_status": "UNAVAILABLE"})");
  EXPECT_TRUE(Pattern(parse_json(R"({"grpc_status": "unavailable"})")).matches(failed));
  EXPECT_TRUE(Pattern(parse_json(R"({"grpc_status": 14})")).matches(failed));
  EXPECT_FALSE(Pattern(parse_json(R"({"grpc_status": 13})")).matches(failed));
}

TEST(Pattern, SaysWhichFieldDiffers) {
  EXPECT_EQ(Pattern(parse_json(R"({"op": "send", "lite_topic": "a"})")).mismatch(sample_send()),
            "lite_topic is absent");
  EXPECT_EQ(Pattern(parse_json(R"({"messages.attempt": 3})")).mismatch(sample_send()), "messages.attempt is 1, 2");
}

TEST(Pattern, RefusesATypoThatCouldNeverMatch) {
  for (const auto& [source, pointer] :
       {std::pair(R"({"topik": "T"})", "/topik"),
        {R"({"status": ["OK", "OKAY"]})", "/status/1"},
        {R"({"op": "sent"})", "/op"},
        {R"({"op": {"is": "sent"}})", "/op/is"},
        {R"({"grpc_status": "UNAVAILIBLE"})", "/grpc_status"},
        {R"({"status": 10})", "/status"},
        {R"({"queue": {"least": 1}})", "/queue/least"},
        {R"({"queue": []})", "/queue"},
        {R"({"any": [{"messages": {"has": {"bodi": 1}}}]})", "/any/0/messages/has/bodi"}}) {
    EXPECT_THAT([source = source] { return Pattern(parse_json(source)); },
                testing::Throws<ValueError>(testing::Property(&ValueError::pointer, pointer)));
  }
}

}  // namespace
}  // namespace rmqconform
