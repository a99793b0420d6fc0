#include "base/timeline.hpp"

#include <gmock/gmock.h>

namespace rmqconform {
namespace {

TEST(Timeline, RunsEachTimerAtItsOwnTime) {
  Timeline timeline;
  std::vector<int64_t> ran;
  const auto note = [&] { ran.push_back(timeline.now()); };
  timeline.after(30, note);
  timeline.after(10, [&] { timeline.after(5, note); });
  timeline.cancel(timeline.after(20, note));
  timeline.after(101, note);
  timeline.advance(100);
  EXPECT_THAT(ran, testing::ElementsAre(15, 30));
  EXPECT_EQ(timeline.now(), 100);
  EXPECT_EQ(timeline.next_due(), 101);
}

}  // namespace
}  // namespace rmqconform
