#include "harness/checks/verdict.hpp"

#include <gmock/gmock.h>

#include "harness/checks/evidence_fixture.hpp"
#include "harness/checks/stall_effects.hpp"

namespace rmqconform {
namespace {

using testing::HasSubstr;

Expectations expecting(const std::string& check) {
  ReadingContext context;
  Expectations expectations{.checks = {{quoted_json(check), {}, context}}};
  expectations.checks[0].name = "own";
  return expectations;
}

Evidence from_program(const std::string& records) {
  Evidence evidence = evidence_of(records);
  evidence.origin = Evidence::Origin::program;
  return evidence;
}

TEST(Verdict, CorrectTrafficIsNoPassIfTheFakeFailedOrForgot) {
  Evidence correct = from_program("{'op': 'route'}");
  EXPECT_EQ(judge({}, {}, correct).verdict, Verdict::pass);
  const ScenarioResult failed =
      judge({}, {}, from_program("{'op': 'route'}, {'event': 'internal_error', 'message': 'oops'}"));
  EXPECT_EQ(failed.verdict, Verdict::error);
  EXPECT_EQ(failed.reason, "the fake failed: oops");
  correct.lost = 1;
  EXPECT_EQ(judge({}, {}, correct).verdict, Verdict::error);
}

TEST(Verdict, ARuleMustFireUnlessItIsOptional) {
  for (const auto origin : {Evidence::Origin::scenario, Evidence::Origin::program}) {
    Evidence evidence = evidence_of("{'op': 'route'}");
    evidence.origin = origin;
    evidence.rules = quoted_json("[{'id': 'idle', 'on': 'send', 'do': {'drop': true}, 'hits': 0}]");
    EXPECT_THAT(judge({}, {}, evidence).reason, HasSubstr("\"idle\" never fired"));
    evidence.rules.at(0).as_object()["optional"] = true;
    EXPECT_EQ(judge({}, {}, evidence).verdict, Verdict::pass);
  }
}

TEST(Verdict, ARequestThatTheFakeLacksExcusesAFailedCheckButNoBrokenInvariant) {
  const Expectations expectations = expecting("{'wire': 'send', 'count': 1}");
  EXPECT_EQ(judge({}, expectations, evidence_of("{'op': 'peek', 'gap': true}")).verdict, Verdict::error);
  EXPECT_EQ(judge({}, expectations, evidence_of("{'op': 'peek', 'gap': true}, {'outcome': 'malformed'}")).verdict,
            Verdict::fail);
}

TEST(Verdict, AProgramToWhichNothingWasGrantedIsNotJudged) {
  Evidence evidence;
  evidence.origin = Evidence::Origin::program;
  evidence.account.emplace();
  evidence.add_finished(evidence_of("{'op': 'heartbeat', 'status': 'NO_PERMISSION'}").exchanges[0]);
  evidence.finish();
  const ScenarioResult result = judge({}, {}, evidence);
  EXPECT_EQ(result.verdict, Verdict::error);
  EXPECT_THAT(result.reason, HasSubstr("NO_PERMISSION"));
}

TEST(Verdict, ForbiddingWhatTheProtocolLacksJudgesNothing) {
  Evidence evidence = evidence_of("{'op': 'route'}");
  evidence.capabilities = {"grpc"};
  EXPECT_EQ(judge({}, expecting("{'wire': 'send_back', 'count': 0}"), evidence).verdict, Verdict::unsupported);
}

TEST(Verdict, AStallIsNoBackoff) {
  const Expectations expectations = expecting("{'wire': 'send', 'min_gap_ms': 900}");
  Evidence evidence = evidence_of("{'op': 'send'}, {'op': 'send'}");
  EXPECT_EQ(judge({}, expectations, evidence).verdict, Verdict::pass);
  evidence.stalls = {{1400, 1600}};  // While the client's timer ran.
  EXPECT_EQ(judge({}, expectations, evidence).verdict, Verdict::pass);
  evidence.stalls = {{1005, 1990}};
  const ScenarioResult result = judge({}, expectations, evidence);
  EXPECT_EQ(result.verdict, Verdict::error);
  EXPECT_THAT(result.reason, HasSubstr("too busy"));
  EXPECT_TRUE(lag_may_explain(result, expectations, evidence));
}

TEST(Verdict, AStallIsNoSilence) {
  Evidence evidence = evidence_of("{'op': 'send'}");
  evidence.quiet_periods = {{1000, 2000}};
  evidence.stalls = {{1000, 1950}};
  EXPECT_EQ(judge({}, expecting("{'wire': 'send', 'count': 1}"), evidence).verdict, Verdict::error);
}

TEST(Verdict, ALateRequestThatOnlyAStallExcusesRunsAgain) {
  const auto is_in_doubt = [](const std::string& request_ms) {
    Evidence evidence = evidence_of(R"(
        {'event': 'call', 'call': 'start', 'client': 'c', 'kind': 'push'},
        {'event': 'result', 'call': 'start', 'client': 'c', 'kind': 'push', 'call_seq': 1, 'ok': true},
        {'event': 'result', 'call': 'close', 'client': 'c', 'kind': 'push', 'ok': true},
        {'op': 'heartbeat', 'time_ms': )" +
                                    request_ms + "}, {'event': 'step', 'time_ms': 9000}");
    evidence.stalls = {{3000, 4800}};
    return lag_excuses_late_request(judge({}, {}, evidence), evidence);
  };
  EXPECT_FALSE(is_in_doubt("3500"));
  EXPECT_TRUE(is_in_doubt("5000"));
  EXPECT_FALSE(is_in_doubt("7000"));
}

TEST(Verdict, ACallThatAStallMadeSlowRunsAgain) {
  const Expectations expectations = expecting("{'event': 'result', 'is': {'latency_ms': {'max': 300}}}");
  Evidence evidence = evidence_of("{'event': 'result', 'latency_ms': 800}");
  EXPECT_FALSE(lag_may_explain(judge({}, expectations, evidence), expectations, evidence));
  evidence.stalls = {{210, 990}};
  EXPECT_TRUE(lag_may_explain(judge({}, expectations, evidence), expectations, evidence));
}

}  // namespace
}  // namespace rmqconform
