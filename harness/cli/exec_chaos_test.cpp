#include "harness/cli/exec_chaos.hpp"

#include <gmock/gmock.h>

#include <map>
#include <set>

#include "fakes/cluster/cluster.hpp"
#include "harness/explore/fault_generator.hpp"

namespace rmqconform::cli {
namespace {

std::string kind_in_id(const Json& rule) {
  const std::string id = text(rule, "id");
  return id.substr(0, id.find("-at-"));
}

TEST(ChaosRules, AreValidAndLeaveARequestBetweenTwoFailedSends) {
  for (uint64_t seed = 0; seed < 20; ++seed) {
    std::map<std::string, int64_t> first_free;
    for (const Json& rule : chaos_rules(seed, chaos_kinds())) {
      check_command("fault", rule);
      if (text(member(rule, "where"), "protocol") == "grpc") {
        continue;  // It stands in for the rule before it.
      }
      int64_t& free = first_free[text(rule, "on")];
      EXPECT_GE(integer(rule, "skip"), free) << compact(rule);
      free = integer(rule, "skip") + integer(rule, "times") + (text(rule, "on") == "send" ? 1 : 0);
    }
    EXPECT_GT(first_free["send"], 1'000'000);
  }
}

TEST(ChaosRules, FourSeedsInARowShowEveryKindToTheFirstSend) {
  std::set<std::string> kinds;
  for (uint64_t seed = 41; seed < 45; ++seed) {
    const Json first = chaos_rules(seed, chaos_kinds()).front();
    EXPECT_EQ(integer(first, "skip"), 0);
    kinds.insert(kind_in_id(first));
  }
  EXPECT_THAT(kinds, testing::UnorderedElementsAre("busy", "lost-reply", "not-flushed", "restart"));
}

TEST(ChaosRules, HaveOnlyTheChosenKinds) {
  for (const std::string& kind : chaos_kinds()) {
    EXPECT_THAT(chaos_rules(1, {kind}),
                testing::AllOf(testing::Not(testing::IsEmpty()), testing::Each(testing::ResultOf(kind_in_id, kind))));
  }
}

TEST(ChaosRules, ArePossibleOverGrpcToo) {
  const std::vector<explore::PossibleFault> possible = explore::possible_faults(wire::Protocol::grpc);
  for (const Json& rule : chaos_rules(1, {"busy", "lost-reply", "not-flushed", "late-route"})) {
    EXPECT_TRUE(std::ranges::any_of(possible, [&](const explore::PossibleFault& fault) {
      return fault.operation == text(rule, "on") && fault.actions == members(rule, "do");
    })) << compact(rule);
  }
}

}  // namespace
}  // namespace rmqconform::cli
