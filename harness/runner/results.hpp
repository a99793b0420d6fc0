#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "harness/runner/trial.hpp"

namespace rmqconform {

// Trials in the order to start them in, so that the long ones wait side by side with all the rest.
std::vector<Trial> longest_first(const std::vector<Scenario>& scenarios,
                                 const std::function<bool(const Scenario&)>& expected_to_time_out);

// The results of every round of a run.
class ResultTable {
 public:
  explicit ResultTable(const std::vector<Scenario>& scenarios) : scenarios_(scenarios) {}

  struct Added {
    bool is_first_of_round;
    bool is_news;  // The scenario had no such verdict yet.
  };
  // A second result for a scenario in one round replaces the first.
  Added add(int round, const ScenarioResult& result);

  // Each scenario's worst result. One that never ran is an error.
  std::vector<ScenarioResult> worst() const;
  // A line for each scenario whose verdict changed between rounds.
  std::vector<std::string> unsteady() const;

 private:
  const std::vector<Scenario>& scenarios_;
  std::map<std::string, std::map<int, ScenarioResult>> rounds_;
};

}  // namespace rmqconform
