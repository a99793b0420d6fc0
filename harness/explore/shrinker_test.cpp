#include "harness/explore/shrinker.hpp"

#include <gmock/gmock.h>

#include "base/random.hpp"
#include "harness/explore/symptom.hpp"

namespace rmqconform::explore {
namespace {

Oracle failing_if(const std::function<bool(const std::string& source)>& fails, int* runs = nullptr) {
  return [=](const std::vector<Scenario>& candidates, int tries) {
    std::vector<int> failures;
    for (const Scenario& candidate : candidates) {
      failures.push_back(0);
      for (int run = 0; run < tries; ++run) {
        failures.back() += fails(compact(candidate.source)) ? 1 : 0;
      }
    }
    if (runs != nullptr) {
      *runs += tries * static_cast<int>(candidates.size());
    }
    return failures;
  };
}

auto holding(const std::vector<std::string>& words) {
  return [words](const std::string& source) {
    return std::ranges::all_of(words, [&](const std::string& word) { return source.find(word) != std::string::npos; });
  };
}

TEST(Shrinker, KeepsOnlyWhatTheFailureNeedsAndTheNamesThatChecksUse) {
  const Scenario scenario("s", parse_json(R"({
    "faults": [{"on": "route", "do": {"delay_ms": 1}}, {"on": "send", "do": {"status": "SYSTEM_BUSY"}}],
    "steps": [{"start": "push"}, {"start": "producer"}, {"send": {"body": "a"}}, {"send": {"body": "b"}}, {"quiet_ms": 5}],
    "checks": [{"result": "send", "count": 1}, {"result": "send-2", "is": {"ok": true}}]})"));
  const Shrunk shrunk = shrink(scenario, {"check-2"}, failing_if(holding({"SYSTEM_BUSY"})));
  EXPECT_TRUE(shrunk.is_smallest);
  EXPECT_EQ(source_that_fails_again(shrunk), parse_json(R"({
    "faults": [{"on": "send", "do": {"status": "SYSTEM_BUSY"}}],
    "steps": [{"start": "producer"}, {"send": {"body": "b"}, "as": "send-2"}],
    "checks": [{"result": "send-2", "is": {"ok": true}, "name": "check-2"}]})"));
}

TEST(Shrinker, SimplifiesTheValuesThatTheFailureDoesNotNeed) {
  const Scenario scenario("s", parse_json(R"({
    "cluster": {"brokers": {"broker-a": {}, "broker-b": {}}, "topics": {"T": {"queues": 8}}},
    "faults": [{"on": "ack", "skip": 2, "times": 4, "do": {"status": "SYSTEM_BUSY"}}],
    "steps": [{"start": "push", "options": {"threads": 3}}, {"wait": {"wire": "ack"}, "count": 5}]})"));
  EXPECT_EQ(shrink(scenario, {"no-loss"}, failing_if(holding({"status", "wait"}))).scenario.source, parse_json(R"({
    "cluster": {"topics": {"T": {"queues": 1}}}, "faults": [{"on": "ack", "times": 1, "do": {"status": "SYSTEM_ERROR"}}],
    "steps": [{"start": "push"}, {"wait": {"wire": "ack"}}]})"));
}

TEST(Shrinker, NeedsFewerRunsThanALongScenarioHasSteps) {
  Json source = parse_json(R"({"steps": [{"start": "push"}]})");
  for (int number = 0; number < 400; ++number) {
    source.at("steps").as_array().push_back(JsonObject{{"quiet_ms", number == 123 ? 77 : 1}});
  }
  int runs = 0;
  EXPECT_EQ(shrink(Scenario("s", source), {"no-loss"}, failing_if(holding({"77"}), &runs)).scenario.steps.size(), 2);
  EXPECT_LT(runs, 150);
}

TEST(Shrinker, KeepsWhatAnyClientWouldFailWithout) {
  const Scenario scenario("s", parse_json(R"({"faults": [{"on": "send", "do": {"drop": true}}],
    "steps": [{"start": "producer"}, {"settle": {}}, {"send": {}}]})"));
  EXPECT_EQ(shrink(scenario, {"step:send"}, failing_if(holding({}))).scenario.steps.size(), 3);
}

TEST(Shrinker, KeepsTheWaitForAStartThatALaterCallNeeds) {
  const Scenario scenario("s", parse_json(R"({"steps": [
    {"start": "producer", "as": "p", "background": true}, {"join": "p"}, {"quiet_ms": 1}, {"send": {}}]})"));
  const Scenario smaller = shrink(scenario, {"step:send"}, failing_if(holding({}))).scenario;
  EXPECT_TRUE(holding({"join"})(compact(smaller.source)));
  EXPECT_EQ(smaller.steps.size(), 3);
}

TEST(Shrinker, ARaceIsShrunkTooAndStatesItsRate) {
  const Scenario scenario(
      "s", parse_json(R"({"steps": [{"start": "push"}, {"quiet_ms": 1}, {"close": {}}, {"quiet_ms": 2}]})"));
  int shrunk_whole = 0;
  for (uint64_t seed = 0; seed < 20; ++seed) {
    Random random(seed);
    const auto one_in_three = [&](const std::string& source) {
      return holding({"close"})(source) && random.chance(1.0 / 3);
    };
    const Shrunk shrunk = shrink(scenario, {"no-loss"}, failing_if(one_in_three));
    const JsonObject source = source_that_fails_again(shrunk);
    EXPECT_TRUE(holding({"close"})(compact(source)));
    if (shrunk.scenario.steps.size() == 2 && source.contains("variants")) {
      ++shrunk_whole;
      EXPECT_THAT(text(source, "about"), testing::HasSubstr("This is a race: it failed in"));
    }
  }
  EXPECT_GE(shrunk_whole, 16);
}

TEST(Symptom, ASearchFollowsACrashThenAMeasureThenTheWorstHarm) {
  ScenarioResult result{.checks = {{.name = "no-crash", .verdict = Verdict::pass}}};
  for (const auto& [name, harm] : {std::pair("silent-after-close", Harm::leak),
                                   {"fresh-handles", Harm::duplicate},
                                   {"no-leak", Harm::leak},
                                   {"no-crash", Harm::crash}}) {
    result.checks.push_back({.name = name, .verdict = Verdict::fail, .harm = harm});
    EXPECT_EQ(worst_check(result), name);
  }
}

TEST(Symptom, AnotherFailureIsNotTheSymptom) {
  const CheckResult blaming{.name = "kept", .verdict = Verdict::fail, .evidence = {4}};
  const CheckResult missing{.name = "kept", .verdict = Verdict::fail};
  const CheckResult stuck{.name = "step:wait", .verdict = Verdict::fail};
  const Symptom symptom({.verdict = Verdict::fail, .checks = {blaming}}, "");
  EXPECT_TRUE(symptom.shows_in({.verdict = Verdict::fail, .checks = {blaming}}));
  EXPECT_FALSE(symptom.shows_in({.verdict = Verdict::fail, .checks = {missing}}));
  EXPECT_FALSE(symptom.shows_in({.verdict = Verdict::fail, .checks = {stuck, blaming}}));
  EXPECT_THROW(Symptom({.verdict = Verdict::pass, .checks = {{.name = "kept"}}}, ""), UserError);
}

}  // namespace
}  // namespace rmqconform::explore
