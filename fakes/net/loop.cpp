#include "fakes/net/loop.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <future>
#include <mutex>

#include "fakes/net/loop_state.hpp"
#include "fakes/net/socket.hpp"

namespace rmqconform::net {
namespace {

// The usual soft limit of 1,024 is less than 150 clusters, or one with 1,000 clients, need.
void raise_descriptor_limit() {
  constexpr rlim_t wanted = 65'536;
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < wanted) {
    limit.rlim_cur = std::min(wanted, limit.rlim_max);
    setrlimit(RLIMIT_NOFILE, &limit);
  }
}

void run_until_stopped(Loop::State& state) {
  while (!state.context.stopped()) {
    try {
      state.context.run();
    } catch (const std::exception& error) {
      state.on_error(error.what());
    }
  }
}

}  // namespace

Loop::Loop(std::function<void(std::string_view)> on_error, Limits limits) {
  static std::once_flag raised;
  std::call_once(raised, raise_descriptor_limit);
  state_ = std::make_unique<State>();
  state_->limits = limits;
  state_->on_error = std::move(on_error);
}

void Loop::start(Wiretap* wiretap) {
  state_->wiretap = wiretap;
  state_->thread = std::thread(run_until_stopped, std::ref(*state_));
}

// NOLINTNEXTLINE(bugprone-exception-escape): if the thread cannot be joined, ending the process is right.
Loop::~Loop() {
  stop();
}

void Loop::call(const std::function<void()>& work) {
  // The loop owns the promise, because it may still be inside it when the caller wakes. The exception stays out of it,
  // so that the caller alone destroys it: ThreadSanitizer cannot see the counting of its owners.
  std::promise<void> finished;
  auto done = finished.get_future();
  std::exception_ptr failure;
  asio::post(state_->context, [&work, &failure, finished = std::move(finished)]() mutable {
    try {
      work();
    } catch (...) {
      failure = std::current_exception();
    }
    finished.set_value();
  });
  done.get();
  if (failure) {
    std::rethrow_exception(failure);
  }
}

void Loop::set_alarm(std::chrono::milliseconds delay, std::function<void()> action) {
  const Clock::time_point time = Clock::now() + delay;
  if (state_->alarm_time && *state_->alarm_time <= time) {
    return;
  }
  state_->alarm_time = time;
  state_->alarm.expires_at(time);
  state_->alarm.async_wait([this, action = std::move(action)](boost::system::error_code cancelled) {
    if (!cancelled) {
      state_->alarm_time.reset();
      action();
    }
  });
}

void Loop::stop() {
  if (!state_->thread.joinable()) {
    return;
  }
  asio::post(state_->context, [this] {
    while (!state_->sockets.empty()) {
      (*state_->sockets.begin())->close_now();
    }
    // Behind the notices that closing has posted.
    asio::post(state_->context, [this] { state_->context.stop(); });
  });
  state_->thread.join();
}

}  // namespace rmqconform::net
