#include "harness/runner/results.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"

namespace rmqconform {
namespace {

int64_t likely_duration_ms(const Scenario& scenario) {
  const auto lets_a_request_time_out = [](const Json& rule) {
    return has(member(rule, "do"), "hold") || has(member(rule, "do"), "drop");
  };
  const auto makes_a_client_pause = [](const Json& rule) { return has(member(rule, "do"), "status"); };
  int64_t duration_ms = (scenario.is_slow ? 60'000 : 0) + (scenario.is_isolated ? 3000 : 0) +
                        (std::ranges::any_of(scenario.faults, lets_a_request_time_out) ? 6000 : 0) +
                        (std::ranges::any_of(scenario.faults, makes_a_client_pause) ? 1200 : 0);
  for (const Step& step : scenario.steps) {
    const auto* quiet = step.get<StayQuiet>();
    const bool measures =
        step.get<Loop>() != nullptr || step.get<MeasureIdle>() != nullptr || step.get<SendMany>() != nullptr;
    duration_ms += quiet != nullptr ? quiet->duration_ms : 0;
    duration_ms += step.may_fail ? 1500 : 0;  // Often at a timeout.
    // A client asks for its assignment every 5 s.
    duration_ms += is(member(step.source, "wait"), "wire", "assignment") ? 5000 : 0;
    // A client pauses for up to a second each time that its cache is full.
    duration_ms += has(member(step.source, "options"), "cache_messages") ? 5000 : 0;
    duration_ms += measures ? 3000 : step.get<WaitFor>() != nullptr || step.call == ApiCall::start ? 500 : 0;
  }
  return duration_ms;
}

}  // namespace

std::vector<Trial> longest_first(const std::vector<Scenario>& scenarios,
                                 const std::function<bool(const Scenario&)>& expected_to_time_out) {
  std::multimap<int64_t, Trial, std::greater<>> by_duration;
  for (const Scenario& scenario : scenarios) {
    by_duration.emplace(likely_duration_ms(scenario) + (expected_to_time_out(scenario) ? 15'000 : 0), Trial{&scenario});
  }
  std::vector<Trial> trials;
  trials.reserve(by_duration.size());
  for (const auto& entry : by_duration) {
    trials.push_back(entry.second);
  }
  return trials;
}

ResultTable::Added ResultTable::add(int round, const ScenarioResult& result) {
  auto& rounds = rounds_[result.id];
  const bool is_news =
      std::ranges::none_of(rounds, [&](const auto& earlier) { return earlier.second.verdict == result.verdict; });
  return {rounds.insert_or_assign(round, result).second, is_news};
}

std::vector<ScenarioResult> ResultTable::worst() const {
  std::vector<ScenarioResult> results;
  for (const Scenario& scenario : scenarios_) {
    if (const auto rounds = rounds_.find(scenario.id); rounds != rounds_.end()) {
      results.push_back(std::ranges::max_element(rounds->second, {}, [](const auto& round) {
                          return severity(round.second.verdict);
                        })->second);
      for (const auto& round : rounds->second.size() > 1 ? rounds->second : std::map<int, ScenarioResult>()) {
        ++results.back().repeats[round.second.verdict];
      }
    } else {
      results.push_back(scenario.blank_result());
      results.back().reason = "interrupted";
    }
  }
  return results;
}

std::vector<std::string> ResultTable::unsteady() const {
  std::vector<std::string> lines;
  for (const auto& [id, rounds] : rounds_) {
    std::map<Verdict, int> counts;
    for (const auto& round : rounds) {
      ++counts[round.second.verdict];
    }
    std::vector<std::string> parts;
    parts.reserve(counts.size());
    for (const auto& [verdict, count] : counts) {
      parts.push_back(fmt::format("{} {}", count, name_of(verdict)));
    }
    if (parts.size() > 1) {
      lines.push_back(fmt::format("the verdict of {} changed between repeats: {}", id, join(parts, ", ")));
    }
  }
  return lines;
}

}  // namespace rmqconform
