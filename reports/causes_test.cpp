#include "reports/causes.hpp"

#include <fmt/format.h>

#include "reports/coverage.hpp"
#include "reports/merge.hpp"
#include "reports/run_lists.hpp"
#include "reports/samples_test.hpp"
#include "reports/terminal.hpp"

namespace rmqconform::samples {
namespace {

using enum Verdict;
using testing::ElementsAre;
using testing::HasSubstr;

ScenarioResult failing(const std::string& id, Harm harm, const std::string& name, const std::string& saw = "that") {
  ScenarioResult result = scenario(id, fail, {check(name, fail)});
  result.checks[0].saw = saw;
  result.harm = harm;
  result.reproduce = "run " + id;
  return result;
}

std::vector<std::string> groups_of(const Report& report) {
  std::vector<std::string> groups;
  for (const Cause& cause : causes_of(report)) {
    groups.push_back(fmt::format("{} {}", heading_of(cause), cause.results.size()));
  }
  return groups;
}

TEST(Causes, VariantsAndEqualSymptomsAreOneCause) {
  EXPECT_THAT(groups_of(run_of({
                  failing("a/x/1", Harm::leak, "stops", "one thing"),
                  failing("a/x/2", Harm::leak, "stops", "another thing"),
                  failing("b/y", Harm::refused, "no-loss", "message 17 was skipped [commit Orders]"),
                  failing("c/z", Harm::loss, "no-loss", "message 4 was skipped [commit Refunds]"),
                  failing("d/p", Harm::hang, "step:close", "it hung"),
                  failing("e/q", Harm::hang, "step:close", "it hung"),
                  scenario("f", error),
                  scenario("g", error),
                  scenario("h", pass),
                  scenario("i", pass),
              })),
              ElementsAre("loss 2", "hang 1", "hang 1", "leak 2", "not judged 2"));
}

TEST(Causes, ACheckMayOverrideItsScenariosHarm) {
  ScenarioResult result = failing("a", Harm::minor, "text");
  result.checks.push_back(check("no-loss", fail));
  result.checks.back().harm = Harm::loss;
  EXPECT_EQ(harm_of(result), Harm::loss);
  EXPECT_THAT(groups_of(run_of({result})), ElementsAre("loss 1"));
  result.checks.back().verdict = known_failure;
  EXPECT_EQ(harm_of(result), Harm::minor);
}

TEST(Causes, ABuildWhoseEveryStartFailsIsOneCause) {
  Report report = run_of({failing("bad/start", Harm::minor, "names-the-cause"), scenario("never/fired", error)});
  for (size_t i = 0; i < 60; ++i) {
    report.scenarios.push_back(failing(fmt::format("area{}/s", i), all_harms.at(i % all_harms.size()),
                                       i % 2 == 0 ? "step:producer" : "step:push",
                                       i % 3 == 0 ? "it hung" : "start failed: no class"));
  }
  report.scenarios.back().checks[0].published_cause = "A listed hang";
  EXPECT_THAT(groups_of(report), ElementsAre("the client does not start 62"));
  EXPECT_THAT(run_summary(report, false), HasSubstr("   62  [new] start failed: no class"));
}

TEST(Causes, AFewStartsThatFailDifferentlyStayApart) {
  EXPECT_THAT(groups_of(run_of({failing("a", Harm::hang, "step:producer", "it hung"),
                                failing("b", Harm::refused, "step:producer", "start failed: bad address"),
                                failing("c", Harm::refused, "step:push", "start failed: no route")})),
              ElementsAre("hang 1", "refused 1", "refused 1"));
}

TEST(Causes, TheSummarySaysWhatIsNewListedAndFixed) {
  RunLists lists(std::nullopt, list_from(R"({"schema": 1, "version": "1.0", "failures": [
      {"scenario": "old/*", "check": "kept", "cause": "It drops the batch", "link": "https://example.org/1"},
      {"scenario": "fixed", "check": "only", "cause": "It ignored the status"}]})"));
  Report report = run_of({failing("fresh", Harm::hang, "ends"), failing("old/a", Harm::loss, "kept"),
                          failing("old/b", Harm::loss, "kept"), scenario("fixed", pass)});
  lists.begin(report);
  std::ranges::for_each(report.scenarios, [&](ScenarioResult& result) { lists.apply(result); });
  EXPECT_EQ(run_summary(report, false), R"(loss: 1 cause in 2 scenarios
    2  [published] It drops the batch https://example.org/1
       $ run old/a
hang: 1 cause in 1 scenario
    1  [new] Expected: this. Saw: that (ends)
       $ run fresh
fixed: 1 cause in 1 scenario
    1  It ignored the status
Compared with the published node@1.0, by our list: 1 new failure, 2 there too, 1 fixed
FAIL  node@1.0: 1 passed, 3 failed in 0 ms
)");
}

TEST(Causes, TheSummaryFitsAScreenAndKeepsWhatIsNew) {
  Report report = run_of({failing("fresh", Harm::minor, "text")});
  for (size_t i = 0; i < 200; ++i) {
    report.scenarios.push_back(failing(fmt::format("s{}", i), all_harms.at(i % all_harms.size()), "only"));
    report.scenarios.back().checks[0].published_cause = fmt::format("cause {}", i);
    report.failures.push_back(fmt::format("failure {}", i));
  }
  const std::string summary = run_summary(report, false);
  EXPECT_LE(std::ranges::count(summary, '\n'), 30);
  EXPECT_THAT(summary,
              testing::AllOf(testing::StartsWith("loss: 23 causes in 23 scenarios\n"), HasSubstr("$ run fresh"),
                             HasSubstr("--verbose shows: loss 16, false-success 23")));
  EXPECT_THAT(run_summary(report, false, true), testing::AllOf(HasSubstr("cause 199"), HasSubstr("failure 199")));
}

TEST(Causes, FailedIdsAreThoseOfTheNamedClient) {
  const Report node = run_of({scenario("a", fail), scenario("b", warn), scenario("c", error), scenario("d", pass),
                              scenario("e", known_failure), scenario("f", unsupported)});
  EXPECT_THAT(failed_ids(node, "go"), ElementsAre("a", "b", "c"));
  EXPECT_THAT(failed_ids(merge_reports({{"n", node}, {"g", run_of({scenario("d", fail)}, "go")}}), "go"),
              ElementsAre("d"));
}

TEST(Coverage, SaysWhatEachOperationMetAndNeverMet) {
  Report report = run_of({scenario("a", pass), scenario("b", fail)});
  EXPECT_THAT(refusal([&] { coverage_text(report); }), HasSubstr("records no coverage"));
  report.scenarios[0].coverage = {{"send", "", 3}, {"send", "status SYSTEM_BUSY", 1}, {"route", "", 1}};
  report.scenarios[1].coverage = {{"send", "status NO_PERMISSION", 2}, {"send", "drop", 1}};
  EXPECT_EQ(coverage_text(report), R"(Faults that node@1.0 met in 2 scenarios:
- send (3 with no fault)
  met    drop 1, status 3
  with   NO_PERMISSION, SYSTEM_BUSY
  never  delay, hold, close, reset, black_hole, split, cut, corrupt, edit_reply
1 of the 2 operations that it used met a fault.
  never  route
)");
}

}  // namespace
}  // namespace rmqconform::samples
