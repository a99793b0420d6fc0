#include "reports/known_failures.hpp"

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
  EXPECT_EQ(report.scenarios[1].checks[0].known_cause, "It ignores the status (https://example.org/1)");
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

TEST(KnownFailures, AnEntryNeedsItsCheck) {
  const std::string source = "{\"schema\": 1, \"failures\": [\n{\"scenario\": \"a\", \"cause\": \"b\"}]}";
  EXPECT_THAT(refusal([&] { KnownFailures(Document("k.json", source)); }),
              AllOf(HasSubstr("k.json:2"), HasSubstr("\"check\"")));
}

TEST(KnownFailures, AFirstListMakesTheSameRunPass) {
  Report report = run_of({scenario("odd[1]", fail, {check("x", fail), check("y", fail)}), scenario("b", warn),
                          scenario("b", warn), scenario("c", pass)});
  const Document document("first.json", first_known_failures(report));
  EXPECT_EQ(items(document.root(), "failures").size(), 3);

  const KnownFailures list(document);
  for (ScenarioResult& result : report.scenarios) {
    list.apply(result);
  }
  EXPECT_EQ(overall_verdict(report), pass);
  EXPECT_THAT(list.stale(report.scenarios, {}), IsEmpty());
  EXPECT_EQ(first_known_failures(report), document.source());
}

}  // namespace
}  // namespace rmqconform::samples
