#include "harness/import/minimize.hpp"

#include <gmock/gmock.h>

namespace rmqconform::import {
namespace {

TEST(Minimize, KeepsOnlyWhatTheFailureNeedsAndTheNamesThatChecksUse) {
  const Scenario scenario("s", parse_json(R"({
    "faults": [{"on": "route", "do": {"delay_ms": 1}}, {"on": "send", "do": {"status": "SYSTEM_BUSY"}}],
    "steps": [{"start": "push"}, {"start": "producer"}, {"send": {"body": "a"}}, {"send": {"body": "b"}}, {"quiet_ms": 5}],
    "checks": [{"result": "send", "count": 1}, {"result": "send-2", "is": {"ok": true}}]})"));
  const Json smallest = minimize(scenario, "check-2", [](const std::vector<Scenario>& candidates) {
    std::vector<bool> answers;
    for (const Scenario& candidate : candidates) {
      answers.push_back(compact(candidate.source).find("SYSTEM_BUSY") != std::string::npos);
    }
    return answers;
  });
  EXPECT_EQ(smallest, parse_json(R"({
    "faults": [{"on": "send", "do": {"status": "SYSTEM_BUSY"}}],
    "steps": [{"start": "producer"}, {"send": {"body": "b"}, "as": "send-2"}],
    "checks": [{"result": "send-2", "is": {"ok": true}, "name": "check-2"}]})"));
}

TEST(Minimize, LowersACountThatTheFailureDoesNotNeed) {
  const Scenario scenario("s", parse_json(R"({"steps": [{"start": "push"}, {"wait": {"wire": "ack"}, "count": 5}],
                                              "checks": [{"wire": "ack", "count": 1}]})"));
  const Json smallest = minimize(scenario, "check-1", [](const std::vector<Scenario>& candidates) {
    std::vector<bool> answers;
    for (const Scenario& candidate : candidates) {
      answers.push_back(candidate.steps.size() == 2);
    }
    return answers;
  });
  EXPECT_EQ(smallest.at_pointer("/steps/1"), parse_json(R"({"wait": {"wire": "ack"}})"));
}

TEST(Minimize, AnotherFailureIsNotTheSymptom) {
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
}  // namespace rmqconform::import
