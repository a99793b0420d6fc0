#include "harness/clients/lag_meter.hpp"

#include <gmock/gmock.h>

namespace rmqconform {
namespace {

using namespace std::chrono_literals;

constexpr LagMeter::Instant first_ping{1h};

TEST(LagMeter, APromptDriverLosesNoTime) {
  LagMeter meter;
  ASSERT_TRUE(meter.begin_ping(first_ping));
  meter.end_ping(first_ping + 20ms);
  EXPECT_EQ(meter.lag(first_ping + 1s), 0s);
  EXPECT_EQ(meter.working_time(first_ping + 1s), first_ping + 1s);
}

TEST(LagMeter, ALateAnswerSetsTheClockBackByThreeQuartersOfItsLateness) {
  LagMeter meter;
  ASSERT_TRUE(meter.begin_ping(first_ping));
  meter.end_ping(first_ping + 420ms);
  meter.end_ping(first_ping + 900ms);  // A second answer to the same ping.
  EXPECT_EQ(meter.lag(first_ping + 1s), 400ms);
  EXPECT_EQ(meter.working_time(first_ping + 1s), first_ping + 700ms);
}

TEST(LagMeter, AFrozenDriverLagsButGainsNoTime) {
  LagMeter meter;
  ASSERT_TRUE(meter.begin_ping(first_ping));
  EXPECT_EQ(meter.lag(first_ping + 1min), 1min - 20ms);
  EXPECT_EQ(meter.working_time(first_ping + 1min), first_ping + 1min);
}

TEST(LagMeter, PingsOneAtATimeWithAPauseBetween) {
  LagMeter meter;
  ASSERT_TRUE(meter.begin_ping(first_ping));
  EXPECT_FALSE(meter.begin_ping(first_ping + 1s));
  meter.end_ping(first_ping + 1s);
  EXPECT_FALSE(meter.begin_ping(first_ping + 1019ms));
  EXPECT_TRUE(meter.begin_ping(first_ping + 1020ms));
}

}  // namespace
}  // namespace rmqconform
