#include "base/timeline.hpp"

#include <algorithm>

namespace rmqconform {

Timeline::Timer Timeline::at(int64_t due_ms, std::function<void()> action) {
  const Timer timer{due_ms, ++timers_made_};
  const auto added = timers_.emplace(timer, std::move(action)).first;
  if (added == timers_.begin() && on_earlier_timer_) {
    on_earlier_timer_();
  }
  return timer;
}

void Timeline::advance(int64_t duration_ms) {
  const int64_t skipped_at_end = skipped_ms_ + duration_ms;
  const int64_t end = now() + duration_ms;
  while (!timers_.empty() && timers_.begin()->first.first <= end) {
    auto due = timers_.extract(timers_.begin());
    skipped_ms_ = std::clamp(due.key().first - source_(), skipped_ms_, skipped_at_end);
    due.mapped()();
  }
  skipped_ms_ = skipped_at_end;
}

std::optional<int64_t> Timeline::next_due() const {
  return timers_.empty() ? std::nullopt : std::optional(timers_.begin()->first.first);
}

}  // namespace rmqconform
