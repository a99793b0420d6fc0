#include "reports/terminal.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "reports/samples_test.hpp"

namespace rmqconform::samples {
namespace {

using enum Verdict;
using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;

TEST(Terminal, AFailureTellsTheWholeStory) {
  const ScenarioResult result = read_report(stored_report).scenarios.at(1);
  EXPECT_EQ(result_line(result, false) + failure_details(result, false),
            R"(FAIL  send/not-ok/flush-disk-timeout-async (1.3 s)
      rule       A send that was not flushed is not reported as SEND_OK
      failed     visible
        expected the result of "first" is not SEND_OK
        saw      SEND_OK, though the broker answered FLUSH_DISK_TIMEOUT
               32 ms  client -> broker-a     heartbeat => SUCCESS (0)
               40 ms  application -> client  send "one" as first
               42 ms  client -> broker-a     send Orders broker-a/2 => FLUSH_DISK_TIMEOUT (10)  [injected: slow-disk]
      >        47 ms  client -> application  result of first: SEND_OK
               48 ms  harness                lift slow-disk
      reproduce  rmqconform run send/not-ok/flush-disk-timeout-async --client example@1.2.3
)");
}

TEST(Terminal, OtherVerdictsSayLess) {
  const Report report = read_report(stored_report);
  EXPECT_EQ(failure_details(report.scenarios[0], false), "");
  EXPECT_EQ(result_line(report.scenarios[3], false), "SKIP  lite/ack (unsupported: needs lite_simple_consumer)\n");
  EXPECT_EQ(failure_details(report.scenarios[4], false),
            "      known      no-loss: It commits the whole batch when a send-back fails\n");
  EXPECT_THAT(failure_details(report.scenarios[5], false),
              AllOf(HasSubstr("reason     the driver exited"), HasSubstr("|     at Session.write")));
}

TEST(Terminal, ALongTraceShowsTheEvidenceAndTheFaultBeforeIt) {
  ScenarioResult result = scenario("a", fail);
  for (uint64_t seq = 1; seq <= 1000; ++seq) {
    result.trace.push_back({.seq = seq, .request = "<" + std::to_string(seq) + ">", .fault = seq == 7 ? "f" : ""});
  }
  EXPECT_THAT(failure_details(result, false), HasSubstr("<1000>"));
  result.checks[0].evidence = {500};
  const std::string details = failure_details(result, false);
  EXPECT_THAT(details, AllOf(HasSubstr("<7>  [injected: f]"), HasSubstr("<500>"), Not(HasSubstr("<1000>"))));
  EXPECT_EQ(std::ranges::count(details, '<'), 6);
}

TEST(Terminal, ALongLogKeepsBothEnds) {
  ScenarioResult result = scenario("a", error);
  for (int line = 1; line <= 100; ++line) {
    result.log += "line " + std::to_string(line) + "\r\n";
  }
  EXPECT_THAT(failure_details(result, false), AllOf(HasSubstr("line 15\n"), HasSubstr("70 more lines"),
                                                    HasSubstr("line 86\n"), EndsWith("line 100\n")));
}

TEST(Terminal, TheSummaryNamesWhatWasLeftOutAndEndsWithTheVerdict) {
  const std::string summary = run_summary(read_report(stored_report), false);
  EXPECT_THAT(summary, testing::StartsWith(R"(Unsupported:
  - needs lite_simple_consumer (1): lite/ack
Left in the slow tier, which --slow runs (1): route/refresh-after-30s
failed: 1 cause in 1 scenario
)"));
  EXPECT_THAT(summary, EndsWith(R"(Run error: interrupted
Run failure: known.json:9: stale known failure of "bounded" in send/retry: the check now passes; remove the entry
To remove the entries that now pass: rmqconform report known-failures REPORT -o LIST
FAIL  example@1.2.3, shard 1/1: 1 passed, 1 failed, 1 error, 1 warning, 1 known failure, 1 unsupported in 8.4 s
)"));
  EXPECT_THAT(run_summary(run_of({}), false), HasSubstr("no scenario was judged\nERROR"));
}

TEST(Terminal, ATraceCountsWhatItLeavesOut) {
  ScenarioResult result = scenario("a", fail);
  result.trace = {{.request = "first"}, {.request = "second", .reply = "OK", .oneway = true, .left_out_before = 7}};
  EXPECT_THAT(failure_details(result, false), AllOf(HasSubstr("... 7 more\n"), HasSubstr("second (one-way)\n")));
}

TEST(Terminal, AWarningEndsWithWhatTheAccountCouldNotSettle) {
  Report report = run_of({scenario("exec", warn)});
  report.command = "exec";
  report.scenarios[0].messages = {.attempted = 9, .stored = 6, .never_stored = 3, .stored_twice = 2};
  EXPECT_THAT(report_text(report, false),
              EndsWith("\nWARN  node@1.0: 0 passed, 1 warning in 0 ms; messages: 3 never stored, 2 stored twice\n"));
}

TEST(Terminal, ColourNeedsATerminalAndNoObjection) {
  const int terminal = posix_openpt(O_RDWR | O_NOCTTY);
  ASSERT_GE(terminal, 0);
  setenv("TERM", "xterm", 1);
  setenv("NO_COLOR", "", 1);
  EXPECT_TRUE(use_colour(terminal));
  EXPECT_FALSE(use_colour(-1));
  setenv("NO_COLOR", "1", 1);
  EXPECT_FALSE(use_colour(terminal));
  close(terminal);
  EXPECT_THAT(result_line(scenario("a", pass), true), HasSubstr("\x1b[32mPASS"));
}

}  // namespace
}  // namespace rmqconform::samples
