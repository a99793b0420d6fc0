#pragma once

#include <string_view>

#include "fakes/cluster/cluster_clock.hpp"
#include "fakes/cluster/servers.hpp"

namespace rmqconform {

struct ClusterParts {
  Servers& servers;
  faults::Tap& tap;
  ClusterClock& clock;
};

// On the loop, with arguments that check_command() has passed. What concerns neither nodes, rules nor the clock goes
// to the back end.
Json run_command(const ClusterParts& parts, std::string_view name, const Json& arguments);

}  // namespace rmqconform
