#include "harness/explore/shrinker.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "harness/explore/cuts.hpp"

namespace rmqconform::explore {
namespace {

using Cuts = std::vector<Cut>;

constexpr size_t most_single_cuts = 24;
constexpr size_t chunk_count = 12;
constexpr int runs_to_measure_a_race = 12;

// How many runs it takes for at least one to fail, with this certainty.
int tries_for(double rate, double certainty, int most) {
  return rate >= 1 ? 1 : std::clamp(static_cast<int>(std::ceil(std::log(1 - certainty) / std::log(1 - rate))), 1, most);
}

class Shrinker {
 public:
  Shrinker(const Scenario& scenario, const ShrinkOptions& options, const Oracle& count_failures)
      : options_(options), count_failures_(count_failures), accepted_{with_names_pinned(scenario, options.check)} {}

  Shrunk run() {
    bool is_smallest = shrink_until_stuck();
    Shrunk result = confirm();
    const bool is_race = result.failures < result.runs && options_.has_time();
    if (is_race) {
      measure_race(result);
    }
    if (is_race && result.failures > 0) {
      // One run of a race says little, so the cuts that seemed to cure it get more.
      accepted_ = {result.scenario};
      tries_ = tries_for(static_cast<double>(result.failures) / (result.runs + 2), 0.95, 8);
      tried_.clear();
      is_smallest = shrink_until_stuck();
      if (accepted_.size() > 1) {
        Shrunk smaller{accepted_.back()};
        measure_race(smaller);
        result = smaller.failures > 0 ? smaller : result;
      }
    }
    result.is_smallest = is_smallest && result.scenario.source == accepted_.back().source;
    return result;
  }

 private:
  bool shrink_until_stuck() {
    while (options_.has_time()) {
      const Cuts removals = removals_from(accepted_.back(), options_.check);
      if (removals.size() > most_single_cuts && try_together(chunks_of(removals))) {
        continue;
      }
      // From the end, since a step depends on earlier ones.
      std::vector<Cuts> singles;
      std::for_each(removals.rbegin(), removals.rend(), [&](const Cut& cut) { singles.push_back({cut}); });
      for (const Cut& cut :
           removals.size() > most_single_cuts ? Cuts() : simplifications_of(accepted_.back(), options_.check)) {
        singles.push_back({cut});
      }
      confirming_ = accepted_.size() > 1 && tries_ == 1 ? start_confirming() : std::future<int>();
      if (!try_together(singles)) {
        return options_.has_time();
      }
      confirming_ = {};
    }
    return false;
  }

  std::future<int> start_confirming() const {
    return std::async(options_.confirming, [this, scenario = accepted_.back()] {
      return count_failures_({scenario}, options_.confirmations).at(0);
    });
  }

  static std::vector<Cuts> chunks_of(const Cuts& cuts) {
    std::vector<Cuts> chunks(chunk_count);
    for (size_t index = 0; index < cuts.size(); ++index) {
      chunks[index * chunk_count / cuts.size()].push_back(cuts[index]);
    }
    return chunks;
  }

  // Those that leave a scenario which still fails, each with that scenario.
  std::vector<std::pair<Cuts, Scenario>> survivors(const std::vector<Cuts>& choices) {
    std::vector<Scenario> candidates;
    std::vector<const Cuts*> their_cuts;
    std::vector<std::set<std::string>::iterator> sources;
    for (const Cuts& cuts : choices) {
      auto candidate = with_cuts(accepted_.back(), cuts, options_.check);
      if (!candidate) {
        continue;
      }
      if (const auto [source, is_new] = tried_.insert(compact(candidate->source)); is_new) {
        sources.push_back(source);
        candidates.push_back(options_.adjust(std::move(*candidate)));
        their_cuts.push_back(&cuts);
      }
    }
    const std::vector<int> failures = candidates.empty() ? std::vector<int>() : count_failures_(candidates, tries_);
    std::vector<std::pair<Cuts, Scenario>> failing;
    const bool any_failed = std::ranges::any_of(failures, [](int count) { return count > 0; });
    for (size_t index = 0; index < candidates.size(); ++index) {
      if (failures[index] > 0) {
        failing.emplace_back(*their_cuts[index], std::move(candidates[index]));
      } else if (any_failed) {
        // The round may have ended before this one could fail.
        tried_.erase(sources[index]);
      }
    }
    return failing;
  }

  // Tries each choice alone, and then as many of the good ones together as will go. Returns whether any would.
  bool try_together(const std::vector<Cuts>& choices) {
    std::vector<std::pair<Cuts, Scenario>> failing = survivors(choices);
    std::vector<Cuts> joined;
    Cuts together;
    for (const auto& [cuts, scenario] : failing) {
      Cuts more = together;
      more.insert(more.end(), cuts.begin(), cuts.end());
      if (with_cuts(accepted_.back(), more, options_.check)) {
        joined.push_back(together = std::move(more));
      }
    }
    // One bad pair breaks every longer prefix, so the other end gets a chance too.
    Cuts from_end;
    for (size_t index = failing.size(); index-- > 1;) {
      from_end.insert(from_end.end(), failing[index].first.begin(), failing[index].first.end());
      joined.insert(joined.end(), index % 2 == 1 ? 1 : 0, from_end);
    }
    if (options_.has_time()) {
      std::ranges::move(survivors(joined), std::back_inserter(failing));
    }
    if (!failing.empty()) {
      accepted_.push_back(std::ranges::min_element(failing, {}, [](const auto& one) {
                            return compact(one.second.source).size();
                          })->second);
    }
    return !failing.empty();
  }

  // The smallest accepted scenario that always fails; or else the one that fails most often.
  Shrunk confirm() {
    Shrunk smallest{accepted_.back(), confirming_.valid() ? confirming_.get() : start_confirming().get(),
                    options_.confirmations};
    if (smallest.failures == smallest.runs || accepted_.size() == 1 || !options_.has_time()) {
      return smallest;
    }
    const std::vector<Scenario> larger(accepted_.rbegin() + 1, accepted_.rend());
    const std::vector<int> failures = count_failures_(larger, options_.confirmations);
    const auto best = std::ranges::max_element(failures);
    return *best > smallest.failures && (*best == smallest.runs || smallest.failures == 0)
               ? Shrunk{larger[static_cast<size_t>(best - failures.begin())], *best, smallest.runs}
               : smallest;
  }

  void measure_race(Shrunk& shrunk) const {
    const int failures = count_failures_({shrunk.scenario}, runs_to_measure_a_race).at(0);
    if (options_.has_time()) {
      shrunk.failures += failures;
      shrunk.runs += runs_to_measure_a_race;
    }
  }

  const ShrinkOptions& options_;
  const Oracle& count_failures_;
  std::vector<Scenario> accepted_;  // Each is smaller than the one before, and has failed.
  std::set<std::string> tried_;
  int tries_ = 1;
  std::future<int> confirming_;  // Of the last accepted scenario.
};

}  // namespace

Shrunk shrink(const Scenario& scenario, const ShrinkOptions& options, const Oracle& count_failures) {
  return Shrinker(scenario, options, count_failures).run();
}

JsonObject source_that_fails_again(const Shrunk& shrunk) {
  constexpr int most_variants = 40;
  JsonObject source = shrunk.scenario.source.as_object();
  if (shrunk.failures == 0 || shrunk.failures >= shrunk.runs) {
    return source;
  }
  // A few runs can flatter the rate, so it counts as if two more had passed.
  const int tries = tries_for(static_cast<double>(shrunk.failures) / (shrunk.runs + 2), 0.995, most_variants);
  const std::string about = text(source, "about");
  source["about"] = fmt::format("{}{}This is a race: it failed in {} of {} runs. The variants run it {} times.", about,
                                about.empty() ? "" : " ", shrunk.failures, shrunk.runs, tries);
  JsonObject& variants = source["variants"].emplace_object();
  for (int number = 1; number <= tries; ++number) {
    variants[fmt::format("try-{}", number)] = JsonObject();
  }
  return source;
}

}  // namespace rmqconform::explore
