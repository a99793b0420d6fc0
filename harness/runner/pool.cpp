#include "harness/runner/pool.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <map>

#include "harness/clients/driver_process.hpp"
#include "harness/process/interrupt.hpp"
#include "harness/runner/application.hpp"

namespace rmqconform {
namespace {

using Instant = std::chrono::steady_clock::time_point;

constexpr std::chrono::seconds just_finished{3};
constexpr size_t most_reruns_at_once = 8;

void in_parallel(size_t count, size_t width, const std::function<void(size_t)>& work) {
  std::atomic<size_t> next = 0;
  std::vector<std::future<void>> workers;
  while (workers.size() < std::min(count, width)) {
    workers.push_back(std::async(std::launch::async, [&] {
      for (size_t index = next++; index < count && !interrupted(); index = next++) {
        work(index);
      }
    }));
  }
  for (std::future<void>& worker : workers) {
    worker.get();
  }
}

void allow_many_descriptors() {
  if (rlimit limit{}; getrlimit(RLIMIT_NOFILE, &limit) == 0) {
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
  }
}

Trial same_trial_of(const Scenario& adapted, Trial trial) {
  if (trial.mutant != nullptr) {
    trial.mutant = &adapted.mutants.at(static_cast<size_t>(trial.mutant - trial.scenario->mutants.data()));
  }
  trial.scenario = &adapted;
  return trial;
}

std::vector<CheckResult> failures_in(const ScenarioResult& result) {
  std::vector<CheckResult> failures;
  std::ranges::copy_if(result.checks, std::back_inserter(failures), is_broken, &CheckResult::verdict);
  return failures;
}

// A start that hangs before it connects may wait for something that another scenario has blocked.
bool hung_before_connecting(const TrialOutcome& outcome) {
  const auto is_connection = [](const EventRecord& event) { return event.kind == EventKind::connected; };
  const auto is_result = [](const EventRecord& event) { return event.kind == EventKind::result; };
  const auto is_start = [](const EventRecord& event) { return event.is_call(ApiCall::start); };
  const std::vector<EventRecord>& events = outcome.records.events;
  return outcome.result.verdict == Verdict::fail && !outcome.broke_down && std::ranges::any_of(events, is_start) &&
         std::ranges::none_of(events, is_connection) && std::ranges::none_of(events, is_result);
}

bool is_accepted(const Trial& trial, const TrialOutcome& outcome) {
  return trial.is_accepted && trial.is_accepted(outcome.result);
}

// A second run must not hide what a client did wrong in the first.
void keep_failures(const std::vector<CheckResult>& first_run, ScenarioResult& result) {
  for (CheckResult failed : first_run) {
    const auto again = std::ranges::find(result.checks, failed.name, &CheckResult::name);
    if (again != result.checks.end() && again->verdict == failed.verdict) {
      continue;
    }
    failed.saw = "in its first run: " + failed.saw;
    failed.evidence.clear();
    result.verdict = std::ranges::max(result.verdict, failed.verdict, {}, severity);
    (again != result.checks.end() ? *again : result.checks.emplace_back()) = std::move(failed);
  }
}

}  // namespace

// A trial's run on a shared driver.
struct TrialPool::SharedRun {
  std::shared_ptr<Driver> driver;
  Instant ended;
  bool cut_short = false;
  std::vector<CheckResult> failures;
};

DriverStarter starter_of(DriverProgram program, double time_scale) {
  const auto patience = std::chrono::ceil<std::chrono::milliseconds>(std::chrono::duration<double>(60 * time_scale));
  return [program = std::move(program), patience](std::shared_ptr<ScratchFolder> home) {
    return std::make_shared<DriverProcess>(program, std::move(home), certificate_authority_pem(), patience);
  };
}

TrialPool::TrialPool(PoolOptions options) : options_(std::move(options)) {
  allow_many_descriptors();
  TrialSettings& settings = options_.settings;
  if (settings.upstream) {
    upstream_names_.emplace(*settings.upstream);
    settings.time_scale *= upstream_time_scale;
  }
  hello_ = shared_driver()->hello();
  if (options_.peer) {
    peer_hello_ = peer_driver()->hello();
  }
  if (missing_capability({"grpc"}, hello_.capabilities).empty()) {
    if (settings.upstream && !settings.upstream->proxy) {
      throw UserError("a gRPC client needs the real cluster's proxy: give --upstream NAMESERVER,PROXY");
    }
    if (settings.server == ServerVersion::v4_9) {
      throw UserError("RocketMQ 4.9 has no gRPC proxy, so this client cannot use it; choose a remoting client");
    }
  }
}

std::shared_ptr<Driver> TrialPool::shared_driver(size_t new_trials) {
  const std::lock_guard lock(driver_mutex_);
  if (!driver_ || driver_->breakdown() || (new_trials > 0 && trials_on_driver_ >= options_.trials_per_driver)) {
    driver_ = options_.client(std::make_shared<ScratchFolder>());
    trials_on_driver_ = 0;
  }
  trials_on_driver_ += new_trials;
  return driver_;
}

std::shared_ptr<Driver> TrialPool::group_driver() {
  constexpr size_t group_size = 12;
  const std::lock_guard lock(driver_mutex_);
  std::shared_ptr<Driver> driver = group_driver_.lock();
  if (!driver || driver->breakdown() || trials_in_group_ == group_size) {
    group_driver_ = driver = options_.client(std::make_shared<ScratchFolder>());
    trials_in_group_ = 0;
  }
  ++trials_in_group_;
  return driver;
}

// A closed client may still connect, so its cluster lives on with its driver. Each costs a thread and a dozen
// descriptors.
void TrialPool::limit_finished_clusters(const TrialOutcome& outcome) {
  constexpr size_t most_kept = 600;
  std::shared_ptr<Application> oldest;
  {
    const std::lock_guard lock(driver_mutex_);
    finished_.push_back(outcome.application);
    if (finished_.size() > most_kept) {
      oldest = finished_.front().lock();
      finished_.pop_front();
    }
  }
  if (oldest) {
    oldest->release_cluster();
  }
}

std::shared_ptr<Driver> TrialPool::peer_driver() {
  const std::lock_guard lock(driver_mutex_);
  if (options_.peer && (!peer_ || peer_->breakdown())) {
    peer_ = options_.peer(std::make_shared<ScratchFolder>());
  }
  return peer_;
}

LagMeter::Duration TrialPool::lag() {
  return shared_driver()->lag_meter().lag(std::chrono::steady_clock::now());
}

void TrialPool::replace_shared_driver() {
  const std::lock_guard lock(driver_mutex_);
  driver_.reset();
}

bool TrialPool::retire_if_shared(const std::shared_ptr<Driver>& driver) {
  const std::lock_guard lock(driver_mutex_);
  if (driver == driver_ && trials_on_driver_ == 1) {
    return false;
  }
  driver_ = driver == driver_ ? nullptr : driver_;
  return true;
}

TrialOutcome TrialPool::run_one(const Trial& trial, Placement placement, SharedRun& shared_run) {
  TrialOutcome outcome{.result = trial.scenario->blank_result()};
  const bool is_shared = placement == Placement::shared || placement == Placement::in_group;
  try {
    if (const std::string lack = why_unsupported(*trial.scenario, hello(), peer_hello(), options_.settings);
        !lack.empty()) {
      throw NeedsFake("", lack);
    }
    auto adapted =
        upstream_names_ ? std::optional(upstream_names_->adapt(*trial.scenario, trial.mutant)) : std::nullopt;
    StartingPlace place = trial.skips_queue ? nullptr
                          : is_shared       ? start_limiter_.on_shared_driver([this] { return lag(); }, trial.stop)
                                            : start_limiter_.on_own_driver(trial.stop);
    if (interrupted() || trial.stop.stop_requested()) {
      throw Interrupted();
    }
    if (trial.on_start) {
      trial.on_start();
    }
    const auto start = [this, home = is_shared ? nullptr : std::make_shared<ScratchFolder>()] {
      return options_.client(home);
    };
    const auto driver = placement == Placement::in_group ? group_driver() : is_shared ? shared_driver(1) : start();
    TrialProcesses processes({driver, is_shared, trial.scenario->has_peer ? peer_driver() : nullptr, start});
    outcome = run_trial(adapted ? same_trial_of(*adapted, trial) : trial, std::move(processes), options_.settings,
                        std::move(place), placement == Placement::suspect);
    outcome.adapted = std::move(adapted);
    if (is_shared) {
      shared_run = {driver, std::chrono::steady_clock::now(), outcome.broke_down && driver->breakdown(),
                    failures_in(outcome.result)};
      limit_finished_clusters(outcome);
    }
  } catch (const NeedsFake& lack) {
    outcome.result.verdict = Verdict::unsupported;
    outcome.result.reason = lack.what();
  } catch (const std::exception& error) {
    outcome.result.reason = error.what();
  }
  return outcome;
}

TrialOutcome TrialPool::run_first(const Trial& trial, SharedRun& shared_run) {
  const bool kills = trial.mutant != nullptr && trial.mutant->fault == Mutant::CallFault::crash;
  const bool is_alone =
      trial.scenario->is_isolated || kills || std::ranges::count(hello().capabilities, "isolated") > 0;
  TrialOutcome outcome = run_one(trial, is_alone ? Placement::alone : Placement::shared, shared_run);
  if (shared_run.cut_short && options_.on_shared_breakdown) {
    const std::shared_ptr<Driver> broken = std::exchange(shared_run, {}).driver;
    if (const std::lock_guard lock(driver_mutex_); std::exchange(last_broken_, broken).lock() != broken) {
      options_.on_shared_breakdown(broken->breakdown().value_or(Breakdown()).cause, broken->output(std::string::npos));
    }
    outcome = run_one(trial, Placement::in_group, shared_run);
  }
  if (shared_run.driver && hung_before_connecting(outcome) && retire_if_shared(shared_run.driver) &&
      !is_accepted(trial, outcome)) {
    outcome = run_one(trial, Placement::alone, shared_run = {});
    if (outcome.result.verdict == Verdict::pass) {
      outcome.result.verdict = Verdict::error;
      outcome.result.reason = "its start hung in a process that other scenarios had used, but not when it ran alone";
    }
  }
  // Some things work only once in a process.
  if (outcome.driver_failed && shared_run.driver && !shared_run.cut_short) {
    outcome = run_one(trial, Placement::alone, shared_run = {});
  }
  return outcome;
}

void TrialPool::run(const std::vector<Trial>& trials, const Listener& listener) {
  std::mutex mutex;
  std::map<size_t, TrialOutcome> delayed;
  const auto report = [&](size_t index, TrialOutcome outcome) {
    const std::lock_guard lock(mutex);
    delayed.erase(index);
    // With no new failure, what matters is whether a stall kept one from showing.
    if (outcome.result.verdict == Verdict::pass || is_accepted(trials[index], outcome)) {
      outcome.lag_may_explain = outcome.lag_may_hide_failure;
    }
    const bool runs_again = outcome.lag_may_explain;
    runs_again ? void(delayed.emplace(index, std::move(outcome))) : listener(index, std::move(outcome));
  };
  std::vector<SharedRun> runs(trials.size());
  in_parallel(trials.size(), options_.jobs, [&](size_t index) {
    TrialOutcome outcome = run_first(trials[index], runs[index]);
    if (!runs[index].cut_short) {
      report(index, std::move(outcome));
    }
  });
  run_again_after_breakdowns(trials, runs, report);
  // This ends the replaced drivers, whose closed clients may still be busy. Then the machine is as quiet as it will
  // get.
  runs.clear();
  in_parallel(delayed.size(), std::min(options_.jobs, most_reruns_at_once), [&](size_t place) {
    auto& [index, first] = *std::next(delayed.begin(), static_cast<ptrdiff_t>(place));
    TrialOutcome outcome = run_again_after_lag(trials[index], std::move(first));
    const std::lock_guard lock(mutex);
    listener(index, std::move(outcome));
  });
}

TrialOutcome TrialPool::run_again_after_lag(const Trial& trial, TrialOutcome first) {
  // A failure that comes twice stands, unless the client was starved. A pass that stays in doubt is an error.
  constexpr int most_reruns = 2;
  for (int rerun = 0;
       rerun < most_reruns && first.lag_may_explain && (rerun == 0 || first.result.verdict == Verdict::error);
       ++rerun) {
    SharedRun unshared;
    first = run_one(trial, Placement::alone, unshared);
  }
  if (first.was_starved && !is_accepted(trial, first)) {
    for (CheckResult& check : first.result.checks) {
      check.verdict = is_broken(check.verdict) ? Verdict::error : check.verdict;
    }
    first.result.verdict = Verdict::error;
    first.result.reason = "a step failed, but the machine was too busy to run the client";
  }
  return first;
}

void TrialPool::run_again_after_breakdowns(const std::vector<Trial>& trials, std::vector<SharedRun>& runs,
                                           const Listener& report) {
  std::map<std::shared_ptr<Driver>, SharedRun*> last_runs;
  for (SharedRun& run : runs) {
    if (run.driver && run.driver->breakdown()) {
      SharedRun*& last = last_runs.emplace(run.driver, &run).first->second;
      last = run.ended > last->ended ? &run : last;
    }
  }
  for (const auto& [driver, last] : last_runs) {
    // If none was in flight, the last one is blamed for the breakdown.
    last->cut_short = true;
    std::vector<size_t> suspects;
    for (size_t index = 0; index < runs.size(); ++index) {
      if (runs[index].driver == driver && (runs[index].cut_short || runs[index].ended + just_finished > last->ended)) {
        suspects.push_back(index);
      }
    }
    std::vector<TrialOutcome> outcomes(suspects.size());
    in_parallel(suspects.size(), std::min(options_.jobs, most_reruns_at_once), [&](size_t place) {
      SharedRun unshared;
      outcomes[place] = run_one(trials[suspects[place]], Placement::suspect, unshared);
    });
    const bool recurred = std::ranges::any_of(outcomes, &TrialOutcome::broke_down);
    for (size_t place = 0; place < suspects.size(); ++place) {
      const SharedRun& first = runs[suspects[place]];
      ScenarioResult& result = outcomes[place].result;
      if (result.id.empty() || (!first.cut_short && !outcomes[place].broke_down)) {
        continue;
      }
      if (!recurred) {
        note_breakdown("the driver stopped working (" + driver->breakdown().value_or(Breakdown()).cause +
                           "), but not when its scenarios ran again alone",
                       driver->output(reported_log_bytes), result);
      }
      keep_failures(first.failures, result);
      outcomes[place].lag_may_explain = outcomes[place].lag_may_explain && recurred && first.failures.empty();
      report(suspects[place], std::move(outcomes[place]));
    }
  }
}

}  // namespace rmqconform
