#include "harness/runner/start_limiter.hpp"

#include <algorithm>
#include <thread>

namespace rmqconform {

StartingPlace StartLimiter::take(int& free_places, const std::stop_token& stop) {
  std::unique_lock lock(places_mutex_);
  if (!place_freed_.wait(lock, stop, [&] { return free_places > 0; })) {
    return nullptr;
  }
  --free_places;
  return {&free_places, [this](int* places) {
            const std::lock_guard freeing(places_mutex_);
            ++*places;
            place_freed_.notify_all();
          }};
}

StartingPlace StartLimiter::on_shared_driver(const std::function<LagMeter::Duration()>& lag,
                                             const std::stop_token& stop) {
  constexpr std::chrono::milliseconds start_interval{25};
  constexpr std::chrono::seconds longest_holding_back{1};
  constexpr int lag_weight = 3;
  const std::lock_guard lock(turn_);
  StartingPlace place = take(shared_places_, stop);
  while (!stop.stop_requested()) {
    const auto now = std::chrono::steady_clock::now();
    const LagMeter::Duration so_far = lag();
    const auto holding_back =
        std::clamp<LagMeter::Duration>(lag_weight * (so_far - lag_at_last_start_), {}, longest_holding_back);
    if (now >= last_start_ + start_interval + holding_back) {
      last_start_ = now;
      lag_at_last_start_ = so_far;
      return place;
    }
    std::this_thread::sleep_for(start_interval / 5);
  }
  return nullptr;
}

StartingPlace StartLimiter::on_own_driver(const std::stop_token& stop) {
  return take(own_places_, stop);
}

}  // namespace rmqconform
