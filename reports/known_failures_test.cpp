#include "reports/known_failures.hpp"

#include "reports/run_lists.hpp"
#include "reports/samples_test.hpp"

namespace rmqconform::samples {
namespace {

using enum Verdict;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

KnownFailures listing(const std::string& glob, const std::string& name) {
  return KnownFailures(Document(
      "known.json",
      "{\"schema\": 1, \"failures\": [\n" + compact({{"scenario", glob}, {"check", name}, {"cause", "why"}}) + "]}"));
}

Verdict with_old_listed(Verdict verdict, std::vector<CheckResult> checks) {
  ScenarioResult result = scenario("send/a/b", verdict, std::move(checks));
  listing("send/*", "old").apply(result);
  return result.verdict;
}

TEST(KnownFailures, TheStoredListOpensWhole) {
  const KnownFailures list(Document::read("reports/fixtures/known-failures-schema-1.json"));
  Report report = read_report(stored_report);
  for (ScenarioResult& result : report.scenarios) {
    list.apply(result);
  }
  EXPECT_EQ(report.scenarios[1].verdict, known_failure);
  EXPECT_EQ(report.scenarios[1].checks[0].known_cause, "It ignores the status");
  EXPECT_EQ(report.scenarios[1].checks[0].known_link, "https://example.org/1");
  EXPECT_EQ(report.scenarios[2].checks[0].known_cause, "错误信息里没有主题");
  EXPECT_THAT(list.stale(report.scenarios, {}), IsEmpty());
  EXPECT_NO_THROW(list.require_client("example"));
  EXPECT_THAT(refusal([&] { list.require_client("go"); }), HasSubstr(R"(:3: this list is for "example", not "go")"));
}

TEST(KnownFailures, CoversFailuresAndWarnings) {
  EXPECT_EQ(with_old_listed(fail, {check("old", fail), check("new", pass)}), known_failure);
  EXPECT_EQ(with_old_listed(warn, {check("old", warn)}), known_failure);
}

TEST(KnownFailures, AbsorbsNothingNew) {
  EXPECT_EQ(with_old_listed(fail, {check("old", fail), check("new", fail)}), fail);
  EXPECT_EQ(with_old_listed(fail, {check("old", fail), check("new", warn)}), warn);
  EXPECT_EQ(with_old_listed(fail, {check("old", fail), check("new", error)}), error);
  EXPECT_EQ(with_old_listed(error, {check("old", fail)}), error);

  ScenarioResult elsewhere = scenario("route/a", fail, {check("old", fail)});
  listing("send/*", "old").apply(elsewhere);
  EXPECT_EQ(elsewhere.verdict, fail);
}

TEST(KnownFailures, ARaceIsKnownByItsWordsInAnyScenario) {
  const KnownFailures list = list_from(
      R"({"schema": 1, "failures": [{"scenario": "*", "check": "step:*", "saw": "torn write", "cause": "A race"}]})");
  const auto judged = [&](const char* name, const char* saw) {
    ScenarioResult result = scenario("route/a", fail, {check(name, fail)});
    result.checks[0].saw = saw;
    list.apply(result);
    EXPECT_THAT(list.stale({result}, {}), IsEmpty());
    return result.verdict;
  };
  EXPECT_EQ(judged("step:producer", "start failed: torn write at 7"), known_failure);
  EXPECT_EQ(judged("step:producer", "start failed: no route"), fail);
  EXPECT_EQ(judged("no-crash", "torn write"), fail);
  EXPECT_THAT(list.stale({scenario("route/a", pass)}, {}), IsEmpty());
  EXPECT_FALSE(list.has_entry_for("route/a"));
}

TEST(KnownFailures, AListedLeakDoesNotHideAnother) {
  KnownFailures list = list_from(R"json({"schema": 1, "failures": [
      {"scenario": "a", "check": "no-leak", "only": ["pool*", "Thread [run]"], "cause": "First"},
      {"scenario": "*", "check": "no-leak", "only": ["descriptors"], "cause": "Second"}]})json");
  list.use_for(run_of({}));
  const auto judged = [&](std::vector<std::string> parts) {
    ScenarioResult result = leaking(std::move(parts), {"uncertain"});
    list.mark_published(result);
    list.apply(result);
    return result.checks[0];
  };
  EXPECT_EQ(judged({"pool-a", "Thread [run]", "descriptors"}).known_cause, "First");
  EXPECT_EQ(judged({"descriptors"}).published_cause, "Second");
  const CheckResult with_new_part = judged({"descriptors", "timer"});
  EXPECT_EQ(with_new_part.verdict, fail);
  EXPECT_EQ(with_new_part.published_cause, "");
  EXPECT_THAT(with_new_part.saw, HasSubstr("not in the known-failure list: timer;"));
}

TEST(KnownFailures, OnlyALeakHasParts) {
  const char* source = R"({"schema": 1, "failures": [{"scenario": "a", "check": "b", "only": ["c"], "cause": "d"}]})";
  EXPECT_THAT(refusal([&] { list_from(source); }), AllOf(HasSubstr("known.json:1"), HasSubstr("have parts")));
}

TEST(KnownFailures, AFailureWithoutAFailedCheckStays) {
  EXPECT_EQ(with_old_listed(fail, {check("old", pass)}), fail);
  EXPECT_EQ(with_old_listed(fail, {check("old", warn)}), fail);
}

TEST(KnownFailures, AnEntryThatNowPassesIsStale) {
  EXPECT_THAT(
      listing("a", "only").stale({scenario("a", pass)}, {"a"}),
      ElementsAre(R"(known.json:2: stale known failure of "only" in a: the check now passes; remove the entry)"));
  EXPECT_THAT(listing("a*", "only").stale({scenario("a1", known_failure), scenario("a2", pass)}, {}),
              ElementsAre(HasSubstr("now passes in a2; remove or narrow")));
  EXPECT_THAT(listing("a", "old").stale({scenario("a", fail, {check("old", pass), check("new", fail)})}, {}),
              ElementsAre(HasSubstr("now passes")));
}

TEST(KnownFailures, AnEntryThatMatchesNothingIsStale) {
  EXPECT_THAT(listing("gone", "only").stale({scenario("a", pass)}, {"a", "b"}),
              ElementsAre(HasSubstr("matches no scenario")));
  EXPECT_THAT(listing("a", "onyl").stale({scenario("a", pass)}, {"a"}),
              ElementsAre(HasSubstr(R"(unknown check "onyl"; did you mean "only"?)")));
}

TEST(KnownFailures, WhatWasNotJudgedSaysNothing) {
  const KnownFailures list = listing("a*", "old");
  EXPECT_THAT(list.stale({}, {"a1"}), IsEmpty());
  EXPECT_THAT(list.stale({scenario("a1", unsupported)}, {}), IsEmpty());
  EXPECT_THAT(list.stale({scenario("a1", error, {check("old", pass)})}, {}), IsEmpty());
  EXPECT_THAT(list.stale({scenario("a1", pass, {check("old", unsupported)})}, {}), IsEmpty());
  EXPECT_THAT(list.stale({scenario("a1", pass)}, {"a1", "a2"}), IsEmpty()) << "a2 may have the check";
}

TEST(KnownFailures, ARepeatThatSometimesFailsIsNotStale) {
  EXPECT_THAT(listing("a", "only").stale({scenario("a", pass), scenario("a", known_failure)}, {}), IsEmpty());
}

TEST(KnownFailures, AnIntermittentEntryIsStaleOnlyIfItNamesNoScenario) {
  const KnownFailures list(Document("k.json", R"({"schema": 1, "failures": [
      {"scenario": "a", "check": "only", "cause": "A race", "intermittent": true}]})"));
  EXPECT_THAT(list.stale({scenario("a", pass)}, {}), IsEmpty());
  EXPECT_THAT(list.stale({scenario("a", pass, {check("other", pass)})}, {}), IsEmpty());
  EXPECT_THAT(list.stale({scenario("b", pass)}, {"b"}), testing::SizeIs(1));
}

TEST(KnownFailures, AnEntryNeedsItsCheck) {
  const std::string source = "{\"schema\": 1, \"failures\": [\n{\"scenario\": \"a\", \"cause\": \"b\"}]}";
  EXPECT_THAT(refusal([&] { KnownFailures(Document("k.json", source)); }),
              AllOf(HasSubstr("k.json:2"), HasSubstr("\"check\"")));
}

TEST(KnownFailures, TheListsOfTheFirstReleaseOpenWhole) {
  for (const char* name : {"written-list.json", "shipped-list.json"}) {
    const KnownFailures list(Document::read(std::string("reports/fixtures/0.1.0/") + name));
    EXPECT_EQ(list.entries().size(), items(list.document().root(), "failures").size());
    EXPECT_THAT(list.lost_capabilities({}), IsEmpty());
  }
  Report report = read_report("reports/fixtures/0.1.0/run.json");
  RunLists lists(KnownFailures(Document::read("reports/fixtures/0.1.0/written-list.json")), std::nullopt);
  EXPECT_EQ(overall_verdict(report), fail);
  lists.begin(report);
  std::ranges::for_each(report.scenarios, [&](ScenarioResult& result) { lists.apply(result); });
  lists.finish(report, {});
  EXPECT_EQ(overall_verdict(report), pass);
}

TEST(KnownFailures, ARunThatStoppedEarlierMakesNoEntryStale) {
  const std::vector ran = {scenario("a", fail, {check("step:start", fail), check("no-loss", pass)})};
  EXPECT_THAT(listing("a", "step:wait").stale(ran, {}), IsEmpty());
  EXPECT_THAT(listing("a", "no-loss").stale(ran, {}), IsEmpty());
}

// The verdict of a run of one scenario, with a list for 5.5.1 whose entry has these further keys.
Verdict run_with(const std::string& keys, const char* version, Verdict verdict, const char* server = "5.5") {
  Report report = run_of({scenario("a", verdict)}, "node", version);
  report.server = server;
  RunLists lists(list_from(R"({"schema": 1, "version": "5.5.1", "failures": [{)" + keys +
                           R"("scenario": "a", "check": "only", "cause": "x"}]})"),
                 std::nullopt);
  lists.begin(report);
  lists.apply(report.scenarios[0]);
  lists.finish(report, {});
  return overall_verdict(report);
}

TEST(KnownFailures, AnEntryCountsOnlyForItsVersionsAndServer) {
  const std::string old = R"("versions": "<5.3.0",)";
  EXPECT_EQ(run_with(old, "4.9.2", fail), pass);
  EXPECT_EQ(run_with(old, "4.9.2", pass), fail) << "stale";
  EXPECT_EQ(run_with(old, "5.5.1", pass), pass);
  EXPECT_EQ(run_with(old, "5.5.1", fail), fail) << "the bug is back";
  EXPECT_EQ(run_with(R"("server": "4.9",)", "5.5.1", fail, "4.9"), pass);
  EXPECT_EQ(run_with(R"("server": "4.9",)", "5.5.1", fail), fail);
  EXPECT_EQ(run_with(R"("server": "4.9",)", "5.5.1", pass), pass);
  EXPECT_THAT(refusal([] { run_with("\n\"versions\": \"old\",", "1", pass); }),
              HasSubstr("known.json:2: \"old\" is not a range"));
}

TEST(KnownFailures, AListOfOneVersionIsNotStaleOnAnother) {
  EXPECT_EQ(run_with("", "5.5.1", pass), fail);
  EXPECT_EQ(run_with("", "4.9.2", pass), pass);
  EXPECT_EQ(run_with("", "5.6.0", pass), pass);
  EXPECT_EQ(run_with("", "4.9.2", fail), pass);
}

TEST(KnownFailures, ABuildFromThePublishedVersionOnNeedsItsCapabilities) {
  const KnownFailures list =
      list_from(R"({"schema": 1, "version": "1.0.8", "capabilities": ["push", "lite"], "failures": []})");
  const auto failures_on = [&](const char* version) {
    Report report = run_of({}, "node", version);
    report.client.capabilities = {"push", "more"};
    RunLists(list, list).begin(report);
    return report.failures;
  };
  EXPECT_THAT(failures_on("1.0.7"), IsEmpty());
  for (const char* version : {"1.0.8", "1.1.0", "devel"}) {
    EXPECT_THAT(failures_on(version),
                ElementsAre("the client has lost the capability lite, which the published node 1.0.8 has"));
  }
}

}  // namespace
}  // namespace rmqconform::samples
