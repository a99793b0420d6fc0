#include "harness/runner/pool.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <atomic>
#include <future>
#include <map>

#include "harness/process/interrupt.hpp"

namespace rmqconform {
namespace {

using Instant = std::chrono::steady_clock::time_point;

constexpr std::chrono::seconds just_finished{3};
constexpr size_t most_suspects_at_once = 4;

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

// Each cluster keeps its ports until its driver exits.
void allow_many_descriptors() {
  if (rlimit limit{}; getrlimit(RLIMIT_NOFILE, &limit) == 0) {
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
  }
}

Trial same_trial_of(const Scenario& adapted, const Trial& trial) {
  if (trial.mutant == nullptr) {
    return {&adapted};
  }
  return {&adapted, &adapted.mutants.at(static_cast<size_t>(trial.mutant - trial.scenario->mutants.data()))};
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

// A trial's stay on a shared driver.
struct TrialPool::Visit {
  std::shared_ptr<Driver> driver;
  Instant ended;
  bool cut_short = false;
  std::vector<CheckResult> failures;
};

TrialPool::TrialPool(DriverProgram program, TrialSettings settings, int jobs)
    : program_(std::move(program)), settings_(std::move(settings)), jobs_(static_cast<size_t>(jobs)) {
  allow_many_descriptors();
  if (settings_.upstream) {
    tenancy_.emplace(*settings_.upstream);
    settings_.time_scale *= upstream_time_scale;
  }
  hello_ = shared_driver()->hello();
  if (settings_.upstream && !settings_.upstream->proxy && missing_capability("grpc", hello_.capabilities).empty()) {
    throw UserError("a gRPC client needs the real cluster's proxy: give --upstream NAMESERVER,PROXY");
  }
}

std::shared_ptr<Driver> TrialPool::start_driver() const {
  const auto patience = std::chrono::duration<double>(60 * settings_.time_scale);
  return std::make_shared<Driver>(program_, certificate_authority_pem(),
                                  std::chrono::ceil<std::chrono::milliseconds>(patience));
}

std::shared_ptr<Driver> TrialPool::shared_driver() {
  const std::lock_guard lock(driver_mutex_);
  if (!driver_ || driver_->breakdown()) {
    driver_ = start_driver();
  }
  return driver_;
}

TrialOutcome TrialPool::run_one(const Trial& trial, Company company, Visit& visit) {
  TrialOutcome outcome{.result = trial.scenario->blank_result()};
  if (auto unsupported = unsupported_result(*trial.scenario, hello_)) {
    outcome.result = std::move(*unsupported);
    return outcome;
  }
  try {
    auto adapted = tenancy_ ? std::optional(tenancy_->adapt(*trial.scenario, trial.mutant)) : std::nullopt;
    const auto lag = [this] { return shared_driver()->lag_meter().lag(std::chrono::steady_clock::now()); };
    StartingPlace place = company == Company::shared ? admission_.on_shared_driver(lag) : admission_.on_own_driver();
    if (interrupted()) {
      throw Interrupted();
    }
    const auto driver = company == Company::shared ? shared_driver() : start_driver();
    outcome =
        run_trial(adapted ? same_trial_of(*adapted, trial) : trial, *driver, company, settings_, std::move(place));
    outcome.adapted = std::move(adapted);
    if (company == Company::shared) {
      visit = {driver, std::chrono::steady_clock::now(), outcome.breakdown.has_value()};
      std::ranges::copy_if(outcome.result.checks, std::back_inserter(visit.failures), [](const CheckResult& check) {
        return check.verdict == Verdict::fail || check.verdict == Verdict::warn;
      });
    }
  } catch (const NeedsFake& lack) {
    outcome.result.verdict = Verdict::unsupported;
    outcome.result.reason = lack.what();
  } catch (const std::exception& error) {
    outcome.result.reason = error.what();
  }
  return outcome;
}

void TrialPool::run(const std::vector<Trial>& trials, const Listener& listener) {
  std::vector<Visit> visits(trials.size());
  in_parallel(trials.size(), jobs_, [&](size_t index) {
    const bool alone = flag(trials[index].scenario->source, "isolated");
    TrialOutcome outcome = run_one(trials[index], alone ? Company::alone : Company::shared, visits[index]);
    if (!visits[index].cut_short) {
      const std::lock_guard lock(mutex_);
      listener(index, std::move(outcome));
    }
  });
  run_again(trials, visits, listener);
  driver_.reset();
}

void TrialPool::run_again(const std::vector<Trial>& trials, std::vector<Visit>& visits, const Listener& listener) {
  std::map<std::shared_ptr<Driver>, Visit*> last_visits;
  for (Visit& visit : visits) {
    if (visit.driver && visit.driver->breakdown()) {
      Visit*& last = last_visits.emplace(visit.driver, &visit).first->second;
      last = visit.ended > last->ended ? &visit : last;
    }
  }
  for (const auto& [driver, last] : last_visits) {
    // If none was in flight, the last one answers for the breakdown.
    last->cut_short = true;
    std::vector<size_t> suspects;
    for (size_t index = 0; index < visits.size(); ++index) {
      if (visits[index].driver == driver &&
          (visits[index].cut_short || visits[index].ended + just_finished > last->ended)) {
        suspects.push_back(index);
      }
    }
    std::vector<TrialOutcome> outcomes(suspects.size());
    in_parallel(suspects.size(), std::min(jobs_, most_suspects_at_once), [&](size_t place) {
      Visit unshared;
      outcomes[place] = run_one(trials[suspects[place]], Company::suspect, unshared);
    });
    const bool recurred =
        std::ranges::any_of(outcomes, [](const TrialOutcome& outcome) { return outcome.breakdown.has_value(); });
    for (size_t place = 0; place < suspects.size(); ++place) {
      const Visit& first = visits[suspects[place]];
      ScenarioResult& result = outcomes[place].result;
      if (result.id.empty() || (!first.cut_short && !outcomes[place].breakdown)) {
        continue;
      }
      if (!recurred) {
        note_breakdown("the driver broke down (" + driver->breakdown().value_or(Breakdown()).cause +
                           "), but not when its scenarios ran again alone",
                       *driver, result);
      }
      keep_failures(first.failures, result);
      listener(suspects[place], std::move(outcomes[place]));
    }
  }
}

}  // namespace rmqconform
