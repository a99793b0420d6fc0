#include "harness/explore/pacing.hpp"

#include <algorithm>
#include <thread>

#include "harness/process/interrupt.hpp"

namespace rmqconform::explore {
namespace {

using std::chrono::seconds;

constexpr size_t heavy_tests_at_once = 2;
constexpr size_t light_tests_at_once = 16;

struct LoadLimit {
  size_t histories_at_any_lag;
  double most_lag;  // The share of the time in which the driver answers late.
};
constexpr LoadLimit usual_load{16, 1.0 / 3};
constexpr LoadLimit load_in_first_pass{6, 1.0 / 30};

}  // namespace

size_t Pacing::most_at_once(Stream stream) const {
  return stream == Stream::heavy_process_tests   ? std::min(heavy_tests_at_once, (options_.jobs + 15) / 16)
         : stream == Stream::light_process_tests ? std::min(light_tests_at_once, (options_.jobs + 3) / 4)
                                                 : options_.jobs;
}

void Pacing::wait_to_start(Stream stream, const Generator& generator) {
  wait_while([&] { return is_confirming() && options_.deadline - Clock::now() < short_search; });
  if (stream == Stream::histories) {
    wait_while([&] { return histories_must_wait(); });
    is_overloaded_ = false;
    ++running_histories_;
    return;
  }
  if (stream == Stream::light_process_tests) {
    is_in_first_pass_ = generator.is_in_first_pass();
  }
  yield_to_histories(generator.tests_after_first_pass());
  if (stream == Stream::light_process_tests) {
    light_test_due_ = Clock::now();
  } else {
    wait_while([&] { return running_heavy_tests_ > 0 && is_in_first_pass_; });
    ++running_heavy_tests_;
  }
}

void Pacing::note_start(Stream stream) {
  if (stream == Stream::light_process_tests && Clock::now() > light_test_due_.load() + seconds(1)) {
    light_test_late_at_ = Clock::now();
  }
}

void Pacing::note_end(Stream stream) {
  running_histories_ -= stream == Stream::histories ? 1 : 0;
  running_heavy_tests_ -= stream == Stream::heavy_process_tests ? 1 : 0;
}

void Pacing::confirm(const std::function<void()>& run_again) {
  ++confirming_;
  run_again();
  --confirming_;
}

void Pacing::wait_while(const std::function<bool()>& must_wait) const {
  while (options_.may_wait() && must_wait()) {
    std::this_thread::sleep_for(interrupt_poll);
  }
}

// A driver can answer its pings on time while new processes get too little of the processor to start.
bool Pacing::light_tests_start_late() const {
  return is_in_first_pass_ && Clock::now() < light_test_late_at_.load() + seconds(10);
}

// A client that gets too little of the processor misses its own timeouts, and then looks faulty.
bool Pacing::histories_must_wait() {
  const LoadLimit limit = is_in_first_pass_ ? load_in_first_pass : usual_load;
  if (running_histories_ < limit.histories_at_any_lag) {
    return false;
  }
  if (const auto now = Clock::now(); now > lag_read_at_ + seconds(1)) {
    const auto lag = options_.lag();
    is_overloaded_ = lag - std::exchange(lag_read_, lag) > (now - std::exchange(lag_read_at_, now)) * limit.most_lag;
  }
  return is_overloaded_ || light_tests_start_late();
}

// Each process test starts a process, and differs little from its last run. So they become ever rarer.
void Pacing::yield_to_histories(size_t tests_after_first_pass) const {
  constexpr size_t tests_for_each_step = 15;
  // A user who allows few jobs wants to spare the machine.
  const size_t for_few_jobs = std::max<size_t>(1, 64 / options_.jobs);
  const auto end = Clock::now() + seconds(6 * (1 + tests_after_first_pass / tests_for_each_step) * for_few_jobs);
  wait_while([&] { return tests_after_first_pass > 0 && (Clock::now() < end || is_overloaded_); });
}

}  // namespace rmqconform::explore
