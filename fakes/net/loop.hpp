#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <string_view>

namespace rmqconform::net {

class Wiretap;

// What all the peers of one loop may cost.
struct Limits {
  // Half-read requests and unsent replies together. Past it, the connection that holds most is refused.
  size_t buffered_bytes = size_t{256} << 20U;
  // A connection with this much unsent is not read from.
  size_t unsent_bytes = size_t{8} << 20U;
  // How long a peer may take over each KiB of a request that it has begun, or of replies that it has let pile up.
  std::chrono::milliseconds patience{10'000};
};

// A thread that runs sockets and timers. Once it has started, only call() and stop() may be used from others.
class Loop {
 public:
  // `on_error` hears of each exception that escapes from work on the loop, which then goes on.
  explicit Loop(std::function<void(std::string_view)> on_error, Limits limits = {});
  ~Loop();
  Loop(const Loop&) = delete;
  Loop& operator=(const Loop&) = delete;

  // `wiretap`, if any, must outlive the loop's thread.
  void start(Wiretap* wiretap = nullptr);
  // Runs `work` on the loop, waits for it, and passes on its exception.
  void call(const std::function<void()>& work);
  // There is one alarm, and the earlier time wins.
  void set_alarm(std::chrono::milliseconds delay, std::function<void()> action);
  // Closes every connection, tells their observers, and ends the thread.
  void stop();

  struct State;  // In loop_state.hpp, which only this folder includes.
  State& state() { return *state_; }

 private:
  std::unique_ptr<State> state_;
};

}  // namespace rmqconform::net
