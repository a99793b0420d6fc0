#include "reports/list_update.hpp"

#include <random>

#include "reports/json_text.hpp"
#include "reports/samples_test.hpp"

namespace rmqconform::samples {
namespace {

using enum Verdict;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::string updated(const std::string& old, const std::vector<Report>& reports, std::vector<std::string> ids = {}) {
  return update_known_failures(reports, {.old_list = list_from(old), .existing_ids = std::move(ids)}).text;
}

// Each entry as "scenario versions server".
std::vector<std::string> entries_in(const std::string& source) {
  std::vector<std::string> lines;
  const KnownFailures list = list_from(source);
  for (const KnownEntry& entry : list.entries()) {
    lines.push_back(entry.scenario + (entry.versions.is_stated() ? " " + entry.versions.to_string() : "") +
                    (entry.server.empty() ? "" : " on " + entry.server));
  }
  return lines;
}

Report run_on(const char* version, const char* server, Verdict verdict) {
  Report report = run_of({scenario("a", verdict)}, "node", version);
  report.server = server;
  return report;
}

constexpr const char* commented_list = R"(// Reviewed in March.
{
  "schema": 1,
  "failures": [  // Ours.
    // Sends.
    {"scenario": "a", "check": "only", "cause": "First, with ] and \" and // in it"},  // About a.
    {
      "scenario": "b",  /* inside */
      "check": "only",
      "cause": "Second"
    },
    {"scenario": "c/*", "check": "only", "cause": "Third", "link": "https://example.org/3"} // About c.
    // The end.
  ]
}
)";

TEST(ListUpdate, ANarrowRunChangesNothingElse) {
  EXPECT_EQ(
      updated(commented_list, {run_of({scenario("a", fail), scenario("b", error), scenario("c/1", unsupported)})}),
      commented_list);
}

TEST(ListUpdate, ANewPartOfALeakGetsAnEntryOfItsOwn) {
  const std::string old =
      R"({"schema": 1, "failures": [{"scenario": "a", "check": "no-leak", "only": ["pool"], "cause": "Old"}]})"
      "\n";
  EXPECT_EQ(updated(old, {run_of({leaking({"pool"}, {"uncertain"})})}), old);
  const KnownFailures list = list_from(updated(old, {run_of({leaking({"pool", "timer"}, {"uncertain"})})}));
  ASSERT_EQ(list.entries().size(), 2);
  EXPECT_THAT(list.entries()[1].only, ElementsAre("timer", "uncertain"));
  EXPECT_THAT(list.entries()[1].cause, HasSubstr("Not yet examined"));
}

TEST(ListUpdate, RemovesNarrowsAndAddsAmongTheComments) {
  const Report report =
      run_of({scenario("a", pass), scenario("c/1", pass), scenario("c/2", fail), scenario("d", warn)});
  EXPECT_EQ(updated(commented_list, {report}, {"b", "c/1", "c/2", "c/3"}), R"(// Reviewed in March.
{
  "schema": 1,
  "failures": [  // Ours.
    // Sends.
    {
      "scenario": "b",  /* inside */
      "check": "only",
      "cause": "Second"
    },
    {"scenario": "c/2", "check": "only", "cause": "Third", "link": "https://example.org/3"}, // About c.
    {"scenario": "c/3", "check": "only", "cause": "Third", "link": "https://example.org/3"},
    {"scenario": "d", "check": "only", "cause": "Not yet examined. Saw: that"}
    // The end.
  ]
}
)");
}

TEST(ListUpdate, KeepsWindowsLineEnds) {
  const std::string text = updated("{\"schema\": 1,\r\n \"failures\": [\r\n ],}\r\n", {run_of({scenario("a", fail)})});
  EXPECT_THAT(entries_in(text), ElementsAre("a"));
  EXPECT_EQ(std::ranges::count(text, '\r'), std::ranges::count(text, '\n'));
}

TEST(JsonText, AnyEditLeavesValidJsonWhereverTheCommentsStand) {
  std::mt19937 random(5);
  const auto gap = [&] { return std::array{"", " ", "\n", " // ], \"\n", "/* , // */", "/*\n*/ "}.at(random() % 6); };
  for (int round = 0; round < 500; ++round) {
    std::string source = std::string("[") + gap();
    JsonArray expected;
    for (int item = static_cast<int>(random() % 4); item > 0; --item) {
      expected.emplace_back(item);
      source += std::to_string(item) + gap() + (item > 1 || random() % 2 == 0 ? std::string(",") + gap() + gap() : "");
    }
    JsonText array(source + "]");
    if (!expected.empty()) {
      const size_t index = random() % expected.size();
      array.erase(index);
      expected.erase(expected.begin() + index);
    }
    const size_t index = random() % (expected.size() + 1);
    array.insert_line(index, "9");
    expected.insert(expected.begin() + index, 9);
    ASSERT_EQ(Document("edited", array.to_string()).root(), expected) << source;
  }
}

TEST(ListUpdate, ABuildThatStopsEarlierPrunesNothing) {
  const std::string old = R"({"schema": 1, "failures": [{"scenario": "a", "check": "step:wait", "cause": "x"},
                                                        {"scenario": "a", "check": "no-loss", "cause": "y"}]})";
  const Report report = run_of({scenario("a", fail, {check("step:start", fail), check("no-loss", pass)})});
  EXPECT_THAT(entries_in(updated(old, {report})), ElementsAre("a", "a", "a"));
}

TEST(ListUpdate, TakesCausesFromThePublishedList) {
  const std::string old = R"({"schema": 1, "failures": [
      {"scenario": "a", "check": "only", "cause": "Not yet examined. Saw: that"},
      {"scenario": "b", "check": "only", "cause": "Mine"}]})";
  const KnownFailures published =
      list_from(R"({"schema": 1, "failures": [{"scenario": "*", "check": "only", "cause": "Ours", "link": "L"}]})");
  const Report report = run_of({scenario("a", fail), scenario("b", fail), scenario("c", fail)});
  const KnownFailures list = list_from(update_known_failures({report}, {list_from(old), published}).text);
  std::vector<std::string> causes;
  for (const KnownEntry& entry : list.entries()) {
    causes.push_back(entry.cause + entry.link);
  }
  EXPECT_THAT(causes, ElementsAre("OursL", "Mine", "OursL"));
}

TEST(ListUpdate, CopiesAPublishedRaceOnceAndKeepsIt) {
  const KnownFailures published =
      list_from(R"({"schema": 1, "failures": [{"scenario": "*", "check": "on*", "saw": "that", "cause": "A race"}]})");
  const std::string made =
      update_known_failures({run_of({scenario("a", fail), scenario("b", fail)})}, {.published = published}).text;
  ASSERT_THAT(entries_in(made), ElementsAre("*"));
  EXPECT_EQ(list_from(made).entries()[0].saw, "that");
  EXPECT_EQ(updated(made, {run_of({scenario("a", pass), scenario("b", pass)})}), made);
}

TEST(ListUpdate, RecordsCapabilitiesAndSaysWhichItDrops) {
  Report report = run_of({scenario("a", pass)});
  report.client.capabilities = {"producer", "push"};
  const std::string first = update_known_failures({report}, {}).text;
  report.client.capabilities = {"producer", "lite_push"};
  EXPECT_THAT(list_from(first).lost_capabilities(report.client), ElementsAre("push"));
  const ListUpdate second = update_known_failures({report}, {list_from(first)});
  EXPECT_THAT(second.notes, ElementsAre(HasSubstr("lacks the capability push")));
  EXPECT_THAT(list_from(second.text).lost_capabilities({}), ElementsAre("producer", "lite_push"));
}

TEST(ListUpdate, StatesVersionsAndServersWhereTheReportsDiffer) {
  const auto fresh = [](const std::vector<Report>& reports) {
    return entries_in(update_known_failures(reports, {}).text);
  };
  EXPECT_THAT(fresh({run_on("1", "5.5", fail), run_on("2", "4.9", fail)}), ElementsAre("a"));
  EXPECT_THAT(fresh({run_on("1", "5.5", fail), run_on("2", "5.5", pass)}), ElementsAre("a 1"));
  EXPECT_THAT(fresh({run_on("1", "5.5", fail), run_on("1", "4.9", pass)}), ElementsAre("a on 5.5"));
  EXPECT_THAT(fresh({run_on("1", "4.9", fail)}), ElementsAre("a on 4.9"));
}

TEST(ListUpdate, APassOnOneVersionOrServerKeepsTheEntryForTheOthers) {
  const std::string old =
      R"({"schema": 1, "failures": [{"scenario": "a", "check": "only", "versions": "<3", "cause": "x"}]})";
  EXPECT_THAT(entries_in(updated(old, {run_on("2", "5.5", pass)})), ElementsAre("a <3 !=2"));
  EXPECT_THAT(entries_in(updated(old, {run_on("2", "4.9", pass)})), ElementsAre("a <3 on 5.5"));
  EXPECT_THAT(entries_in(updated(old, {run_on("4", "5.5", pass)})), ElementsAre("a <3"));
}

TEST(ListUpdate, EveryRunThatAListWasWrittenFromPassesWithIt) {
  std::mt19937 random(11);
  std::string text = R"({"schema": 1, "failures": [{"scenario": "*", "check": "only", "cause": "x"}]})";
  for (int round = 0; round < 200; ++round) {
    std::vector<Report> reports;
    for (const char* version : {"1", "2", "3"}) {
      for (const char* server : {"4.9", "5.5"}) {
        if (reports.empty() || random() % 3 != 0) {
          reports.push_back(run_on(version, server, random() % 2 == 0 ? pass : fail));
          reports.back().scenarios.push_back(scenario("odd[1]", random() % 2 == 0 ? pass : warn));
        }
      }
    }
    text = updated(text, reports);
    ASSERT_EQ(updated(text, reports), text);
    for (Report& report : reports) {
      KnownFailures list = list_from(text);
      list.use_for(report);
      std::ranges::for_each(report.scenarios, [&](ScenarioResult& result) { list.apply(result); });
      report.strict = true;
      ASSERT_EQ(overall_verdict(report), pass) << text;
      ASSERT_THAT(list.stale(report.scenarios, {}), IsEmpty()) << text;
    }
  }
}

TEST(ListUpdate, IsForOneClient) {
  const std::vector reports = {run_of({scenario("a", fail)}), run_of({scenario("b", fail)}, "go")};
  EXPECT_THAT(refusal([&] { update_known_failures(reports, {}); }), HasSubstr("the reports are of go, node"));
  EXPECT_THAT(entries_in(updated(R"({"schema": 1, "client": "go", "failures": []})", reports)), ElementsAre("b"));
  EXPECT_THAT(refusal([&] { updated(R"({"schema": 1, "client": "java", "failures": []})", reports); }),
              HasSubstr("this list is for \"java\""));
}

}  // namespace
}  // namespace rmqconform::samples
