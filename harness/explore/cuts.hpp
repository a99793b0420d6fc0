#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/scenario/scenario.hpp"

// The ways to make a scenario smaller. `check` is the one that must go on failing.
namespace rmqconform::explore {

struct Cut {
  std::string pointer;
  Json value;
};

// Default names are counted, so those in use are written down before anything moves. Mutants and variants go.
Scenario with_names_pinned(const Scenario& scenario, const std::string& check);

// Of other checks, rules and steps, in the scenario's order.
std::vector<Cut> removals_from(const Scenario& scenario, const std::string& check);
// Of counts, options, statuses and the cluster.
std::vector<Cut> simplifications_of(const Scenario& scenario, const std::string& check);

// Steps that need a removed one go too. Nothing if what is left is no scenario, or has lost `check`.
std::optional<Scenario> with_cuts(const Scenario& scenario, const std::vector<Cut>& cuts, const std::string& check);

}  // namespace rmqconform::explore
