#pragma once

#include "fakes/cluster/cluster.hpp"
#include "harness/scenario/step.hpp"

// Turns steps into the arguments of driver calls.
namespace rmqconform {

// With each {n} in its texts filled in.
Json with_round(const Json& value, int64_t round);

JsonObject start_arguments(const Step& step, const StartClient& start, const Cluster& cluster, double time_scale);
JsonObject send_arguments(const Step& step, const SendMessages& send, int64_t round, const Cluster& cluster);
JsonObject receive_arguments(ClientKind kind, JsonObject given);

}  // namespace rmqconform
