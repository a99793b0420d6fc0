#include "harness/explore/search.hpp"

#include <fmt/format.h>
#include <malloc.h>

#include <algorithm>
#include <condition_variable>
#include <semaphore>
#include <thread>

#include "harness/checks/invariants.hpp"
#include "harness/explore/failure_queue.hpp"
#include "harness/explore/finding_file.hpp"
#include "harness/explore/generator.hpp"
#include "harness/explore/pacing.hpp"
#include "harness/explore/pool_oracle.hpp"
#include "harness/explore/recovery_limits.hpp"
#include "harness/explore/symptom.hpp"
#include "harness/process/interrupt.hpp"

namespace rmqconform::explore {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;

constexpr milliseconds usual_duration{12'000};
constexpr milliseconds shortest_process_test{5000};
constexpr size_t shrinks_at_once = 6;

class Search {
 public:
  Search(TrialPool& pool, const SearchOptions& options, const SearchListener& listener)
      : pool_(pool),
        options_(options),
        listener_(listener),
        capabilities_(pool.hello().capabilities),
        pacing_({options.jobs, options.deadline, [&pool] { return pool.lag(); }, [this] { return may_start(); }}) {
    // The last part of the time is for shrinking.
    const Clock::duration whole = options.deadline - Clock::now();
    last_start_ = options.deadline - std::min<Clock::duration>(whole / 5, std::chrono::seconds(90));
  }

  SearchCounts run() {
    using enum Generator::Stream;
    std::list<Source> sources;
    std::vector<std::jthread> threads;
    for (const auto stream : {heavy_process_tests, light_process_tests, histories}) {
      Source& source = sources.emplace_back(Generator(stream, options_.seed, capabilities_, options_.known));
      for (size_t count = 0; count < pacing_.most_at_once(stream); ++count) {
        ++generating_;
        threads.emplace_back([this, &source, stream] { generate(source, stream); });
      }
    }
    std::generate_n(std::back_inserter(threads), shrinks_at_once,
                    [&] { return std::jthread([this] { shrink_failures(); }); });
    for (std::unique_lock lock(mutex_); Clock::now() < options_.deadline && !interrupted() && !is_finished();) {
      counts_.shrinking = queue_.running();
      listener_.on_progress(counts_);
      changed_.wait_for(lock, interrupt_poll);
    }
    stop_.request_stop();
    changed_.notify_all();
    threads.clear();
    std::list<Failure> left = queue_.take_all();
    left.sort([](const Failure& one, const Failure& other) {
      return one.scenario.steps.size() < other.scenario.steps.size();
    });
    std::ranges::for_each(left, [&](const Failure& failure) { give_up(failure); });
    counts_.shrinking = 0;
    return counts_;
  }

 private:
  struct FailedRun {
    ScenarioResult result;
    FailurePattern pattern;
  };

  struct Source {
    explicit Source(Generator its_generator) : generator(std::move(its_generator)) {}
    Generator generator;
    size_t count = 0;
    // Held until a trial starts, so that the shrinkers' trials do not queue behind many others.
    std::binary_semaphore next_turn{1};
  };

  bool is_finished() const { return generating_ == 0 && queue_.empty() && queue_.running() == 0; }
  bool may_start() const { return Clock::now() < last_start_ && !stop_.stop_requested() && !interrupted(); }

  // If nothing needs the last part of the time, it goes to the kinds of process test that have not run yet.
  bool may_start_late(const Source& source) {
    const std::lock_guard lock(mutex_);
    return source.generator.is_in_first_pass() && queue_.empty() && queue_.running() == 0 && !pacing_.is_confirming() &&
           Clock::now() + shortest_process_test < options_.deadline && !stop_.stop_requested() && !interrupted();
  }

  // Nothing when the stream or the time has ended.
  std::optional<Scenario> next_of(Source& source) {
    while (may_start() || may_start_late(source)) {
      std::optional<Scenario> scenario = source.generator.next();
      const bool is_ours =
          source.count++ % static_cast<size_t>(options_.shard.count) + 1 == static_cast<size_t>(options_.shard.index);
      const std::lock_guard lock(mutex_);
      if (!scenario ||
          (is_ours && (scenario->is_isolated || !queue_.would_stall(Features(*scenario, capabilities_))))) {
        return scenario;
      }
    }
    return std::nullopt;
  }

  TrialOutcome run_once(const Scenario& scenario, std::stop_token stop, std::function<void()> on_start = {}) {
    TrialOutcome result;
    pool_.run({{.scenario = &scenario, .stop = std::move(stop), .on_start = std::move(on_start)}},
              [&](size_t, TrialOutcome outcome) { result = std::move(outcome); });
    options_.known.apply_races(result.result);
    return result;
  }

  // A stall takes up to a minute to show. Near the end there is time to see it twice only if both runs overlap.
  ScenarioResult run_again_if_slow(const Scenario& scenario, const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait_for(lock, stop, usual_duration, [] { return false; });
    const bool is_near_end = options_.deadline - Clock::now() < short_search;
    return is_near_end && !stop.stop_requested() ? run_once(scenario, stop).result : ScenarioResult();
  }

  void generate(Source& source, Generator::Stream stream) {
    while (true) {
      source.next_turn.acquire();
      const std::optional<Scenario> scenario = next_of(source);
      std::once_flag turn_passed;
      const auto pass_turn = [&] {
        std::call_once(turn_passed, [&] {
          pacing_.note_start(stream);
          source.next_turn.release();
        });
      };
      if (!scenario) {
        source.next_turn.release();
        break;
      }
      pacing_.wait_to_start(stream, source.generator);
      ScenarioResult second_result;
      std::jthread second_run;
      const bool is_history = stream == Generator::Stream::histories;
      TrialOutcome outcome = run_once(*scenario, stop_.get_token(), [&] {
        pass_turn();
        if (is_history && !second_run.joinable()) {
          second_run =
              std::jthread([&](const std::stop_token& stop) { second_result = run_again_if_slow(*scenario, stop); });
        }
      });
      pass_turn();
      pacing_.note_end(stream);
      const std::stop_callback on_stop(stop_.get_token(), [&] { second_run.request_stop(); });
      if (second_run.joinable()) {
        if (outcome.result.verdict != Verdict::fail || outcome.result.duration_ms < usual_duration.count()) {
          second_run.request_stop();
        }
        second_run.join();
      }
      if (outcome.result.verdict != Verdict::fail) {
        take_result(*scenario, std::move(outcome.result));
      } else if (is_history) {
        take_failure(failure_of(*scenario, std::move(outcome)), second_result);
      } else {
        confirm_process_test(failure_of(*scenario, std::move(outcome)));
      }
      // A process test may have used hundreds of megabytes, which malloc would keep.
      if (!is_history) {
        malloc_trim(0);
      }
    }
    const std::lock_guard lock(mutex_);
    --generating_;
    changed_.notify_all();
  }

  FailurePattern pattern_of(const Scenario& scenario, const std::string& check, const TrialOutcome& outcome) const {
    FailurePattern pattern(scenario, check, capabilities_);
    pattern.features.add_refusals(outcome.records);
    return pattern;
  }

  Failure failure_of(const Scenario& scenario, TrialOutcome outcome) const {
    const std::string check = worst_check(outcome.result);
    FailurePattern pattern = pattern_of(scenario, check, outcome);
    return {scenario, std::move(outcome.result), check, std::move(pattern), is_measured_twice(check)};
  }

  // Any result but a failure.
  void take_result(const Scenario& scenario, ScenarioResult result) {
    const std::lock_guard lock(mutex_);
    if (result.id.empty() || result.verdict == Verdict::unsupported ||
        (result.verdict == Verdict::error && stop_.stop_requested())) {
      return;
    }
    if (result.verdict == Verdict::error) {
      ++counts_.not_judged;
      listener_.on_doubt(scenario, result);
      return;
    }
    ++counts_.judged;
    counts_.known += result.verdict == Verdict::known_failure ? 1 : 0;
    listener_.on_result(scenario, std::move(result));
  }

  // Shrinking a process test starts many processes, and may not end in time. One more run confirms it first.
  void confirm_process_test(Failure failure) {
    if (const KnownCauses::Cause* cause = options_.known.cause_of(failure.pattern)) {
      const std::lock_guard lock(mutex_);
      ++counts_.judged;
      settle(failure, cause);
      return;
    }
    ScenarioResult second_result;
    if (!failure.showed_twice) {
      pacing_.confirm([&] { second_result = run_once(failure.scenario, stop_.get_token()).result; });
    }
    take_failure(std::move(failure), second_result);
  }

  void take_failure(Failure failure, const ScenarioResult& second_result) {
    const std::lock_guard lock(mutex_);
    ++counts_.judged;
    failure.showed_twice = failure.showed_twice || Symptom(failure.result, failure.check).shows_in(second_result);
    // Many bulk runs at once would starve each other, and the rest of the search.
    if (failure.scenario.is_bulk && failure.check != crash_check) {
      give_up(failure);
      return;
    }
    queue_.add(std::move(failure));
    settle_explained();
    changed_.notify_all();
  }

  void settle_explained() {
    for (const Failure& failure : queue_.take_explained()) {
      settle(failure, queue_.explanation_of(failure.pattern)->cause);
    }
  }

  // `cause` is null for a failure that repeats a finding.
  void settle(const Failure& failure, const KnownCauses::Cause* cause) {
    ++(cause != nullptr ? counts_.known : counts_.repeated);
    if (cause == nullptr) {
      return;
    }
    ScenarioResult result = failure.result;
    result.verdict = Verdict::known_failure;
    for (CheckResult& check : result.checks) {
      if (check.verdict == Verdict::fail) {
        std::tie(check.verdict, check.known_cause, check.known_link) =
            std::tie(result.verdict, cause->text, cause->link);
      }
    }
    listener_.on_result(failure.scenario, std::move(result));
  }

  // A failure that is not shrunk and has all the triggers of a listed cause is taken for that.
  void give_up(const Failure& failure) {
    const bool is_certain = failure.showed_twice || (stop_.stop_requested() && is_proved_by_one_run(failure.check));
    if (const KnownCauses::Cause* cause = options_.known.cause_of(failure.pattern)) {
      settle(failure, cause);
    } else if (is_certain && unshrunk_symptoms_.insert(failure.pattern.symptom).second) {
      ++counts_.findings;
      listener_.on_finding(finding_of({failure.scenario}, failure.check, failure.result, failure.pattern.features));
    } else {
      ++counts_.unconfirmed;
      listener_.on_doubt(failure.scenario, failure.result);
    }
  }

  void shrink_failures() {
    std::unique_lock lock(mutex_);
    while (!stop_.stop_requested()) {
      if (const std::optional<Failure> failure = queue_.take()) {
        lock.unlock();
        std::map<std::string, FailedRun> failed_runs;
        const Shrunk shrunk = shrink_one(*failure, failed_runs);
        lock.lock();
        conclude(*failure, shrunk, failed_runs);
        queue_.finish(*failure);
        settle_explained();
        changed_.notify_all();
      } else {
        changed_.wait_for(lock, interrupt_poll);
      }
    }
  }

  // `failed_runs` gets a failed run of each scenario that had one, by its source.
  Shrunk shrink_one(const Failure& failure, std::map<std::string, FailedRun>& failed_runs) {
    constexpr int confirmations = 3;
    const Symptom symptom(failure.result, failure.check);
    Scenario scenario = failure.scenario;
    if (failure.check == crash_check) {
      scenario.source.as_object()["isolated"] = true;
    }
    const milliseconds patience = patience_after(failure.result) + milliseconds(3000);
    milliseconds quickest_failure(failure.result.duration_ms);
    const auto has_time = [&] {
      return !stop_.stop_requested() && Clock::now() + quickest_failure < options_.deadline;
    };
    const auto adjust = [&](const Scenario& smaller) { return with_recovery_limits(smaller, capabilities_); };
    const Oracle oracle = [&](const std::vector<Scenario>& candidates, int tries) {
      return count_results(pool_, candidates, tries, {.patience = patience, .stop = stop_.get_token()},
                           [&](const Scenario& candidate, const TrialOutcome& outcome) {
                             const ScenarioResult& result = outcome.result;
                             const bool shows = symptom.shows_in(result);
                             if (shows) {
                               failed_runs.emplace(compact(candidate.source),
                                                   FailedRun{result, pattern_of(candidate, failure.check, outcome)});
                               quickest_failure = std::min(quickest_failure, milliseconds(result.duration_ms));
                             }
                             return shows;
                           });
    };
    return shrink(Scenario(scenario.id, scenario.source),
                  {.check = failure.check, .confirmations = confirmations, .has_time = has_time, .adjust = adjust},
                  oracle);
  }

  void conclude(const Failure& failure, Shrunk shrunk, const std::map<std::string, FailedRun>& failed_runs) {
    // If time ran out before the confirming runs ended, the failure still showed twice: once as generated, once
    // smaller.
    const auto failed_run = failed_runs.find(compact(shrunk.scenario.source));
    if (stop_.stop_requested()) {
      shrunk.runs = shrunk.failures;
    }
    if (failed_run == failed_runs.end() || (shrunk.failures == 0 && shrunk.runs > 0)) {
      give_up(failure);
      return;
    }
    const FailurePattern pattern(shrunk.scenario, failure.check, capabilities_);
    const FailureQueue::Explanation* earlier = queue_.explanation_of(failed_run->second.pattern);
    const KnownCauses::Cause* cause =
        earlier != nullptr ? earlier->cause : options_.known.cause_of(failed_run->second.pattern);
    if (earlier != nullptr || cause != nullptr) {
      settle(failure, cause);
    } else {
      ++counts_.findings;
      listener_.on_finding(finding_of(shrunk, failure.check, failed_run->second.result, pattern.features));
    }
    if (earlier == nullptr) {
      queue_.add_explanation({pattern.generalized(), cause});
    }
  }

  TrialPool& pool_;
  const SearchOptions& options_;
  const SearchListener& listener_;
  std::vector<std::string> capabilities_;
  Pacing pacing_;
  Clock::time_point last_start_;
  std::stop_source stop_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::atomic<size_t> generating_ = 0;
  FailureQueue queue_;
  std::set<std::string> unshrunk_symptoms_;  // Large scenarios cannot be told apart, so each gets one finding.
  SearchCounts counts_;
};

}  // namespace

SearchCounts search(TrialPool& pool, const SearchOptions& options, const SearchListener& listener) {
  return Search(pool, options, listener).run();
}

}  // namespace rmqconform::explore
