#include "harness/runner/mock_driver_fixture.hpp"
#include "harness/runner/start_watch.hpp"

namespace rmqconform {
namespace {

using namespace std::chrono_literals;
using testing::_;
using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::Return;

const CallAnswer refusal{.kind = CallAnswer::Kind::error, .message = "refused"};

// The mock makes no request, so a send that it refuses is correct, and one that succeeds is a lie.
std::string sending(const std::string& body, int quiet_ms = 200) {
  return "{'steps': [{'start': 'producer'}, {'send': {'body': '" + body +
         "'}, 'may_fail': true}, {'quiet_ms': " + std::to_string(quiet_ms) + "}]}";
}

auto verdict_is(Verdict verdict) {
  return Field(&ScenarioResult::verdict, verdict);
}

auto fails(const std::string& check) {
  return AllOf(verdict_is(Verdict::fail),
               Field(&ScenarioResult::checks,
                     Contains(AllOf(Field(&CheckResult::name, check), Field(&CheckResult::verdict, Verdict::fail)))));
}

auto is_error(const std::string& reason) {
  return AllOf(verdict_is(Verdict::error), Field(&ScenarioResult::reason, HasSubstr(reason)));
}

void crash_at(MockDriver& driver, const std::string& body, const Breakdown& how = {"it exited with status 3"}) {
  ON_CALL(driver, on_call("send", body)).WillByDefault([&driver, how](auto&&...) {
    driver.break_down(how);
    return std::nullopt;
  });
}

void refuse(MockDriver& driver, const std::string& body) {
  ON_CALL(driver, on_call("send", body)).WillByDefault(Return(refusal));
}

TEST_F(PoolTest, ScenariosShareOneDriverAndEachClientIsClosed) {
  set_up = [](MockDriver& driver, int) {
    EXPECT_CALL(driver, on_call("start", _)).Times(2);
    EXPECT_CALL(driver, on_call("send", "a")).WillOnce(Return(refusal));
    EXPECT_CALL(driver, on_call("send", "lie"));
    EXPECT_CALL(driver, on_call("close", _)).Times(2);
  };
  EXPECT_THAT(run({sending("a"), sending("lie")}), ElementsAre(verdict_is(Verdict::pass), fails("no-false-success")));
  EXPECT_EQ(drivers_started, 1);
}

TEST_F(PoolTest, TeardownDoesNotCloseAClientDuringItsSend) {
  set_up = [](MockDriver& driver, int) {
    EXPECT_CALL(driver, on_call("start", _)).Times(2);
    EXPECT_CALL(driver, on_call("send", "open")).WillOnce(Return(std::nullopt));
    EXPECT_CALL(driver, on_call("close", _)).Times(1);
  };
  run(
      {"{'steps': [{'start': 'producer', 'as': 'idle'}, {'start': 'producer', 'as': 'busy'},"
       " {'send': {'body': 'open'}, 'by': 'busy', 'background': true}]}"});
}

TEST_F(PoolTest, ACrashIsBlamedOnTheScenarioInWhichItRecurs) {
  set_up = [](MockDriver& driver, int) {
    crash_at(driver, "crash");
    refuse(driver, "a");
  };
  const auto results = run({sending("a", 500), sending("crash")});
  EXPECT_THAT(results, ElementsAre(verdict_is(Verdict::pass), fails("no-crash")));
  EXPECT_EQ(results[1].log, "last words");
}

TEST_F(PoolTest, ACrashThatDoesNotRecurIsAnError) {
  set_up = [](MockDriver& driver, int number) { number == 0 ? crash_at(driver, "a") : refuse(driver, "a"); };
  EXPECT_THAT(run({sending("a")}), ElementsAre(is_error("but not when its scenarios ran again alone")));
}

TEST_F(PoolTest, ASecondRunHidesNoFailureOfTheFirst) {
  set_up = [](MockDriver& driver, int number) {
    crash_at(driver, "crash");
    refuse(driver, number == 0 ? "" : "lie");
  };
  const std::string late_crash = "{'steps': [{'start': 'producer'}, {'quiet_ms': 300}, {'send': {'body': 'crash'}}]}";
  EXPECT_THAT(run({sending("lie", 1000), late_crash}), ElementsAre(fails("no-false-success"), fails("no-crash")));
}

TEST_F(PoolTest, ADriversOwnFaultIsAnErrorThatSaysSo) {
  set_up = [](MockDriver& driver, int) {
    ON_CALL(driver, on_call("send", "a"))
        .WillByDefault(Return(CallAnswer{.kind = CallAnswer::Kind::driver_error, .message = "NoSuchMethodError"}));
    ON_CALL(driver, on_call("pause", _)).WillByDefault([&driver](auto&&...) {
      driver.call_back({.kind = Callback::Kind::driver_error, .message = "NoSuchMethodError"});
      return CallAnswer();
    });
    crash_at(driver, "garbage", {"it broke the protocol", true});
  };
  EXPECT_THAT(run({sending("a")}), ElementsAre(is_error("the driver, not the client, failed in step")));
  EXPECT_THAT(run({"{'steps': [{'start': 'push'}, {'pause': {}}, {'wait': {'delivered': '*'}}]}"}),
              ElementsAre(is_error("the driver, not the client, failed in a callback")));
  EXPECT_THAT(run({sending("garbage")}), ElementsAre(is_error("it broke the protocol")));
}

TEST_F(PoolTest, ACallThatHangsFailsItsStepAndAFrozenProcessIsACrash) {
  set_up = [](MockDriver& driver, int) { ON_CALL(driver, on_call("send", _)).WillByDefault(Return(std::nullopt)); };
  EXPECT_THAT(run({sending("a")}, 0.01), ElementsAre(fails("step:send")));
  set_up = [](MockDriver& driver, int) {
    ON_CALL(driver, on_call("send", _)).WillByDefault(Return(std::nullopt));
    ON_CALL(driver, check_alive).WillByDefault([&driver](auto) { driver.break_down({"it froze"}); });
  };
  EXPECT_THAT(run({sending("a")}, 0.01), ElementsAre(fails("no-crash")));
}

TEST_F(PoolTest, AStartThatHangsOnlyInASharedProcessIsAnError) {
  const std::string starting = "{'steps': [{'start': 'producer', 'within_ms': 300}]}";
  set_up = [](MockDriver& driver, int number) {
    ON_CALL(driver, on_call("start", _))
        .WillByDefault(Return(number == 0 ? std::nullopt : std::optional(CallAnswer())));
  };
  EXPECT_THAT(run({starting, starting}), testing::Each(is_error("but not when it ran alone")));
  set_up = [](MockDriver& driver, int) { ON_CALL(driver, on_call("start", _)).WillByDefault(Return(std::nullopt)); };
  EXPECT_THAT(run({starting, starting}), testing::Each(fails("step:producer")));
}

TEST_F(PoolTest, AScenarioThatALongStallMayHaveFailedRunsAgain) {
  set_up = [](MockDriver& driver, int number) {
    ON_CALL(driver, on_call("start", _)).WillByDefault([&driver, number](auto&&...) {
      if (number > 0) {
        return CallAnswer();
      }
      driver.lag.begin_ping(std::chrono::steady_clock::now());
      std::this_thread::sleep_for(1600ms);
      driver.lag.end_ping(std::chrono::steady_clock::now());
      return refusal;
    });
  };
  EXPECT_THAT(run({"{'steps': [{'start': 'producer'}]}"}), ElementsAre(verdict_is(Verdict::pass)));
  EXPECT_EQ(drivers_started, 2);
}

TEST_F(PoolTest, AListedFailureRunsAgainOnlyIfItsQuietStepWasStalled) {
  is_accepted = [](const ScenarioResult&) { return true; };
  EXPECT_THAT(run({sending("lie", 600)}), ElementsAre(fails("no-false-success")));
  EXPECT_EQ(drivers_started.exchange(0), 1);
  set_up = [](MockDriver& driver, int number) {
    ON_CALL(driver, on_call("send", _)).WillByDefault([&driver, number](auto&&...) {
      if (number == 0) {
        driver.lag.begin_ping(std::chrono::steady_clock::now());
        driver.lag.end_ping(std::chrono::steady_clock::now() + 2s);
      }
      return CallAnswer();
    });
  };
  EXPECT_THAT(run({sending("lie", 600)}), ElementsAre(fails("no-false-success")));
  EXPECT_EQ(drivers_started, 2);
}

TEST_F(PoolTest, AFailedStepOfAStarvedProcessIsNotJudged) {
  const auto run_with = [&](double waited_ms, double cpu_ms, const std::string& steps) {
    set_up = [=](MockDriver& driver, int) {
      refuse(driver, "refused");
      ON_CALL(driver, usage).WillByDefault(Return(ProcessUsage{.cpu_ms = cpu_ms, .threads = {{1, {0, waited_ms}}}}));
    };
    return run({"{'isolated': true, 'steps': [{'start': 'producer'}, {'quiet_ms': 10}, " + steps + "]}"});
  };
  const std::string refused = "{'send': {'body': 'refused'}}";
  EXPECT_THAT(run_with(5000, 0, refused), ElementsAre(is_error("too busy")));
  EXPECT_THAT(run_with(100, 0, refused), ElementsAre(fails("step:send")));
  EXPECT_THAT(run_with(5000, 60'000, refused), ElementsAre(fails("step:send")));
  EXPECT_THAT(run_with(5000, 0, "{'send': {'body': 'lie'}}"), ElementsAre(fails("no-false-success")));
}

TEST_F(PoolTest, AProcessMustEndByItselfAndAKilledOneIsNoCrash) {
  const std::string exiting = "{'steps': [{'start': 'producer'}, {'close': {}}, {'exit': 'main', 'within_ms': 100}]}";
  EXPECT_THAT(run({exiting}), ElementsAre(fails("exits-by-itself")));
  set_up = [](MockDriver& driver, int) { ON_CALL(driver, exit_status).WillByDefault(Return(0)); };
  EXPECT_THAT(run({exiting,
                   "{'steps': [{'start': 'push', 'process': 'b'}, {'kill': 'b'}, {'start': 'push', 'process': 'b'}]}"}),
              testing::Each(verdict_is(Verdict::pass)));
}

TEST_F(PoolTest, SettleFailsAConsumerThatNeverGetsAStoredMessage) {
  EXPECT_THAT(run({"{'cluster': {'topics': {'T': {}}}, 'steps': [{'start': 'push', 'options': {'from': 'first'}},"
                   "{'server': {'inject': {'body': 'one'}}}, {'settle': {}, 'within_ms': 100}]}"}),
              ElementsAre(fails("makes-progress")));
}

TEST_F(PoolTest, ABuildThatStartsNoClientStopsALongRun) {
  set_up = [](MockDriver& driver, int) { ON_CALL(driver, on_call("start", _)).WillByDefault(Return(refusal)); };
  const Scenario scenario("s", quoted_json(sending("a")));
  std::vector<Trial> trials(2000, {&scenario});
  TrialPool pool({.client = starter()});
  StartWatch watch(pool, trials);
  size_t failed = 0;
  pool.run(trials, [&](size_t, const TrialOutcome& outcome) {
    watch.note(outcome);
    failed += outcome.result.verdict == Verdict::fail ? 1 : 0;
  });
  EXPECT_THAT(watch.failure(), HasSubstr("start failed: refused"));
  EXPECT_LT(failed, trials.size());
}

}  // namespace
}  // namespace rmqconform
