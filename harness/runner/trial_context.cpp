#include "harness/runner/trial_context.hpp"

#include <algorithm>
#include <cmath>
#include <thread>

#include "harness/process/interrupt.hpp"

namespace rmqconform {
namespace {

bool shows_life(const Evidence& evidence) {
  return evidence.traffic.requests() > 0 || !evidence.exchanges.empty() ||
         std::ranges::count(evidence.events, EventKind::result, &EventRecord::kind) > 0;
}

}  // namespace

std::chrono::milliseconds TrialContext::scaled(int64_t duration_ms) const {
  return std::chrono::milliseconds(std::llround(static_cast<double>(duration_ms) * time_scale));
}

TrialContext::Clock::time_point TrialContext::now() const {
  return processes.main().lag_meter().working_time(Clock::now());
}

void TrialContext::note_stall(Clock::time_point from, Clock::time_point to) {
  const auto on_records_clock = [real_now = Clock::now(), records_now = now_ms()](Clock::time_point instant) {
    return records_now - std::chrono::duration<double, std::milli>(real_now - instant).count();
  };
  if (to <= began) {
    return;
  }
  Stall stall{on_records_clock(std::max(from, began)), on_records_clock(to)};
  for (std::vector<Stall>& stalls = evidence.stalls; !stalls.empty() && stalls.back().to_ms >= stall.from_ms;
       stalls.pop_back()) {
    stall = {std::min(stall.from_ms, stalls.back().from_ms), std::max(stall.to_ms, stalls.back().to_ms)};
  }
  evidence.stalls.push_back(stall);
}

void TrialContext::catch_up() {
  for (Driver* driver : processes.running()) {
    if (measures_lag) {
      driver->measure_lag();
    }
    for (const auto& [asked, answered] : driver->lag_meter().late_pings(late_pings_seen[driver])) {
      note_stall(asked, answered);
      ++late_pings_seen[driver];
    }
  }
  const size_t known_events = evidence.events.size();
  evidence.ended_ms = now_ms();
  evidence.catch_up(cluster->journal(), detail);
  for (size_t index = known_events; index < evidence.events.size(); ++index) {
    if (evidence.events[index].kind == EventKind::internal_error) {
      throw EarlyEnd{EarlyEnd::Cause::our_fault, "the fake failed: " + text(evidence.events[index].fields, "message")};
    }
  }
}

bool TrialContext::wait_until(Clock::time_point deadline, const std::function<bool()>& done, Clock::time_point cutoff) {
  constexpr std::chrono::seconds longest_start{5};
  constexpr std::chrono::milliseconds overslept{100};
  constexpr size_t most_records = 50'000;
  while (true) {
    const auto woke = Clock::now();
    const auto time_left = std::min(deadline - now(), cutoff - woke);
    // Read before the journal, which then holds all that came before them.
    const std::optional<EarlyEnd> breakdown = processes.breakdown();
    const std::optional<EarlyEnd> trouble = application->trouble();
    application->answer_due();
    catch_up();
    if (starting_place && (shows_life(evidence) || woke > began + longest_start)) {
      starting_place.reset();
    }
    if (interrupted() || stop.stop_requested() || is_given_up()) {
      throw EarlyEnd{EarlyEnd::Cause::our_fault, "interrupted"};
    }
    if (trouble || breakdown) {
      throw EarlyEnd(trouble ? *trouble : *breakdown);
    }
    if (done()) {
      return true;
    }
    if (evidence.exchanges.size() + evidence.events.size() > most_records) {
      throw StepFailed{"fewer than 50,000 requests and callbacks", "the client made more"};
    }
    if (time_left.count() <= 0) {
      return false;
    }
    // A flood of traffic must not turn this loop into a rival of the client for the processor.
    const auto ended = Clock::now();
    std::this_thread::sleep_for(std::min<std::chrono::nanoseconds>(3 * (ended - woke), interrupt_poll));
    cluster->journal().wait_past(evidence.last_seq, std::min(woke + time_left, ended + interrupt_poll));
    // While this thread does not run, it sends no ping that could be late.
    if (Clock::now() > ended + interrupt_poll + overslept) {
      note_stall(ended + interrupt_poll, Clock::now());
    }
  }
}

void TrialContext::pause(std::chrono::milliseconds duration) {
  wait_until(Clock::time_point::max(), [] { return false; }, Clock::now() + duration);
}

Json TrialContext::command(const std::string& name, const Json& arguments) {
  if (name == "advance" && clock_is_real) {
    pause(std::chrono::milliseconds(integer(arguments, "ms")));
    return {};
  }
  catch_up();
  if (name == "advance") {
    evidence.clock_jumps.emplace_back(evidence.last_seq, integer(arguments, "ms"));
  }
  Json result = cluster->command(name, arguments);
  evidence.account->add_command(name, arguments, result);
  return result;
}

}  // namespace rmqconform
