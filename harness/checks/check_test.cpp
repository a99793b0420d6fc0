#include "harness/checks/check.hpp"

#include <gmock/gmock.h>

#include "base/errors.hpp"
#include "harness/checks/evidence_fixture.hpp"
#include "harness/checks/journal_mutants.hpp"

namespace rmqconform {
namespace {

const Evidence& two_sends() {
  static const Evidence evidence = evidence_of(R"(
      {'op': 'send', 'status': 'SYSTEM_BUSY', 'message_id': 'A', 'queue': 0, 'request': {'messages': [{'topic': {'name': 'T'}}]}},
      {'event': 'step', 'step': 'later'},
      {'op': 'send', 'message_id': 'A', 'queue': 1},
      {'event': 'result', 'step': 'send', 'ok': true, 'message_id': 'A', 'queue': 1},
      {'op': 'ack', 'lite_topic': 'a', 'entries': [{'lite_topic': 'a'}, {'message_id': 'B'}]})");
  return evidence;
}

Check check_of(const std::string& source) {
  ReadingContext context{.steps = {{"send", ApiCall::send}, {"later"}}};
  return {quoted_json(source), {}, context};
}

TEST(Check, EachKindOfAssertionPassesAndItsMutantsAreCaught) {
  for (const char* source :
       {"{'wire': 'send', 'is': {'message_id': 'A'}, 'not': {'queue': {'min': 2}}, 'some': {'status': 'OK'}}",
        "{'wire': 'send', 'count': 2, 'same': 'message_id', 'min_gap_ms': 2000}",
        "{'wire': 'send', 'count': {'max': 1}, 'per_ms': 2000}",
        "{'wire': 'send', 'distinct': {'queue': 2}, 'values': {'queue': [0, 1]}, 'set': {'message_id': ['A']}}",
        "{'wire': 'send', 'after': 'later', 'where': {'queue': 0}, 'count': 0}",
        "{'wire': 'send', 'before': {'wire': '*', 'where': {'status': 'OK'}}, 'is': {'status': 'TOO_MANY_REQUESTS'}}",
        "{'wire': 'ack', 'each': 'entries', 'where': {'message_id': 'B'}, 'is': {'lite_topic': null}}",
        "{'result': 'send', 'agrees': {'wire': 'send'}, 'fields': {'queue': 'queue', 'broker': 'broker'}}",
        "{'either': [{'wire': 'send', 'count': 1}, {'result': '*', 'count': 1}, {'wire': 'ack', 'count': 1}]}"}) {
    const Check check = check_of(source);
    EXPECT_EQ(check.judge(two_sends()).verdict, Verdict::pass) << source;
    EXPECT_THAT(prove_on_journal(check, two_sends()), testing::Each(testing::Field(&Proof::caught, true))) << source;
  }
}

TEST(Check, SaysWhatItSaw) {
  for (const auto& [source, saw] :
       {std::pair("{'wire': 'commit', 'not': {'queue': 1}}", "there were no commit requests"),
        {"{'wire': 'commit', 'count': {'max': 3}}", "there were no commit requests"},
        {"{'wire': 'send', 'after': {'wire': 'route'}, 'count': 0}",
         "the earlier event that they must follow never happened"},
        {"{'wire': 'send', 'count': 1}", "there were 2 [send"},
        {"{'wire': 'send', 'count': {'max': 1}, 'per_ms': 2001}", "there were 2 within 2000 ms"},
        {"{'wire': 'ack', 'count': 2}", "there was only 1"},
        {"{'wire': 'send', 'same': 'tag'}", "tag is absent"},
        {"{'wire': 'send', 'values': {'queue': [1, 0]}}", "queue was [0,1]"},
        {"{'wire': 'send', 'set': {'queue': [0, 1, 2]}}", "queue was only [0,1]"},
        {"{'wire': 'send', 'min_gap_ms': 2001}", "gap 1 was 2000 ms"},
        {"{'wire': 'ack', 'min_gap_ms': 1}", "there was only one"},
        {"{'wire': 'ack', 'each': 'entries', 'is': {'lite_topic': 'a'}}", "lite_topic is absent"},
        {"{'result': 'send', 'agrees': {'wire': 'send'}, 'fields': {'broker': 'broker'}}",
         "it has none of the fields"}}) {
    const CheckResult result = check_of(source).judge(two_sends());
    EXPECT_EQ(result.verdict, Verdict::fail) << source;
    EXPECT_THAT(result.saw, testing::StartsWith(saw));
  }
}

TEST(Check, EveryAssertionReadsStatusesAndRawFieldsAlike) {
  for (const char* source :
       {"{'wire': 'send', 'values': {'status': ['too_many_requests', 'SEND_OK'], 'queue': [0.0, 1]}}",
        "{'wire': 'send', 'set': {'status': ['SUCCESS', 'SYSTEM_BUSY']}}"}) {
    EXPECT_EQ(check_of(source).judge(two_sends()).verdict, Verdict::pass) << source;
  }
  for (const char* assertion :
       {"'same': 'request.messages.topic.name'", "'set': {'request.messages.topic.name': ['T']}",
        "'values': {'request.messages.topic.name': ['T']}", "'distinct': {'metadata.x-mq-language': 1}",
        "'agrees': {'wire': 'send'}, 'fields': {'queue': 'request.fields.e'}"}) {
    ReadingContext context;
    const Check check(quoted_json(std::string("{'wire': 'send', ") + assertion + "}"), {}, context);
    EXPECT_TRUE(context.needs_raw) << assertion;
  }
}

TEST(Check, ANegativeCheckWhoseFieldNoRecordHadIsAnErrorAndItsMutantSurvives) {
  for (const char* source :
       {"{'wire': 'send', 'not': {'request.fields.bogus': 'x'}}", "{'wire': 'send', 'not': {'code': 310}}",
        "{'wire': 'send', 'is': {'name': {'not': 'SEND_MESSAGE'}}}",
        "{'wire': 'send', 'where': {'code': 310}, 'count': 0}"}) {
    const CheckResult result = check_of(source).judge(two_sends());
    EXPECT_EQ(result.verdict, Verdict::error) << source;
    EXPECT_THAT(result.saw, testing::StartsWith("no record had the field"));
    EXPECT_THAT(prove_on_journal(check_of(source), two_sends()), testing::Each(testing::Field(&Proof::caught, false)))
        << source;
  }
}

TEST(Check, AbsenceMayBeWhatItChecks) {
  for (const char* source :
       {"{'wire': 'send', 'not': {'grpc_status': 'UNAVAILABLE'}}", "{'wire': 'send', 'is': {'tag': null}}",
        "{'wire': 'send', 'not': {'request.fields.bogus': {'present': true}}}",
        "{'result': 'send', 'not': {'status': 'SEND_OK'}}"}) {
    EXPECT_EQ(check_of(source).judge(two_sends()).verdict, Verdict::pass) << source;
  }
}

TEST(Check, AMutantChangesNothingThatIsNotTheClientsDoing) {
  EXPECT_THAT(prove_on_journal(check_of("{'wire': 'send', 'not': {'protocol': 'remoting'}}"), two_sends()),
              testing::ElementsAre(testing::Field(&Proof::caught, false)));
}

TEST(Check, SaysWhatItExpectsInWords) {
  EXPECT_EQ(
      check_of(
          "{'wire': 'send', 'where': {'status': ['SEND_OK', 'SYSTEM_BUSY']}, 'count': 2, 'is': {'queue': {'max': 3}}}")
          .expectation(),
      R"(send requests where status is "OK" or "SYSTEM_BUSY": exactly 2; in each, queue is at most 3)");
}

TEST(Severity, OnlyMinorHarmWarnsAndAFileWithNoHarmKeepsItsLevel) {
  const auto of = [](const char* scenario, const char* check = "{}") {
    return Severity().overridden_by(quoted_json(scenario)).overridden_by(quoted_json(check)).on_failure();
  };
  EXPECT_EQ(of("{'harm': 'minor'}"), Verdict::warn);
  EXPECT_EQ(of("{'harm': 'minor'}", "{'harm': 'loss'}"), Verdict::fail);
  EXPECT_EQ(of("{'harm': 'loss'}", "{'harm': 'minor'}"), Verdict::warn);
  EXPECT_EQ(of("{'level': 'should'}"), Verdict::warn);
  EXPECT_EQ(of("{'level': 'should'}", "{'level': 'must'}"), Verdict::fail);
  EXPECT_THROW(of("{'harm': 'loss', 'level': 'should'}"), ValueError);
}

TEST(Check, ARateNeedsAMaximum) {
  EXPECT_THROW(check_of("{'wire': 'send', 'count': {'min': 1}, 'per_ms': 1000}"), ValueError);
}

TEST(Check, OneThatRepeatsItsOwnWhereCannotBeProven) {
  const Check check = check_of("{'wire': 'send', 'where': {'status': 'OK'}, 'is': {'status': 'OK'}}");
  EXPECT_THAT(prove_on_journal(check, two_sends()), testing::ElementsAre(testing::Field(&Proof::caught, false)));
}

}  // namespace
}  // namespace rmqconform
