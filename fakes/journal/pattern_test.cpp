#include "fakes/journal/pattern.hpp"

#include <gmock/gmock.h>

#include "base/errors.hpp"
#include "base/files.hpp"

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
        R"({"queue": [2, "2"]})", R"({"messages.0.keys": {"is": ["a", "b"]}})",
        R"({"messages": {"has": {"body": "two", "attempt": 2}}})", R"({"any": [{"queue": 1}, {"op": "send"}]})"}) {
    EXPECT_EQ(Pattern(parse_json(source)).mismatch(sample_send()), "") << source;
  }
}

TEST(Pattern, DoesNotMatch) {
  for (const char* source :
       {R"({"queue": null})", R"({"tag": {"present": true}})", R"({"messages.0.tag": "t"})",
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

TEST(Pattern, ReachesAPropertyWithDotsInItsName) {
  const Json record = parse_json(R"({"messages": [{"properties": {"trace.id": "7"}}]})");
  EXPECT_TRUE(Pattern(parse_json(R"({"messages.properties.trace.id": "7"})")).matches(record));
}

TEST(FieldTables, AreWhatTheReferencePageSays) {
  EXPECT_EQ(read_file("docs/reference/fields.md", 1 << 20), field_reference())
      << "run: build/rmqconform explain fields >docs/reference/fields.md";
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
        {R"({"queue": "2"})", "/queue"},
        {R"({"queue": {}})", "/queue"},
        {R"({"queue": {"min": 3, "max": 2}})", "/queue"},
        {R"({"queue": {"min": 1.2, "max": 1.8}})", "/queue"},
        {R"({"queue": {"like": "1*"}})", "/queue/like"},
        {R"({"latency_ms": {"max": -1}})", "/latency_ms"},
        {R"({"topic": {"min": 1}})", "/topic"},
        {R"({"topic": "Ord*"})", "/topic"},
        {R"({"topic.name": "T"})", "/topic.name"},
        {R"({"topic.0": "T"})", "/topic.0"},
        {R"({"tag": 1})", "/tag"},
        {R"({"tls": "true"})", "/tls"},
        {R"({"outcome": "anwsered"})", "/outcome"},
        {R"({"outcome": {"like": "x*"}})", "/outcome/like"},
        {R"({"remark": {"like": "busy"}})", "/remark/like"},
        {R"({"remark": {"like": ".*busy.*"}})", "/remark/like"},
        {R"({"method": "Send"})", "/method"},
        {R"({"grpc_status": "OK"})", "/grpc_status"},
        {R"({"messages": "one"})", "/messages"},
        {R"({"messages.properties": {"color": "red"}})", "/messages.properties/color"},
        {R"({"properties.color": "red"})", "/properties.color"},
        {R"({"op": "send", "entries.status": "OK"})", "/entries.status"},
        {R"({"op": "send", "messages.attempt": 2})", "/messages.attempt"},
        {R"({"request.fields.queueId": 3})", "/request.fields.queueId"},
        {R"({"op": "send", "request.mesages.topic": "T"})", "/request.mesages.topic"},
        {R"({"metadata.X-MQ-Language": "JAVA"})", "/metadata.X-MQ-Language"},
        {R"({"any": [{"messages": {"has": {"bodi": 1}}}]})", "/any/0/messages/has/bodi"}}) {
    EXPECT_THAT([source = source] { return Pattern(parse_json(source)); },
                testing::Throws<ValueError>(testing::Property(&ValueError::pointer, pointer)))
        << source;
  }
}

}  // namespace
}  // namespace rmqconform
