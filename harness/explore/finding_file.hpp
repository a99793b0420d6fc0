#pragma once

#include "harness/explore/search.hpp"
#include "harness/explore/shrinker.hpp"

namespace rmqconform::explore {

// Gives a shrunk scenario a name, a title and a harm. `failed_run` is one of its runs.
Finding finding_of(const Shrunk& shrunk, const std::string& check, ScenarioResult failed_run, const Features& features);

}  // namespace rmqconform::explore
