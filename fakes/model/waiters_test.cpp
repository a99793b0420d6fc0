#include "fakes/model/waiters.hpp"

#include <gmock/gmock.h>

namespace rmqconform::model {
namespace {

class WaitersTest : public testing::Test {
 protected:
  Waiters::Id wait(const std::string& name, int32_t queue_id, bool answers = true) {
    return waiters.add({"T"}, queue_id, 1000, [=, this](bool last_chance) {
      calls.push_back(name + (last_chance ? " ends" : ""));
      return answers;
    });
  }

  Timeline timeline;
  Waiters waiters{timeline};
  std::vector<std::string> calls;
};

TEST_F(WaitersTest, WakesThoseOfTheQueueOldestFirstAndTheRestAtTheirTimeout) {
  wait("own", 1);
  wait("other", 2);
  wait("any", any_queue, false);
  waiters.cancel(wait("cancelled", 1));
  waiters.notify("T", 1);
  waiters.notify("U", 2);
  timeline.advance(1000);
  EXPECT_THAT(calls, testing::ElementsAre("own", "any", "other ends", "any ends"));
  EXPECT_EQ(waiters.size(), 0);
}

TEST_F(WaitersTest, AnAttemptMayNotifyAndCancel) {
  Waiters::Id doomed = 0;
  waiters.add({"First"}, 0, 1000, [&](bool) {
    waiters.notify("First");
    waiters.notify("T");
    waiters.cancel(doomed);
    calls.emplace_back("first");
    return true;
  });
  doomed = wait("doomed", 0);
  wait("second", 0);
  waiters.notify("First", 0);
  EXPECT_THAT(calls, testing::ElementsAre("first", "second"));
}

TEST_F(WaitersTest, EndingPollsAlsoShortensLaterOnes) {
  wait("held", 0);
  waiters.end_polls();
  wait("later", 0);
  EXPECT_THAT(calls, testing::ElementsAre("held ends"));
  timeline.advance(100);
  EXPECT_THAT(calls, testing::ElementsAre("held ends", "later ends"));
}

}  // namespace
}  // namespace rmqconform::model
