#pragma once

#include <chrono>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

namespace rmqconform {

// Adds up how late a driver answers pings. A thin driver is late only when its process gets too little of the
// processor. Safe from any thread.
class LagMeter {
 public:
  using Instant = std::chrono::steady_clock::time_point;
  using Duration = std::chrono::steady_clock::duration;

  // True if the caller must send a ping now, and report its answer.
  bool begin_ping(Instant now);
  void end_ping(Instant now);

  // So far, with the ping that is still open.
  Duration lag(Instant now) const;
  // The time on a clock that runs at as little as a quarter of its speed while the driver lags. It loses nothing for an
  // open ping, so a frozen driver runs out of time as usual.
  Instant working_time(Instant now) const;
  // The pings that were answered late, each from when it was asked, after the first `skipped`.
  std::vector<std::pair<Instant, Instant>> late_pings(size_t skipped) const;

 private:
  mutable std::mutex mutex_;
  std::optional<Instant> asked_;
  Instant next_ping_;
  Duration answered_lag_{};
  std::vector<std::pair<Instant, Instant>> late_pings_;
};

}  // namespace rmqconform
