#pragma once

#include <atomic>
#include <cstdint>

#include "base/timeline.hpp"
#include "fakes/net/loop.hpp"

namespace rmqconform {

// Runs a Timeline on a loop, by the wall clock, since clients put wall-clock times in their requests.
class ClusterClock {
 public:
  explicit ClusterClock(net::Loop& loop);

  Timeline& timeline() { return timeline_; }
  void advance(int64_t duration_ms);
  // Back to the wall clock. Timers keep their times. Returns whether the clock had been moved.
  bool restore();
  // On the loop. It is exact even in the middle of advance().
  int64_t now_us();
  int64_t now_us_from_any_thread() const;

 private:
  void set_alarm();

  net::Loop& loop_;
  int64_t last_reading_us_ = 0;
  std::atomic<int64_t> skipped_us_ = 0;
  int64_t taken_back_ms_ = 0;
  Timeline timeline_;
};

}  // namespace rmqconform
