#pragma once

#include "fakes/cluster/cluster.hpp"
#include "harness/control/http.hpp"

namespace rmqconform::control {

// One page of what the `messages` command lists with these arguments. Throws ValueError.
Response message_page(Cluster& cluster, const Json& arguments);

}  // namespace rmqconform::control
