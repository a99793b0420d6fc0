#include "harness/runner/start_watch.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "harness/checks/invariants.hpp"

namespace rmqconform {
namespace {

bool started_a_client(const TrialOutcome& outcome) {
  return std::ranges::any_of(outcome.records.events,
                             [](const EventRecord& event) { return event.is_result(ApiCall::start) && event.ok; });
}

std::vector<Scenario> plain_starts(const Hello& hello) {
  std::vector<Scenario> scenarios;
  for (const char* kind : {"producer", "push", "simple", "pull"}) {
    if (missing_capability({kind}, hello.capabilities).empty()) {
      scenarios.emplace_back(kind, parse_json(fmt::format(R"({{"isolated": true, "steps": [{{"start": "{}"}}],
          "cluster": {{"topics": {{"Orders": {{}}}}, "groups": {{"Billing": {{}}}}}}}})",
                                                          kind)));
    }
  }
  return scenarios;
}

}  // namespace

StartWatch::StartWatch(TrialPool& pool, std::vector<Trial>& trials) : pool_(pool) {
  constexpr size_t least_watched_trials = 20;
  if (trials.size() >= least_watched_trials) {
    std::ranges::for_each(trials, [&](Trial& trial) { trial.stop = stop_run_.get_token(); });
    watcher_ = std::jthread([this](const std::stop_token& run_ended) { watch(run_ended); });
  }
}

void StartWatch::note(const TrialOutcome& outcome) {
  const std::lock_guard lock(mutex_);
  has_started_a_client_ = has_started_a_client_ || started_a_client(outcome);
  failed_trials_ += outcome.result.verdict == Verdict::unsupported ? 0 : 1;
  changed_.notify_all();
}

std::string StartWatch::failure() const {
  const std::lock_guard lock(mutex_);
  return failure_;
}

void StartWatch::watch(const std::stop_token& run_ended) {
  constexpr std::chrono::seconds patience{8};
  constexpr size_t enough_failures = 10;
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, run_ended, patience,
                    [&] { return has_started_a_client_ || failed_trials_ >= enough_failures; });
  if (has_started_a_client_ || run_ended.stop_requested()) {
    return;
  }
  lock.unlock();
  const std::vector<Scenario> scenarios = plain_starts(pool_.hello());
  std::stop_source stop_probes;
  const std::stop_callback at_end(run_ended, [&] { stop_probes.request_stop(); });
  std::vector<Trial> probes;
  for (const Scenario& scenario : scenarios) {
    probes.push_back({.scenario = &scenario, .stop = stop_probes.get_token(), .skips_queue = true});
  }
  std::vector<std::string> causes;
  pool_.run(probes, [&](size_t, const TrialOutcome& outcome) {
    const auto broken = std::ranges::find(outcome.result.checks, Verdict::fail, &CheckResult::verdict);
    if (started_a_client(outcome) || broken == outcome.result.checks.end()) {
      stop_probes.request_stop();
    } else {
      causes.push_back(fmt::format("{}: {}", outcome.result.id, broken->saw));
    }
  });
  lock.lock();
  if (!probes.empty() && causes.size() == probes.size() && !has_started_a_client_) {
    failure_ = "no client of this build starts, even on a healthy cluster (" + causes.front() + ")";
    stop_run_.request_stop();
  }
}

}  // namespace rmqconform
