#pragma once

#include <algorithm>
#include <cstdint>

namespace rmqconform::proxy {

constexpr int64_t second_ms = 1000;
constexpr int64_t minute_ms = 60 * second_ms;
constexpr int64_t hour_ms = 60 * minute_ms;

// Both take a Duration or a Timestamp.
template <class Time>
int64_t milliseconds_of(const Time& time) {
  constexpr int64_t ten_thousand_years = 315'576'000'000;
  return std::clamp<int64_t>(time.seconds(), -ten_thousand_years, ten_thousand_years) * second_ms +
         time.nanos() / 1'000'000;
}

template <class Time>
void set_milliseconds(Time& time, int64_t milliseconds) {
  time.set_seconds(milliseconds / second_ms);
  time.set_nanos(static_cast<int32_t>(milliseconds % second_ms) * 1'000'000);
}

}  // namespace rmqconform::proxy
