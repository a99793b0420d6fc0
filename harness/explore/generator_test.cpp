#include "harness/explore/generator.hpp"

#include <gmock/gmock.h>

#include "base/text.hpp"
#include "harness/explore/cuts.hpp"

namespace rmqconform::explore {
namespace {

using enum Generator::Stream;

std::vector<std::string> capabilities_of(std::string_view list) {
  const auto names = split(list, ' ');
  return {names.begin(), names.end()};
}

const auto full_remoting = capabilities_of(
    "remoting producer push pull send_async send_oneway send_batch transaction orderly broadcast pop batch_listener "
    "partial_batch suspend shared_instance exit usage bulk default_identity acting trace early_calls cache_limits");
const auto full_grpc = capabilities_of(
    "grpc producer push simple lite_push lite_simple lite_send send_async transaction exit usage bulk default_identity "
    "acting early_calls cache_limits");

std::vector<Scenario> generated(Generator::Stream stream, uint64_t seed, const std::vector<std::string>& capabilities,
                                int count, const KnownCauses& known = {}) {
  Generator generator(stream, seed, capabilities, known);
  std::vector<Scenario> scenarios;
  for (std::optional<Scenario> next; std::ssize(scenarios) < count && (next = generator.next());) {
    scenarios.push_back(std::move(*next));
  }
  return scenarios;
}

TEST(Generator, MakesOnlyValidScenariosThatTheClientCanRun) {
  for (const auto& capabilities : {full_remoting, full_grpc, capabilities_of("grpc producer"),
                                   capabilities_of("grpc simple"), capabilities_of("remoting push")}) {
    for (const auto stream : {histories, light_process_tests, heavy_process_tests}) {
      for (const Scenario& scenario : generated(stream, 1, capabilities, stream == histories ? 1500 : 150)) {
        ASSERT_EQ(missing_capability(scenario.needs, capabilities), "") << compact(scenario.source);
        ASSERT_NO_THROW(scenario.require_runnable()) << compact(scenario.source);
      }
    }
  }
}

TEST(Generator, TheSameSeedGivesTheSameScenarios) {
  const auto sources = [](uint64_t seed) {
    std::string all;
    std::ranges::for_each(generated(histories, seed, full_grpc, 30),
                          [&](const Scenario& one) { all += compact(one.source); });
    return all;
  };
  EXPECT_EQ(sources(5), sources(5));
  EXPECT_NE(sources(5), sources(6));
}

TEST(Generator, EveryCutGivesAScenarioOrNothing) {
  for (const Scenario& whole : generated(histories, 2, full_remoting, 25)) {
    const Scenario scenario = with_names_pinned(whole, "no-loss");
    for (const auto& cuts : {removals_from(scenario, "no-loss"), simplifications_of(scenario, "no-loss")}) {
      for (const Cut& cut : cuts) {
        const auto smaller = with_cuts(scenario, {cut}, "no-loss");
        EXPECT_TRUE(!smaller || smaller->source != scenario.source) << cut.pointer;
      }
    }
  }
}

TEST(Generator, NoCutLeavesACallThatMustSucceedUnderAFault) {
  const auto may_cut_settle = [](const std::string& last_step) {
    const Json steps =
        parse_json(R"([{"start": "producer"}, {"server": {"fault": {"on": "send", "do": {"drop": true}}}},
                                      {"settle": {}}, )" +
                   last_step + "]");
    const auto cuts = removals_from(Scenario("s", JsonObject{{"steps", steps}}), "no-false-success");
    return std::ranges::count(cuts, "/steps/2", &Cut::pointer) > 0;
  };
  EXPECT_FALSE(may_cut_settle(R"({"send": {}})"));
  EXPECT_TRUE(may_cut_settle(R"({"send": {}, "may_fail": true})"));
}

KnownCauses causes_in(const std::string& entry, const std::vector<std::string>& capabilities = full_grpc) {
  const Document list("list.json", R"({"schema": 1, "failures": [{"cause": "Listed", )" + entry + "}]}");
  return {KnownFailures(list), {}, capabilities};
}

TEST(KnownCauses, ExplainAFailureWithTheirSymptomAndTriggers) {
  const KnownCauses known = causes_in(R"("scenario": "ack/listener-many-expired", "check": "makes-progress")");
  const auto cause_of = [&](const char* status, const char* kind, const char* check) {
    const Scenario scenario(
        "s", JsonObject{{"faults", JsonArray{JsonObject{{"on", "ack"}, {"do", JsonObject{{"status", status}}}}}},
                        {"steps", JsonArray{JsonObject{{"start", kind}}}}});
    return known.cause_of(FailurePattern(scenario, check, full_grpc));
  };
  EXPECT_NE(cause_of("INVALID_RECEIPT_HANDLE", "push", "makes-progress"), nullptr);
  EXPECT_EQ(cause_of("SYSTEM_ERROR", "push", "makes-progress"), nullptr);
  EXPECT_EQ(cause_of("INVALID_RECEIPT_HANDLE", "simple", "makes-progress"), nullptr);
  EXPECT_EQ(cause_of("INVALID_RECEIPT_HANDLE", "push", "no-loss"), nullptr);
  for (const Scenario& scenario : generated(histories, 3, full_grpc, 1000, known)) {
    ASSERT_FALSE(known.would_stop(Features(scenario, full_grpc))) << compact(scenario.source);
  }
}

TEST(Features, AListenerThatFailsLateIsAlsoSlow) {
  const auto triggers_of = [](const std::string& rule) {
    const Json steps = parse_json(R"([{"start": "push", "listener": [)" + rule + "]}]");
    return Features(Scenario("s", JsonObject{{"steps", steps}}), full_grpc).triggers;
  };
  EXPECT_THAT(triggers_of(R"({"do": "fail"})"), testing::ElementsAre("listener fails"));
  EXPECT_THAT(triggers_of(R"({"do": "fail", "delay_ms": 1500})"),
              testing::ElementsAre("listener fails", "slow listener"));
}

TEST(KnownCauses, AFailureInALoopNeedsTheWholeLoop) {
  const KnownCauses known = causes_in(R"("scenario": "progress/small-cache-edited", "check": "step:delivered")");
  const auto is_avoided = [&](const std::string& more) {
    const Json steps =
        parse_json(R"([{"start": "push", "options": {"cache_mib": 1}, "listener": [{"hold": true}]})" + more + "]");
    return known.would_stop(Features(Scenario("s", JsonObject{{"steps", steps}}), full_grpc));
  };
  EXPECT_FALSE(is_avoided(""));
  EXPECT_TRUE(is_avoided(R"(, {"edit": {"body": "x"}, "inside": "push"})"));
}

std::vector<Scenario> first_tests(const std::string& family, const KnownCauses& known) {
  std::vector<Scenario> tests;
  Generator generator(light_process_tests, 1, full_grpc, known);
  for (Scenario next = *generator.next(); generator.tests_after_first_pass() == 0; next = *generator.next()) {
    tests.insert(tests.end(), next.id.starts_with("seed-1/" + family) ? 1 : 0, next);
  }
  return tests;
}

TEST(KnownCauses, ARoleThatMayStallIsTestedApart) {
  const auto tests = first_tests(
      "restarts", causes_in(R"("scenario": "connection/consumer-proxy-restart/*", "check": "step:goes-on")"));
  ASSERT_EQ(tests.size(), 2);
  EXPECT_FALSE(Features(tests[0], full_grpc).clients.contains("push"));
  EXPECT_TRUE(Features(tests[1], full_grpc).clients.contains("push"));
}

TEST(KnownCauses, AListedLeakHidesOnlyThePartsThatItNames) {
  const std::string entry = R"("scenario": "process/many-starts/push", "check": "no-leak")";
  EXPECT_EQ(first_tests("starts", causes_in(entry)).size(), 1);
  const KnownCauses known = causes_in(entry + R"(, "only": ["descriptors"])");
  const Scenario test = first_tests("starts", known).at(1);
  EXPECT_EQ(member(test.steps.at(0).source, "known_leaks"), JsonArray{"descriptors"});
  EXPECT_FALSE(has(member(test.source, "waive"), "no-leak"));
  EXPECT_EQ(known.cause_of(FailurePattern(test, "no-leak", full_grpc)), nullptr);
}

TEST(KnownCauses, ACloseJustAfterTheStartDoesNotHideOtherCloses) {
  const KnownCauses known = causes_in(R"("scenario": "shutdown/just-started/no-fault", "check": "silent-after-close")");
  const auto is_known = [&](const std::string& between) {
    const Json steps = parse_json(R"([{"start": "push"}, )" + between + R"(, {"close": {}}])");
    return known.cause_of({Scenario("s", JsonObject{{"steps", steps}}), "silent-after-close", full_grpc}) != nullptr;
  };
  EXPECT_TRUE(is_known(R"({"quiet_ms": 200})"));
  EXPECT_FALSE(is_known(R"({"wait": {"delivered": "*"}})"));
}

TEST(KnownCauses, AClashInOneProcessDoesNotHideTwoProcesses) {
  const KnownCauses known =
      causes_in(R"("scenario": "identity/members/one-process", "check": "step:second")", full_remoting);
  const auto is_avoided = [&](const char* process) {
    JsonObject start{{"start", "push"}, {"options", JsonObject{{"default_identity", true}}}};
    JsonArray steps(1, start);
    start["process"] = process;
    steps.push_back(start);
    return known.would_stop(Features(Scenario("s", JsonObject{{"steps", steps}}), full_remoting));
  };
  EXPECT_TRUE(is_avoided("main"));
  EXPECT_FALSE(is_avoided("second"));
}

TEST(KnownCauses, AnAnswerThatTheClusterRefusesByItselfAlsoHoldsUpAClose) {
  const KnownCauses known =
      causes_in(R"("scenario": "shutdown/grpc-consumer-server-failing/acks-refused", "check": "step:close")");
  const Json steps = parse_json(
      R"([{"start": "push"}, {"server": {"broker": {"name": "broker-a", "permission": "r"}}}, {"close": {}}])");
  FailurePattern pattern(Scenario("s", JsonObject{{"steps", steps}}), "step:close", full_grpc);
  EXPECT_EQ(known.cause_of(pattern), nullptr);
  Records records;
  records.exchanges.push_back(JsonObject{{"op", "dead_letter"}, {"outcome", "answered"}, {"status", "SYSTEM_ERROR"}});
  pattern.features.add_refusals(records);
  EXPECT_NE(known.cause_of(pattern), nullptr);
}

TEST(KnownCauses, AnUnplannedRefusalCountsOnlyBeforeTheClose) {
  const KnownCauses known =
      causes_in(R"("scenario": "shutdown/close-after-refused-receive", "check": "disconnects-after-close")");
  for (const int64_t close_seq : {1, 3}) {
    const Json steps = parse_json(R"([{"start": "simple"}, {"close": {}}])");
    FailurePattern pattern(Scenario("s", JsonObject{{"steps", steps}}), "disconnects-after-close", full_grpc);
    Records records;
    records.exchanges.push_back(
        JsonObject{{"seq", 2}, {"op", "receive"}, {"outcome", "answered"}, {"status", "SYSTEM_ERROR"}});
    records.events.emplace_back(JsonObject{{"seq", close_seq}, {"event", "call"}, {"call", "close"}});
    pattern.features.add_refusals(records);
    EXPECT_EQ(known.cause_of(pattern) != nullptr, close_seq == 3);
  }
}

TEST(KnownCauses, AFailedStartNeedsNoClose) {
  const KnownCauses known =
      causes_in(R"("scenario": "shutdown/failed-start-unanswered/push", "check": "silent-after-close")");
  const auto is_known = [&](const char* steps) {
    const Scenario scenario("s", JsonObject{{"steps", parse_json(steps)}});
    return known.cause_of(FailurePattern(scenario, "silent-after-close", full_grpc)) != nullptr;
  };
  EXPECT_TRUE(is_known(R"([{"start": "push", "may_fail": true}])"));
  EXPECT_FALSE(is_known(R"([{"start": "push"}, {"close": {}}])"));
}

TEST(KnownCauses, ACloseOnASharedInstanceIsAvoidedWithoutTheHeldRebalance) {
  const KnownCauses known =
      causes_in(R"("scenario": "shutdown/shared-instance-mid-rebalance", "check": "makes-progress")", full_remoting);
  const auto is_avoided = [&](const std::string& options) {
    const Json steps = parse_json(R"([{"start": "push", "options": )" + options + R"(}, {"close": {}}])");
    return known.would_stop(Features(Scenario("s", JsonObject{{"steps", steps}}), full_remoting));
  };
  EXPECT_TRUE(is_avoided(R"({"shared_instance": true})"));
  EXPECT_FALSE(is_avoided("{}"));
}

TEST(KnownCauses, ACloseDuringASendIsAvoidedWithoutTheSlowReply) {
  const KnownCauses known = causes_in(R"("scenario": "shutdown/producer/send-in-flight", "check": "step:result")");
  const auto is_avoided = [&](const std::string& between) {
    const std::string steps =
        R"([{"start": "producer"}, {"send": {}, "mode": "async", "background": true, "as": "s"}, )" + between +
        R"(, {"close": {}}])";
    return known.would_stop(Features(Scenario("s", JsonObject{{"steps", parse_json(steps)}}), full_grpc));
  };
  EXPECT_TRUE(is_avoided(R"({"quiet_ms": 1})"));
  EXPECT_FALSE(is_avoided(R"({"join": "s"})"));
}

TEST(KnownCauses, AStartOnUnreadableQueuesIsAvoidedButOtherRouteChangesAreNot) {
  const KnownCauses known =
      causes_in(R"("scenario": "route/no-readable-queue-at-start/simple", "check": "step:consumer")");
  const auto is_avoided = [&](const std::string& steps) {
    return known.would_stop(Features(Scenario("s", JsonObject{{"steps", parse_json("[" + steps + "]")}}), full_grpc));
  };
  const std::string start = R"({"start": "simple"})";
  const std::string hide = R"({"server": {"broker": {"name": "broker-a", "permission": "w"}}})";
  const std::string show = R"({"server": {"broker": {"name": "broker-a", "permission": "rw"}}})";
  EXPECT_TRUE(is_avoided(hide + "," + start));
  EXPECT_FALSE(is_avoided(start + "," + hide));
  EXPECT_FALSE(is_avoided(hide + "," + show + "," + start));
}

TEST(KnownCauses, ACloseAfterABrokenConnectionIsOneCauseForEveryKindOfClient) {
  const KnownCauses known = causes_in(R"("scenario": "shutdown/stream-just-ended", "check": "step:close")");
  const auto is_known = [&](const char* steps) {
    const Scenario scenario("s", JsonObject{{"steps", parse_json(steps)}});
    return known.cause_of(FailurePattern(scenario, "step:close", full_grpc)) != nullptr;
  };
  EXPECT_TRUE(
      is_known(R"([{"start": "simple"}, {"server": {"fault": {"on": "ack", "do": {"reset": true}}}}, {"close": {}}])"));
  EXPECT_FALSE(is_known(R"([{"start": "simple"}, {"close": {}}, {"server": {"restart": {"node": "proxy"}}}])"));
}

}  // namespace
}  // namespace rmqconform::explore
