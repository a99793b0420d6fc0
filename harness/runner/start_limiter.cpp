#include "harness/runner/start_limiter.hpp"

#include <algorithm>
#include <thread>

namespace rmqconform {

StartingPlace StartLimiter::take(Places& places, const std::stop_token& stop) {
  const auto wake_next = [](Places& its) {
    if (!its.waiting.empty()) {
      its.waiting.front().notify_one();
    }
  };
  std::unique_lock lock(mutex_);
  const auto own = places.waiting.emplace(places.waiting.end());
  const bool is_served = own->wait(lock, stop, [&] { return places.free > 0 && own == places.waiting.begin(); });
  places.waiting.erase(own);
  wake_next(places);
  if (!is_served) {
    return nullptr;
  }
  --places.free;
  return {&places, [this, wake_next](Places* its) {
            const std::lock_guard freeing(mutex_);
            ++its->free;
            wake_next(*its);
          }};
}

StartingPlace StartLimiter::on_shared_driver(const std::function<LagMeter::Duration()>& lag,
                                             const std::stop_token& stop) {
  constexpr std::chrono::milliseconds start_interval{25};
  constexpr std::chrono::seconds longest_holding_back{1};
  constexpr int lag_weight = 3;
  const StartingPlace turn = take(turn_, stop);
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
