#include "harness/checks/wire_verdict.hpp"

#include <gmock/gmock.h>

#include "harness/checks/evidence_fixture.hpp"

namespace rmqconform {
namespace {

ScenarioResult concluded(const Evidence& evidence) {
  ScenarioResult result{.checks = judge_invariants(evidence)};
  conclude_on_wire(result, evidence, doubt_about(evidence, JsonArray()));
  return result;
}

TEST(WireVerdict, SoundTrafficIsNoPassIfTheFakeFailedOrForgot) {
  Evidence sound = evidence_of("{'op': 'route'}");
  EXPECT_EQ(concluded(sound).verdict, Verdict::pass);

  const ScenarioResult failed =
      concluded(evidence_of("{'op': 'route'}, {'event': 'internal_error', 'message': 'oops'}"));
  EXPECT_EQ(failed.verdict, Verdict::error);
  EXPECT_EQ(failed.reason, "the fake failed: oops");

  sound.lost = 1;
  EXPECT_EQ(concluded(sound).verdict, Verdict::error);
}

}  // namespace
}  // namespace rmqconform
