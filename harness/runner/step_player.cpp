#include "harness/runner/step_player.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/runner/call_arguments.hpp"

namespace rmqconform {
namespace {

std::chrono::milliseconds time_cap(const Step& step) {
  constexpr std::chrono::milliseconds never = std::chrono::years(1);
  return std::chrono::milliseconds(step.at_most_ms.value_or(never.count()));
}

// The others are the harness's own doing, or have an invariant that judges them.
bool is_reported(const Step& step) {
  return step.call || step.get<WaitFor>() != nullptr || step.get<JoinStep>() != nullptr ||
         step.get<UnblockCallbacks>() != nullptr;
}

}  // namespace

bool StepPlayer::play_all(const std::vector<Step>& steps) {
  try {
    std::ranges::for_each(steps, [&](const Step& step) { play(step); });
    return true;
  } catch (const ConsumersStuck&) {
    return current_ == &steps.back();
  } catch (const StepFailed& failure) {
    note_outcome({current_->name, false, failure.expected, failure.saw, failure.blamed_seq});
    return false;
  }
}

void StepPlayer::note_outcome(StepOutcome outcome) {
  std::vector<StepOutcome>& outcomes = context_.evidence.steps;
  const auto earlier = std::ranges::find(outcomes, outcome.name, &StepOutcome::name);
  (earlier != outcomes.end() ? *earlier : outcomes.emplace_back()) = std::move(outcome);
}

bool StepPlayer::is_skipped(const Step& step) {
  const auto went = [&](const std::string& earlier, bool well) {
    const auto found = went_well_.find(earlier);
    return earlier.empty() || (found != went_well_.end() && found->second == well);
  };
  const Driver& driver =
      step.process == peer_process ? context_.processes.named(step.process) : context_.processes.main();
  return !missing_capability(step.when, driver.hello().capabilities).empty() || !went(step.if_ok, true) ||
         !went(step.if_failed, false);
}

void StepPlayer::play(const Step& step) {
  current_ = &step;
  const bool skips = is_skipped(step);
  // Even a skipped step has its place, so that "after" and "before" mean the same on every path.
  JsonObject event{{"event", "step"}, {"step", step.name}};
  if (!skips &&
      (step.get<RunCommands>() != nullptr || step.get<Settle>() != nullptr || step.get<EndProcess>() != nullptr)) {
    event["command"] = (step.get<RunCommands>() != nullptr ? compact(step.argument()) : step.verb).substr(0, 160);
  }
  context_.application->note(std::move(event));
  bool all_well = true;
  const int64_t rounds = skips ? 0 : step.get<Loop>() != nullptr ? 1 : step.repeat;
  for (int64_t round = 1; round <= rounds; ++round) {
    round_ = loop_round_ > 0 ? (loop_round_ - 1) * rounds + round : round;
    deadline_ = context_.now() + limit_of(step);
    cutoff_ = Clock::now() + time_cap(step);
    all_well = std::visit([&](const auto& action) { return perform(step, action); }, step.action) && all_well;
  }
  if (skips) {
    went_well_.erase(step.name);
  } else {
    went_well_[step.name] = all_well;
  }
  context_.pause({});
  if (is_reported(step)) {
    note_outcome({step.name});
  }
}

bool StepPlayer::perform(const Step& /*step*/, const RunCommands& run) {
  for (const auto& [name, written] : run.commands) {
    const Json arguments = with_round(written, round_);
    context_.command(name, arguments);
    note_repair_for(name, arguments);
    if (name == "set_offset") {
      consumers_.note_moved(text(arguments, "group"));
    }
  }
  return true;
}

bool StepPlayer::perform(const Step& step, const WaitFor& wait) {
  size_t count = 0;
  uint64_t counted_at = UINT64_MAX;
  const auto has_enough = [&] {
    if (std::exchange(counted_at, context_.evidence.last_seq) != context_.evidence.last_seq) {
      count =
          static_cast<size_t>(std::ranges::count_if(wait.selector.select(context_.evidence), [&](const Selected& one) {
            return seq_of(*one.record) > loop_round_seq_;
          }));
    }
    return count >= wait.count;
  };
  return context_.wait_until(deadline_, has_enough, cutoff_) ||
         give_up(step, fmt::format("{} of the {} {}", wait.count, wait.selector.description(), limit_in_words(step)),
                 fmt::format("there were {}", count));
}

bool StepPlayer::perform(const Step& /*step*/, const StayQuiet& quiet) {
  const double from_ms = context_.now_ms();
  context_.pause(std::chrono::milliseconds(quiet.duration_ms));
  // The checks on life after a close count only the time in which the process ran.
  const bool watches_closed_client = std::ranges::any_of(context_.evidence.events, [](const EventRecord& event) {
    return event.is_result(ApiCall::close) || (event.is_result(ApiCall::start) && !event.ok);
  });
  const auto has_run_long_enough = [&] {
    const double now_ms = context_.now_ms();
    return now_ms - from_ms - context_.evidence.stalled_ms(from_ms, now_ms) >= static_cast<double>(quiet.duration_ms);
  };
  if (watches_closed_client) {
    constexpr int most_extra_periods = 5;
    context_.wait_until(Clock::time_point::max(), has_run_long_enough,
                        Clock::now() + most_extra_periods * std::chrono::milliseconds(quiet.duration_ms));
  }
  context_.evidence.quiet_periods.emplace_back(from_ms, context_.now_ms());
  return true;
}

bool StepPlayer::perform(const Step& step, const JoinStep& join) {
  const auto went_badly = [&](int64_t call_seq) { return !accept(step, await_result(step, call_seq)); };
  return std::ranges::count_if(in_background_[join.step], went_badly) == 0;
}

bool StepPlayer::perform(const Step& step, const UnblockCallbacks& /*unblock*/) {
  context_.application->unblock(step.client);
  return true;
}

bool StepPlayer::give_up(const Step& step, const std::string& expected, const std::string& saw) {
  if (!step.may_fail) {
    fail_unless_frozen(expected, saw);
  }
  return false;
}

// A process that no longer answers at all is a crash, and no failure of this step.
void StepPlayer::fail_unless_frozen(const std::string& expected, const std::string& saw) {
  constexpr int64_t liveness_limit_ms = 10'000;
  for (Driver* driver : context_.processes.running()) {
    driver->check_alive(context_.scaled(liveness_limit_ms));
  }
  context_.pause({});
  throw StepFailed{expected, saw};
}

bool StepPlayer::has_time(Clock::time_point deadline) const {
  return context_.now() < deadline && Clock::now() < cutoff_;
}

std::chrono::milliseconds StepPlayer::limit_of(const Step& step) const {
  constexpr int64_t usual_limit_ms = 15'000;
  return context_.scaled(step.within_ms.value_or(usual_limit_ms));
}

std::string StepPlayer::limit_in_words(const Step& step) const {
  return fmt::format("within {:g} s", std::chrono::duration<double>(std::min(limit_of(step), time_cap(step))).count());
}

}  // namespace rmqconform
