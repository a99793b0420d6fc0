#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <stop_token>

#include "harness/clients/lag_meter.hpp"

namespace rmqconform {

// A place among the few trials that may be starting at once. Dropping it lets the next one start.
using StartingPlace = std::shared_ptr<void>;

// Lets trials start no faster than the machine gets through them. Both calls block until it is the caller's turn,
// or until it is told to stop. Callers are served in order, because the longest trials come first.
class StartLimiter {
 public:
  // `lag` gives the lag so far of whichever driver is the shared one.
  StartingPlace on_shared_driver(const std::function<LagMeter::Duration()>& lag, const std::stop_token& stop = {});
  StartingPlace on_own_driver(const std::stop_token& stop = {});

 private:
  struct Places {
    int free = 0;
    std::list<std::condition_variable_any> waiting;
  };
  StartingPlace take(Places& places, const std::stop_token& stop);

  std::mutex mutex_;
  Places shared_places_{3};
  Places own_places_{2};
  Places turn_{1};
  std::chrono::steady_clock::time_point last_start_;
  LagMeter::Duration lag_at_last_start_{};
};

}  // namespace rmqconform
