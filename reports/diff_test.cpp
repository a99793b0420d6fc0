#include "reports/diff.hpp"

#include "reports/merge.hpp"
#include "reports/samples_test.hpp"

namespace rmqconform::samples {
namespace {

using enum Verdict;
using testing::HasSubstr;

// The first word or words of the diff, and its exit status.
std::string outcome(const std::optional<ScenarioResult>& before, const std::optional<ScenarioResult>& after) {
  const auto report = [](const std::optional<ScenarioResult>& result, const char* version) {
    Report made = run_of({scenario("steady", pass)}, "node", version);
    if (result) {
      made.scenarios.push_back(*result);
    }
    return made;
  };
  const std::vector<Change> changes = diff_reports(report(before, "1"), report(after, "2"));
  const std::string text = diff_text(changes);
  return text.substr(0, text.find_first_of("(.")) + "=" + std::to_string(exit_status(changes));
}

std::string outcome(Verdict before, Verdict after) {
  return outcome(scenario("a", before), scenario("a", after));
}

TEST(Diff, Regressions) {
  EXPECT_EQ(outcome(pass, fail), "Broke =1");
  EXPECT_EQ(outcome(pass, known_failure), "Broke =1");
  EXPECT_EQ(outcome(known_failure, fail), "Broke =1");
  EXPECT_EQ(outcome(unsupported, fail), "New failures =1");
  EXPECT_EQ(outcome(std::nullopt, scenario("a", fail)), "New failures =1");
  EXPECT_EQ(outcome(pass, unsupported), "No longer run =1");
  EXPECT_EQ(outcome(scenario("a", pass), std::nullopt), "No longer run =1");
}

TEST(Diff, OtherChanges) {
  EXPECT_EQ(outcome(fail, pass), "Fixed =0");
  EXPECT_EQ(outcome(known_failure, pass), "Fixed =0");
  EXPECT_EQ(outcome(pass, warn), "New warnings =0");
  EXPECT_EQ(outcome(unsupported, pass), "Newly run =0");
  EXPECT_EQ(outcome(scenario("a", fail), std::nullopt), "No longer run =0");
  EXPECT_EQ(outcome(pass, error), "Could not be judged =2");
  EXPECT_EQ(outcome(fail, known_failure), "No change=0");
  for (const Verdict verdict : {pass, fail, warn, unsupported, known_failure}) {
    EXPECT_EQ(outcome(verdict, verdict), "No change=0");
  }
}

TEST(Diff, LooksAtChecksInsideAFailingScenario) {
  const ScenarioResult one = scenario("a", fail, {check("x", fail), check("y", pass)});
  const ScenarioResult both = scenario("a", fail, {check("x", fail), check("y", fail)});
  EXPECT_EQ(outcome(one, both), "Broke =1");
  EXPECT_EQ(outcome(both, one), "Fixed =0");
}

TEST(Diff, TheWorstRepeatCounts) {
  const Report flaky = run_of({scenario("a", pass), scenario("a", fail), scenario("a", pass)});
  EXPECT_EQ(exit_status(diff_reports(run_of({scenario("a", pass)}), flaky)), 1);
}

TEST(Diff, PairsClientsByNameAcrossVersions) {
  const auto both = [](Verdict node, Verdict go, const char* version) {
    return merge_reports(
        {{"n", run_of({scenario("a", node)}, "node", version)}, {"g", run_of({scenario("a", go)}, "go", version)}});
  };
  EXPECT_EQ(diff_text(diff_reports(both(pass, fail, "1"), both(fail, pass, "2"))), R"(Broke (1):
  - a on node (pass -> fail)
    | only: expected this; saw that
Fixed (1):
  - a on go (fail -> pass)
1 regression.
)");
  EXPECT_THAT(diff_text(diff_reports(both(pass, pass, "1"), run_of({scenario("a", pass)}))),
              HasSubstr("a on go (pass -> not run)"));
}

TEST(Diff, AFixIsAFixThoughItsEntryWentStale) {
  Report after = run_of({scenario("a", pass)});
  after.failures = list_from(R"({"schema": 1, "failures": [{"scenario": "a", "check": "only", "cause": "x"}]})")
                       .stale(after.scenarios, {});
  const std::vector<Change> changes = diff_reports(run_of({scenario("a", known_failure)}), after);
  EXPECT_EQ(exit_status(changes), 0);
  EXPECT_THAT(diff_text(changes),
              testing::AllOf(testing::StartsWith("Fixed (1)"), HasSubstr("Stale known failures (1)")));
}

TEST(Diff, SeesTheRunAsAWhole) {
  const Report before = run_of({scenario("a", pass)});
  Report after = before;
  after.errors = {"interrupted"};
  EXPECT_EQ(exit_status(diff_reports(before, after)), 2);
  after.failures = {"lacks a required capability"};
  EXPECT_EQ(exit_status(diff_reports(before, after)), 1);
}

}  // namespace
}  // namespace rmqconform::samples
