#include "fakes/cluster/cluster_clock.hpp"

#include <algorithm>
#include <chrono>

namespace rmqconform {
namespace {

constexpr int64_t us_per_ms = 1000;

int64_t wall_clock_us() {
  const auto since_1970 = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::microseconds>(since_1970).count();
}

}  // namespace

ClusterClock::ClusterClock(net::Loop& loop)
    : loop_(loop), timeline_([this] {
        last_reading_us_ = wall_clock_us();
        return last_reading_us_ / us_per_ms - taken_back_ms_;
      }) {
  timeline_.on_earlier_timer([this] { set_alarm(); });
}

int64_t ClusterClock::now_us() {
  const int64_t now_ms = timeline_.now();
  return now_ms * us_per_ms + last_reading_us_ % us_per_ms;
}

int64_t ClusterClock::now_us_from_any_thread() const {
  return wall_clock_us() + skipped_us_;
}

void ClusterClock::advance(int64_t duration_ms) {
  const auto settle = [this] {
    const int64_t now = now_us();
    skipped_us_ = now - last_reading_us_;
    set_alarm();
  };
  try {
    timeline_.advance(duration_ms);
  } catch (const std::exception&) {
    settle();
    throw;
  }
  settle();
}

bool ClusterClock::restore() {
  const int64_t skipped_ms = skipped_us_.exchange(0) / us_per_ms;
  taken_back_ms_ += skipped_ms;
  return skipped_ms != 0;
}

void ClusterClock::set_alarm() {
  // A far time could overflow the loop's nanoseconds, and the wall clock may jump meanwhile.
  constexpr int64_t longest_sleep_ms = 60'000;
  if (const auto due = timeline_.next_due()) {
    const int64_t now = timeline_.now();
    const std::chrono::milliseconds delay(std::clamp(*due, now, now + longest_sleep_ms) - now);
    loop_.set_alarm(delay, [this] { advance(0); });
  }
}

}  // namespace rmqconform
