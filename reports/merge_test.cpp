#include "reports/merge.hpp"

#include <random>

#include "reports/samples_test.hpp"

namespace rmqconform::samples {
namespace {

using enum Verdict;
using testing::ElementsAre;
using testing::HasSubstr;

NamedReport shard(int index, int count, const std::string& client = "node") {
  Report report = run_of({scenario("s" + std::to_string(index), pass)}, client);
  report.client.content_hash = "sha256:aa";
  report.shard = {index, count, "selection"};
  return {client + std::to_string(index) + ".json", report};
}

std::string merge_refusal(const std::vector<NamedReport>& parts) {
  return refusal([&] { merge_reports(parts); });
}

TEST(Merge, ShardsInAnyOrderGiveTheVerdictsOfOneRun) {
  std::mt19937 random(7);
  for (int round = 0; round < 100; ++round) {
    const int count = 1 + static_cast<int>(random() % 5);
    std::vector<NamedReport> parts;
    for (int index = 1; index <= count; ++index) {
      parts.push_back(shard(index, count));
      parts.back().report.scenarios.clear();
    }
    Report whole = parts[0].report;
    for (auto left = random() % 6; left > 0; --left) {
      whole.scenarios.push_back(scenario(std::to_string(9 - left), all_verdicts.at(random() % all_verdicts.size())));
      parts[random() % parts.size()].report.scenarios.push_back(whole.scenarios.back());
    }
    std::ranges::shuffle(parts, random);
    const Json merged = to_json(merge_reports(parts));
    for (const char* key : {"verdict", "summary", "client", "scenarios"}) {
      ASSERT_EQ(member(merged, key), member(to_json(whole), key)) << "round " << round;
    }
    EXPECT_FALSE(has(merged, "shard"));
  }
}

TEST(Merge, RefusesAMissingShard) {
  EXPECT_EQ(merge_refusal({shard(1, 4), shard(3, 4)}),
            "missing shard: node1.json holds node@1.0, shard 1/4, but no report holds 2/4, 4/4");
  EXPECT_THAT(merge_refusal({shard(1, 2), shard(2, 2), shard(1, 2, "go")}), HasSubstr("go1.json"));
  EXPECT_THAT(merge_refusal({shard(1, 2), shard(2, 2, "go")}), HasSubstr("missing shard"));
  EXPECT_THAT(merge_refusal({shard(1, 1'000'000)}), HasSubstr("11/1000000, ..."));
}

TEST(Merge, RefusesRepeats) {
  EXPECT_THAT(merge_refusal({shard(1, 2), shard(2, 2), shard(2, 2)}), HasSubstr("repeated shard"));
  const Report report = run_of({scenario("a", pass), scenario("a", pass)});
  EXPECT_EQ(merge_refusal({{"x", report}, {"y", report}}), "repeated scenario: x and y both hold a on node@1.0");
  EXPECT_EQ(merge_reports({{"x", report}}).scenarios.size(), 2) << "one run may repeat a scenario";
}

TEST(Merge, RefusesShardsOfDifferentRuns) {
  const auto with_second = [](void (*edit)(Report&)) {
    NamedReport second = shard(2, 2);
    edit(second.report);
    return merge_refusal({shard(1, 2), second});
  };
  EXPECT_THAT(with_second([](Report& report) { report.client.content_hash = "b"; }), HasSubstr("different builds"));
  EXPECT_THAT(with_second([](Report& report) { report.client.version = "2"; }), HasSubstr("different builds"));
  EXPECT_THAT(with_second([](Report& report) { report.tool_version = "9"; }), HasSubstr("versions of rmqconform"));
  EXPECT_THAT(with_second([](Report& report) { report.shard->count = 3; }), HasSubstr("different splits"));
  EXPECT_THAT(with_second([](Report& report) { report.shard->selection_hash = "b"; }), HasSubstr("selections"));
}

TEST(Merge, RefusesTwoBuildsUnderOneName) {
  EXPECT_THAT(merge_refusal({shard(1, 1), {"other", run_of({scenario("b", pass)})}}), HasSubstr("different builds"));
}

TEST(Merge, JoinsClientsAndMergedReports) {
  Report go = run_of({scenario("s1", pass)}, "go");
  go.failures = {"stale"};
  const Report two = merge_reports({shard(1, 2), {"go", go}, shard(2, 2)});
  const Report three =
      merge_reports({{"two", report_from_json(to_json(two))}, {"old", run_of({scenario("s1", warn)}, "go", "0.9")}});

  std::vector<std::string> cells;
  for (const ScenarioResult& result : three.scenarios) {
    cells.push_back(result.id + " " + result.client);
  }
  EXPECT_THAT(cells, ElementsAre("s1 node@1.0", "s1 go@1.0", "s1 go@0.9", "s2 node@1.0"));
  EXPECT_THAT(three.failures, ElementsAre("go@1.0: stale"));
  EXPECT_EQ(exit_status(three), 1);
}

TEST(Merge, OneBuildOnTwoServersGetsTwoColumns) {
  Report old_server = run_of({scenario("a", fail)});
  old_server.server = "4.9";
  const Report merged =
      report_from_json(to_json(merge_reports({{"new", run_of({scenario("a", pass)})}, {"old", old_server}})));
  EXPECT_EQ(merged.scenarios.at(0).client, "node@1.0, server 5.5");
  EXPECT_EQ(merged.scenarios.at(1).client, "node@1.0, server 4.9");
  NamedReport second = shard(2, 2);
  second.report.server = "4.9";
  EXPECT_THAT(merge_refusal({shard(1, 2), second}), HasSubstr("different servers"));
}

TEST(Merge, KeepsWarningsAndStrictness) {
  Report traffic = run_of({scenario("exec", warn)});
  traffic.command = "exec";
  Report other = run_of({scenario("a", pass)}, "go");
  EXPECT_EQ(overall_verdict(merge_reports({{"1", traffic}, {"2", other}})), warn);
  other.strict = true;
  EXPECT_EQ(exit_status(merge_reports({{"1", traffic}, {"2", other}})), 1);
}

TEST(Merge, AClientThatWasNotJudgedIsNotHidden) {
  const Report merged = merge_reports({shard(1, 1), {"go", run_of({scenario("s1", unsupported)}, "go")}});
  EXPECT_THAT(merged.errors, ElementsAre("go@1.0: no scenario was judged"));
}

TEST(Merge, TheSlowTierIsLeftOnlyIfNoPartRanIt) {
  Report quick = run_of({scenario("a", pass)});
  quick.left_in_slow_tier = {"b", "c"};
  EXPECT_THAT(merge_reports({{"quick", quick}, {"slow", run_of({scenario("b", pass)})}}).left_in_slow_tier,
              ElementsAre("c"));
}

}  // namespace
}  // namespace rmqconform::samples
