#pragma once

#include <string>
#include <vector>

#include "fakes/cluster/cluster.hpp"
#include "harness/control/http.hpp"

namespace rmqconform::control {

Response route(Cluster& cluster, const Request& request);

// Each as "METHOD /path/{name}", which is how openapi.json lists them.
std::vector<std::string> route_names();

// `nameserver`, `brokers` and `proxy`.
JsonObject addresses_of(const Cluster& cluster);

}  // namespace rmqconform::control
