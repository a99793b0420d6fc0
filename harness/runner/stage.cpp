#include "harness/runner/stage.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <thread>

#include "harness/process/interrupt.hpp"

namespace rmqconform {
namespace {

void stop_at_trouble(const Json& event) {
  if (is(event, "event", "unsupported")) {
    throw NotSupported{text(event, "error")};
  }
  if (is(event, "event", "driver_error")) {
    throw std::runtime_error(
        fmt::format("the driver could not do step \"{}\": {}", text(event, "step"), text(event, "error")));
  }
  if (is(event, "event", "internal_error")) {
    throw std::runtime_error("the fake failed: " + text(event, "message"));
  }
}

bool shows_life(const Evidence& evidence) {
  return !evidence.exchanges.empty() ||
         std::ranges::any_of(evidence.events, [](const Json& event) { return is(event, "event", "result"); });
}

}  // namespace

std::chrono::milliseconds Stage::scaled(int64_t duration_ms) const {
  return std::chrono::milliseconds(std::llround(static_cast<double>(duration_ms) * time_scale));
}

std::chrono::steady_clock::time_point Stage::now() const {
  return driver.lag_meter().working_time(std::chrono::steady_clock::now());
}

bool Stage::wait_until(std::chrono::steady_clock::time_point deadline, const std::function<bool()>& done,
                       std::chrono::steady_clock::time_point cutoff) {
  constexpr std::chrono::seconds longest_start{5};
  constexpr size_t most_records = 50'000;
  for (uint64_t seen = UINT64_MAX;;) {
    const auto woke = std::chrono::steady_clock::now();
    const auto time_left = std::min(deadline - now(), cutoff - woke);
    const bool broke_down = driver.breakdown().has_value();
    application->answer_due();
    const size_t known_events = evidence.events.size();
    evidence.catch_up(cluster->journal(), detail);
    std::for_each(evidence.events.begin() + static_cast<ptrdiff_t>(known_events), evidence.events.end(),
                  stop_at_trouble);
    if (starting_place && (shows_life(evidence) || woke > began + longest_start)) {
      starting_place.reset();
    }
    if (interrupted()) {
      throw Interrupted();
    }
    if (broke_down) {
      throw DriverBrokeDown{};
    }
    if (std::exchange(seen, evidence.last_seq) != evidence.last_seq && done()) {
      return true;
    }
    if (evidence.exchanges.size() + evidence.events.size() > most_records) {
      throw StepFailed{"fewer than 50,000 requests and callbacks", "the client made more"};
    }
    if (time_left.count() <= 0) {
      return false;
    }
    // A flood of traffic must not turn this loop into a rival of the client for the processor.
    const auto ended = std::chrono::steady_clock::now();
    std::this_thread::sleep_for(std::min<std::chrono::nanoseconds>(3 * (ended - woke), interrupt_poll));
    cluster->journal().wait_past(evidence.last_seq, std::min(woke + time_left, ended + interrupt_poll));
  }
}

void Stage::pause(std::chrono::milliseconds duration) {
  wait_until(
      std::chrono::steady_clock::time_point::max(), [] { return false; }, std::chrono::steady_clock::now() + duration);
}

}  // namespace rmqconform
