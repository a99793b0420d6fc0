#pragma once

#include <atomic>
#include <chrono>
#include <functional>

#include "harness/explore/generator.hpp"

namespace rmqconform::explore {

// With less time than this left, a failure may get no second run.
constexpr std::chrono::minutes short_search{2};

// Shares the processor among the streams of a search. Most kinds of process test run only once in a short search, so
// they come first. Only one thread of each stream may be between `wait_to_start` and `note_start`.
class Pacing {
 public:
  using Clock = std::chrono::steady_clock;
  using Stream = Generator::Stream;

  struct Options {
    size_t jobs = 0;
    Clock::time_point deadline;
    std::function<Clock::duration()> lag;  // Of the shared driver, so far.
    std::function<bool()> may_wait;        // Every wait ends when this is false.
  };
  explicit Pacing(Options options) : options_(std::move(options)) {}

  size_t most_at_once(Stream stream) const;
  // For the scenario that `generator` has just made.
  void wait_to_start(Stream stream, const Generator& generator);
  void note_start(Stream stream);
  void note_end(Stream stream);

  // A failure that has shown once is worth more than anything still to try. So in a short search the others wait.
  void confirm(const std::function<void()>& run_again);
  bool is_confirming() const { return confirming_ > 0; }

 private:
  void wait_while(const std::function<bool()>& must_wait) const;
  bool light_tests_start_late() const;
  bool histories_must_wait();
  void yield_to_histories(size_t tests_after_first_pass) const;

  const Options options_;
  std::atomic<size_t> running_histories_ = 0;
  std::atomic<size_t> running_heavy_tests_ = 0;
  std::atomic<size_t> confirming_ = 0;
  std::atomic<bool> is_in_first_pass_ = false;  // Of the light tests.
  std::atomic<Clock::time_point> light_test_due_{};
  std::atomic<Clock::time_point> light_test_late_at_{};
  // These three are set by the history whose turn it is.
  Clock::time_point lag_read_at_;
  Clock::duration lag_read_{};
  std::atomic<bool> is_overloaded_ = false;
};

}  // namespace rmqconform::explore
