#pragma once

#include "fakes/cluster/cluster.hpp"
#include "harness/scenario/step.hpp"

// What a step's call looks like in the driver protocol, with the defaults filled in.
namespace rmqconform {

JsonObject start_arguments(const Step& step, const Cluster& cluster, double time_scale);
// For a call that names no earlier message or receipt. `round` counts a step's repeats from 1, and replaces "{n}".
JsonObject call_arguments(const Step& step, int64_t round, const Cluster& cluster);
Json with_round(const Json& value, int64_t round);

}  // namespace rmqconform
