#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <utility>

namespace rmqconform {

// A cluster's clock and timers, with no I/O: its owner calls advance(), with 0 to run what is due.
// Times are milliseconds since 1970.
class Timeline {
 public:
  using Timer = std::pair<int64_t, uint64_t>;

  explicit Timeline(std::function<int64_t()> source = [] { return int64_t{0}; }) : source_(std::move(source)) {}

  int64_t now() const { return source_() + skipped_ms_; }
  Timer at(int64_t due_ms, std::function<void()> action);
  Timer after(int64_t delay_ms, std::function<void()> action) { return at(now() + delay_ms, std::move(action)); }
  void cancel(const Timer& timer) { timers_.erase(timer); }

  // Moves the clock on. Each timer on the way runs at its own time, so timers that it sets can run too.
  void advance(int64_t duration_ms);
  std::optional<int64_t> next_due() const;
  // Called when a new timer is due before all the others, so that the transport can wake sooner.
  void on_earlier_timer(std::function<void()> listener) { on_earlier_timer_ = std::move(listener); }

 private:
  std::function<int64_t()> source_;
  std::function<void()> on_earlier_timer_;
  std::map<Timer, std::function<void()>> timers_;
  int64_t skipped_ms_ = 0;
  uint64_t timers_made_ = 0;
};

}  // namespace rmqconform
