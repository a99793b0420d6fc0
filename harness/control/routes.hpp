#pragma once

#include <string>
#include <vector>

#include "fakes/cluster/cluster.hpp"
#include "harness/control/http.hpp"
#include "harness/control/live_account.hpp"

namespace rmqconform::control {

Response route(Cluster& cluster, LiveAccount& account, const Request& request);

// Each as "METHOD /path/{name}", which is how openapi.json lists them.
std::vector<std::string> route_names();

// `nameserver`, `brokers`, `proxy` and `proxy_remoting`.
JsonObject addresses_of(const Cluster& cluster);

}  // namespace rmqconform::control
