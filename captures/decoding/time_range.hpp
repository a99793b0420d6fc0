#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "fakes/journal/exchange.hpp"

namespace rmqconform::captures {

// A time in a capture, as a user gives it.
class CaptureTime {
 public:
  // Takes a time after the capture's start (33, 33.5s, 900ms, 2m, 1h), a time of day in UTC (08:20:44.5), or
  // milliseconds since 1970. Throws UserError.
  explicit CaptureTime(std::string_view written);
  explicit CaptureTime(double ms_since_1970) : ms_(ms_since_1970) {}

  double ms_since_1970(int64_t capture_start_us) const;

 private:
  enum class Origin : uint8_t { epoch, capture_start, midnight };
  Origin origin_ = Origin::epoch;
  double ms_ = 0;
};

struct TimeRange {
  std::optional<CaptureTime> from;
  std::optional<CaptureTime> to;

  bool is_limited() const { return from || to; }
  // Whether some of the time from the request to its end, or between these two, lies inside.
  bool includes(double from_ms, double to_ms, int64_t capture_start_us) const;
  bool includes(const Exchange& exchange, int64_t capture_start_us) const;
};

}  // namespace rmqconform::captures
