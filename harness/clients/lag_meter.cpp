#include "harness/clients/lag_meter.hpp"

#include <algorithm>

namespace rmqconform {
namespace {

constexpr std::chrono::milliseconds prompt_answer{20};
constexpr std::chrono::milliseconds ping_pause{20};

LagMeter::Duration lateness(std::optional<LagMeter::Instant> asked, LagMeter::Instant now) {
  return std::max(now - asked.value_or(now) - prompt_answer, LagMeter::Duration::zero());
}

}  // namespace

bool LagMeter::begin_ping(Instant now) {
  const std::lock_guard lock(mutex_);
  if (asked_ || now < next_ping_) {
    return false;
  }
  asked_ = now;
  return true;
}

void LagMeter::end_ping(Instant now) {
  const std::lock_guard lock(mutex_);
  if (const Duration late = lateness(asked_, now); late > Duration::zero()) {
    answered_lag_ += late;
    late_pings_.emplace_back(*asked_, now);
  }
  asked_.reset();
  next_ping_ = now + ping_pause;
}

LagMeter::Duration LagMeter::lag(Instant now) const {
  const std::lock_guard lock(mutex_);
  return answered_lag_ + lateness(asked_, now);
}

std::vector<std::pair<LagMeter::Instant, LagMeter::Instant>> LagMeter::late_pings(size_t skipped) const {
  const std::lock_guard lock(mutex_);
  return {late_pings_.begin() + static_cast<ptrdiff_t>(skipped), late_pings_.end()};
}

LagMeter::Instant LagMeter::working_time(Instant now) const {
  const std::lock_guard lock(mutex_);
  return now - answered_lag_ * 3 / 4;
}

}  // namespace rmqconform
