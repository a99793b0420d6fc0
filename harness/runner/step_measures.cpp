// The steps that look at the client's process.
#include <algorithm>
#include <ranges>

#include "harness/runner/step_player.hpp"

namespace rmqconform {
namespace {

double milliseconds_since(std::chrono::steady_clock::time_point start) {
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
}

// On a busy machine a spinning thread gets little CPU time, but it is never asleep.
bool has_restless_thread(const ProcessUsage& before, const ProcessUsage& after, double cpu_ms, double period_ms) {
  constexpr double least_share = 0.85;
  constexpr double clock_tick_ms = 20;
  return std::ranges::any_of(after.threads, [&](const auto& thread) {
    const auto earlier = before.threads.find(thread.first);
    if (earlier == before.threads.end()) {
      return false;
    }
    const double running_ms = thread.second.running_ms - earlier->second.running_ms;
    // A thread that ran for longer than the driver counts is one that it leaves out, such as a compiler.
    return running_ms <= cpu_ms + clock_tick_ms && running_ms > clock_tick_ms &&
           running_ms + thread.second.ready_ms - earlier->second.ready_ms > least_share * period_ms;
  });
}

}  // namespace

Usage StepPlayer::sample_usage(const Step& step, bool collects) {
  struct Shared {
    std::mutex mutex;
    std::optional<CallAnswer> answer;
  };
  const auto shared = std::make_shared<Shared>();
  Driver& driver = context_.processes.named(step.process);
  driver.call({{"call", "usage"}, {"collect", collects}}, [shared](const CallAnswer& answer) {
    const std::lock_guard lock(shared->mutex);
    shared->answer = shared->answer.value_or(answer);
  });
  const auto has_come = [&] {
    const std::lock_guard lock(shared->mutex);
    return shared->answer.has_value();
  };
  if (!context_.wait_until(context_.now() + limit_of({}), has_come)) {
    fail_unless_frozen("the driver reports the process's resource use", "it did not answer");
  }
  const std::optional<ProcessUsage> process = driver.usage();
  if (shared->answer->kind != CallAnswer::Kind::result || !process) {
    throw EarlyEnd{EarlyEnd::Cause::our_fault, "the driver could not measure its process: " +
                                                   (process ? shared->answer->message : "its pid is wrong")};
  }
  Usage usage{{"threads", process->threads.size()}, {"descriptors", process->descriptors}};
  for (const auto& [name, value] : shared->answer->result) {
    if (!value.is_object()) {
      usage[name] = as_integer(value);
    } else if (name == "origins") {
      for (const auto& [origin, count] : value.get_object()) {
        usage[std::string(origin_prefix).append(origin)] = as_integer(count);
      }
    }
  }
  usage.emplace("cpu_ms", static_cast<int64_t>(process->cpu_ms));
  return usage;
}

int64_t StepPlayer::note_usage(const Step& step, JsonObject figures) {
  figures.insert({{"event", "usage"}, {"step", step.name}});
  return context_.application->note(std::move(figures));
}

// A client may be busy for a moment. One that spins is busy in each of three periods.
bool StepPlayer::perform(const Step& step, const MeasureIdle& idle) {
  constexpr int most_periods = 3;
  const Driver& driver = context_.processes.named(step.process);
  IdleMeasure measure{.cpu_percent = std::numeric_limits<double>::max()};
  context_.measures_lag = false;
  for (int period = 0; period < most_periods && measure.spins(); ++period) {
    const int64_t cpu_before_ms = sample_usage(step, false).at("cpu_ms");
    const ProcessUsage before = driver.usage().value_or(ProcessUsage());
    const auto began = Clock::now();
    context_.pause(std::chrono::milliseconds(idle.duration_ms));
    const ProcessUsage after = driver.usage().value_or(ProcessUsage());
    const double period_ms = milliseconds_since(began);
    const auto cpu_ms = static_cast<double>(sample_usage(step, false).at("cpu_ms") - cpu_before_ms);
    const double percent = std::max(100 * cpu_ms / milliseconds_since(began),
                                    has_restless_thread(before, after, cpu_ms, period_ms) ? 100.0 : 0.0);
    measure.cpu_percent = std::min(measure.cpu_percent, percent);
  }
  context_.measures_lag = true;
  measure.seq = note_usage(step, {{"cpu_percent", measure.cpu_percent}});
  context_.evidence.measures.idle.push_back(measure);
  return !measure.spins();
}

bool StepPlayer::perform(const Step& step, const EndProcess& end) {
  const std::shared_ptr<Driver> driver = context_.processes.retire(step.process);
  context_.application->abandon(*driver);
  ExitMeasure measure{.limit = limit_in_words(step)};
  end.is_killed ? driver->kill() : driver->ask_to_exit();
  context_.wait_until(deadline_, [&] { return (measure.status = driver->exit_status()).has_value(); });
  measure.seq = static_cast<int64_t>(context_.evidence.events.back().seq);
  driver->kill();
  for (StartedClient& client : context_.evidence.clients) {
    if (client.process == step.process && client.killed_seq == 0) {
      client.killed_seq = measure.seq;
      consumers_.forget(client.name);
    }
  }
  if (!end.is_killed) {
    context_.evidence.measures.exits.push_back(measure);
  }
  return end.is_killed || measure.status == 0;
}

bool StepPlayer::perform(const Step& step, const Loop& loop) {
  constexpr std::chrono::milliseconds pause_before_sample{150};
  constexpr std::chrono::milliseconds calm_pause{2500};
  LeakMeasure measure{.rounds = step.repeat / 3, .known_leaks = loop.known_leaks};
  const auto sample = [&](std::chrono::milliseconds pause) {
    current_ = &step;
    context_.pause(pause);
    Usage usage = sample_usage(step, true);
    usage.erase("cpu_ms");
    auto totals = usage | std::views::filter([](const auto& one) { return !one.first.starts_with(origin_prefix); });
    measure.seq = note_usage(step, {totals.begin(), totals.end()});
    return usage;
  };
  const auto play_rounds = [&](int64_t count) {
    for (; count > 0; --count) {
      ++loop_round_;
      loop_round_seq_ = static_cast<int64_t>(context_.evidence.last_seq);
      std::ranges::for_each(loop.steps, [&](const Step& inner) { play(inner); });
      if (loop.measures_leaks) {
        context_.application->forget_closed_clients();
      }
    }
  };
  const auto play_period = [&](std::chrono::milliseconds pause) {
    measure.requests = -context_.evidence.traffic.requests();
    play_rounds(measure.rounds);
    measure.requests += context_.evidence.traffic.requests();
    measure.first = std::exchange(measure.middle, std::exchange(measure.last, sample(pause)));
  };
  play_rounds(step.repeat - (loop.measures_leaks ? 2 * measure.rounds : 0));
  if (!loop.measures_leaks) {
    loop_round_ = loop_round_seq_ = 0;
    return true;
  }
  const Usage warm = measure.last = sample(pause_before_sample);
  // A pool that is still filling looks like a leak, so the loop goes on for as long as something grows.
  auto sample_pause = pause_before_sample;
  int least_periods = 2;
  const auto may_level_off = [&](int period) {
    return measure.may_be_a_pool(warm, period - 1, context_.application->has_open_clients());
  };
  for (int period = 1; period <= least_periods || may_level_off(period); ++period) {
    play_period(sample_pause);
    // The threads of closed clients may take 2 s to end, and then hide a small leak. Three calm samples decide.
    if (sample_pause != calm_pause && measure.is_in_doubt()) {
      sample_pause = calm_pause;
      least_periods = period + 3;
    }
  }
  // What a timer frees later is no leak.
  const auto wait_for_timers = [&] {
    constexpr std::chrono::milliseconds pause{2000};
    std::chrono::milliseconds waited{0};
    for (const auto end = context_.now() + limit_of(step); !measure.growth().empty() && context_.now() < end;) {
      measure.last = sample(pause);
      waited += pause;
    }
    return waited;
  };
  // But it swelled the earlier samples, which can hide a leak. So they are taken again, after at least as long a wait.
  constexpr int most_retakes = 2;
  auto waited = wait_for_timers();
  for (int retake = 1; retake <= most_retakes && waited.count() > 0 && measure.growth().empty(); ++retake) {
    sample_pause = std::max(calm_pause, sample_pause + waited);
    play_period(sample_pause);
    play_period(sample_pause);
    waited = wait_for_timers();
  }
  loop_round_ = loop_round_seq_ = 0;
  context_.evidence.measures.leaks.push_back(measure);
  return measure.growth().empty();
}

}  // namespace rmqconform
