#include <gmock/gmock.h>

#include <random>

#include "captures/findings/detector.hpp"

namespace rmqconform::captures {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// Made-up traffic, for the cases that a short run of a real client cannot show. Times are in seconds.
class Traffic : public testing::Test {
 protected:
  void add(double second, double latency_ms, const JsonObject& given, Outcome outcome = Outcome::answered) {
    JsonObject fields{{"node", "b1"}, {"broker", "b1"}, {"topic", "T"}, {"group", "G"}, {"status", "OK"}};
    for (const auto& [key, value] : given) {
      fields[key] = value;
    }
    const auto time_us = static_cast<int64_t>(start_ms * 1000 + second * 1e6);
    const Json described = std::move(fields);
    table_.add(Observation(
        {.time_us = time_us, .reply_time_us = time_us + static_cast<int64_t>(latency_ms * 1000), .outcome = outcome},
        described));
    end_ms_ = std::max(end_ms_, start_ms + second * 1000 + latency_ms);
  }

  void send(double second, int64_t queue, double latency_ms = 1) {
    const JsonObject receipt{{"queue", queue}, {"queue_offset", ends[queue]++}};
    add(second, latency_ms,
        {{"op", "send"},
         {"queue", queue},
         {"messages", JsonArray(1, JsonObject())},
         {"receipts", JsonArray(1, receipt)}});
  }

  void commit(double second, int64_t queue, int64_t offset) {
    add(second, 0, {{"op", "commit"}, {"queue", queue}, {"commit_offset", offset}}, Outcome::oneway);
  }

  void connect(double second, double life_ms, bool accepted) {
    const double time_ms = start_ms + second * 1000;
    table_.add_connection({.server = {"b1", 1},
                           .from_start = true,
                           .carried_data = accepted,
                           .ended_by = Sender::server,
                           .start_ms = time_ms,
                           .accepted_ms = accepted ? std::optional(time_ms) : std::nullopt,
                           .end_ms = time_ms + life_ms});
  }

  // Such as "slow 30-32: its text".
  std::vector<std::string> found() const {
    const auto same = [](std::string_view name) { return std::string(name); };
    const auto second_of = [](double time_ms) { return std::to_string(static_cast<int>((time_ms - start_ms) / 1000)); };
    const account::Report messages;
    std::vector<std::string> all;
    for (const Finding& one : table_.findings({start_ms, end_ms_, true, false, messages, same, same,
                                               [](const Address& server) { return server.host; }})) {
      all.push_back(std::string(one.kind) + " " + second_of(one.from_ms) + "-" + second_of(one.to_ms) + ": " +
                    one.text);
    }
    return all;
  }

  static constexpr double start_ms = 1.8e12;
  std::map<int64_t, int64_t> ends;

 private:
  FindingTable table_;
  double end_ms_ = 0;
};

TEST_F(Traffic, SlowIsRelativeToTheServersOwnPace) {
  for (int tick = 0; tick < 600; ++tick) {
    send(tick / 10.0, tick % 4, tick >= 300 && tick < 304 ? 2000 : 120 + tick % 100);
    add(tick / 10.0, 110, {{"op", "heartbeat"}});
  }
  EXPECT_THAT(found(), ElementsAre(HasSubstr("slow 30-32: b1 took 2.0 s to answer 4 send requests")));
}

TEST_F(Traffic, AServerThatIsSlowAllTheTimeIsComparedWithItsPeers) {
  for (int tick = 0; tick < 20; ++tick) {
    add(tick, 700, {{"op", "send"}});
    add(tick, 2, {{"op", "send"}, {"node", "b2"}});
  }
  EXPECT_THAT(found(), ElementsAre(HasSubstr("b1 took 700 ms to answer 20 send requests; 2.0 ms is usual")));
}

TEST_F(Traffic, OneShortPauseIsNotSlow) {
  for (int tick = 0; tick < 400; ++tick) {
    send(tick / 1000.0, tick % 4, tick >= 100 && tick < 150 ? 200 : 1);
  }
  EXPECT_THAT(found(), IsEmpty());
}

TEST_F(Traffic, ABurstStandsOutFromSteadyErrors) {
  for (int tick = 0; tick < 3000; ++tick) {
    add(tick / 10.0, 1,
        {{"op", "send"}, {"status", tick % 20 == 0 || (tick >= 2000 && tick < 2040) ? "SYSTEM_BUSY" : "OK"}});
  }
  EXPECT_THAT(found(), ElementsAre(HasSubstr("errors 200-204")));
}

TEST_F(Traffic, ASilentServerIsAnOutageAndNoBurstOfErrors) {
  for (int second = 0; second < 40; ++second) {
    const bool is_silent = second >= 10 && second < 20;
    add(second, is_silent ? 3000 : 1, {{"op", "send"}}, is_silent ? Outcome::closed : Outcome::answered);
  }
  EXPECT_THAT(found(), ElementsAre("outage 10-20: b1 did not answer for 10.0 s: 10 requests got no reply"));
}

TEST_F(Traffic, ARestartIsOneOutageAndNoStormOrStuckQueue) {
  for (int second = 0; second < 60; ++second) {
    if (second >= 20 && second < 35) {
      connect(second, 0, false);
      continue;
    }
    commit(second, 0, ends[0] - (second == 35 ? 1 : 0));
    send(second + 0.1, 0);
    send(second + 0.1, 1);
  }
  for (int client = 0; client < 30; ++client) {
    connect(19 - client / 100.0, 500 + client * 10, true);
  }
  EXPECT_THAT(found(), ElementsAre(HasSubstr("outage 19-35: b1 was down")));
}

TEST_F(Traffic, AGroupThatCommitsSeldomIsStuckOnlyBeyondItsOwnPace) {
  for (int second = 0; second < 400; ++second) {
    for (const int64_t queue : {0, 1, 2, 3}) {
      send(second, queue);
      if (second % 5 == 0) {
        commit(second + 0.5, queue, queue == 2 && second >= 200 ? 201 : second / 20 * 20 + 1);
      }
    }
  }
  EXPECT_THAT(found(), ElementsAre(HasSubstr("stuck-queue 201-399: group G stayed at offset 201 of T queue 2")));
}

TEST_F(Traffic, AQueueThatWentToAMemberElsewhereIsNotStuck) {
  commit(0, 0, 0);
  for (int second = 1; second < 30; ++second) {
    send(second, 0);
  }
  EXPECT_THAT(found(), ElementsAre(HasSubstr("it has not fetched them")));
  add(30, 1, {{"op", "members"}, {"members", JsonArray(1, "elsewhere")}});
  EXPECT_THAT(found(), IsEmpty());
}

TEST_F(Traffic, TheOldOffsetOfAHeldPullDoesNotMakeAGroupStuck) {
  send(0, 0);
  commit(5, 0, 1);
  add(1, 13'001,
      {{"op", "receive"},
       {"mode", "pull"},
       {"queue", 0},
       {"offset", 1},
       {"commit_offset", 0},
       {"poll_ms", 15'000},
       {"expression", "*"},
       {"max_offset", 2},
       {"messages", JsonArray(1, JsonObject{{"queue_offset", 1}})}});
  commit(15, 0, 2);
  EXPECT_THAT(found(), IsEmpty());
}

TEST_F(Traffic, MessagesThatAFilterSkipsDoNotMakeAGroupStuck) {
  commit(0, 0, 0);
  add(0, 30'000,
      {{"op", "receive"},
       {"mode", "pull"},
       {"queue", 0},
       {"offset", 0},
       {"poll_ms", 30'000},
       {"expression", "A"},
       {"status", "MESSAGE_NOT_FOUND"}});
  for (int second = 1; second < 30; ++second) {
    send(second, 0);
    commit(second, 0, 0);
  }
  EXPECT_THAT(found(), IsEmpty());
}

TEST_F(Traffic, APullIsSlowOnlyIfItsMessageWasKnownBeforeItBegan) {
  const auto pull = [&](double second, double latency_ms, int64_t offset, int64_t end) {
    add(second, latency_ms,
        {{"op", "receive"},
         {"mode", "pull"},
         {"queue", 0},
         {"poll_ms", 15'000},
         {"max_offset", end},
         {"messages", JsonArray(1, JsonObject{{"queue_offset", offset}})}});
  };
  for (int offset = 0; offset < 20; ++offset) {
    pull(offset, 1, offset, 20);
  }
  pull(20, 5000, 20, 22);
  pull(21, 4001, 20, 22);
  EXPECT_THAT(found(), IsEmpty());
  pull(26, 3000, 21, 22);
  EXPECT_THAT(found(), ElementsAre(HasSubstr("slow 26-29")));
}

TEST_F(Traffic, RandomKeysMakeNoHotQueueUntilOneTakesOver) {
  std::mt19937 random(1);
  for (int tick = 0; tick < 20'000; ++tick) {
    send(tick / 100.0, tick >= 10'000 && tick < 10'500 && tick % 4 != 0 ? 3 : static_cast<int64_t>(random() % 4));
  }
  EXPECT_THAT(found(), ElementsAre(testing::ContainsRegex("hot-queue (99|100)-10[45]: queue 3")));
}

TEST(Histogram, PercentilesAreWithinThreePercent) {
  Histogram histogram;
  for (int value = 1; value <= 1000; ++value) {
    histogram.add(value);
  }
  EXPECT_NEAR(histogram.percentile(0.5), 500, 15);
  EXPECT_NEAR(histogram.percentile(0.99), 990, 30);
  EXPECT_EQ(histogram.percentile(1), 1000);
}

TEST(Spans, ALongCaptureTakesFewSlotsAndLosesNoEvent) {
  Spans spans;
  for (int second = 100'000; second > 0; --second) {
    spans.add(second * 1000.0, second * 1000.0);
  }
  EXPECT_LT(spans.slots().size(), 2048U);
  EXPECT_EQ(spans.between(0, 1e9).count, 100'000);
}

}  // namespace
}  // namespace rmqconform::captures
