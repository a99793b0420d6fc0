#include "captures/decoding/time_range.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>

#include "base/errors.hpp"

namespace rmqconform::captures {

CaptureTime::CaptureTime(std::string_view written) {
  constexpr double earliest_date_ms = 1e11;
  const std::map<std::string_view, double> units = {
      {"", 1000}, {"ms", 1}, {"s", 1000}, {"m", 60'000}, {"h", 3'600'000}};
  std::string_view rest = written;
  int parts = 0;
  double number = 0;
  bool is_valid = true;
  do {
    rest.remove_prefix(parts++ > 0 ? 1 : 0);
    double part = 0;
    const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), part);
    is_valid = error == std::errc() && part >= 0 && std::isfinite(part) && (parts == 1 || part < 60);
    rest.remove_prefix(static_cast<size_t>(end - rest.data()));
    number = number * 60 + part;
  } while (is_valid && rest.starts_with(':'));
  if (!is_valid || parts > 3 || (parts > 1 ? !rest.empty() : !units.contains(rest))) {
    throw UserError(
        fmt::format("\"{}\" is not a time; give one after the capture's start, such as 33s, 900ms or 2m, "
                    "or a time of day in UTC, such as 08:20:44",
                    written));
  }
  if (parts > 1) {
    origin_ = Origin::midnight;
    ms_ = number * (parts == 2 ? 60'000 : 1000);
  } else if (rest.size() != 1 && number >= earliest_date_ms) {
    ms_ = number;
  } else {
    ms_ = number * units.at(rest);
    origin_ = ms_ >= earliest_date_ms ? Origin::epoch : Origin::capture_start;
  }
}

double CaptureTime::ms_since_1970(int64_t capture_start_us) const {
  constexpr double day_ms = 86'400'000;
  const double start_ms = static_cast<double>(capture_start_us) / 1000;
  if (origin_ == Origin::midnight) {
    // The first such time that is at most an hour before the start, as a capture may run past midnight.
    return ms_ + std::ceil((start_ms - day_ms / 24 - ms_) / day_ms) * day_ms;
  }
  return origin_ == Origin::epoch ? ms_ : start_ms + ms_;
}

bool TimeRange::includes(double from_ms, double to_ms, int64_t capture_start_us) const {
  return (!from || to_ms >= from->ms_since_1970(capture_start_us)) &&
         (!to || from_ms <= to->ms_since_1970(capture_start_us));
}

bool TimeRange::includes(const Exchange& exchange, int64_t capture_start_us) const {
  return includes(static_cast<double>(exchange.time_us) / 1000,
                  static_cast<double>(std::max(exchange.time_us, exchange.reply_time_us)) / 1000, capture_start_us);
}

}  // namespace rmqconform::captures
