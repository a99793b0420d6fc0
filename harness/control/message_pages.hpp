#pragma once

#include "fakes/cluster/cluster.hpp"
#include "harness/control/http.hpp"
#include "harness/control/live_account.hpp"

namespace rmqconform::control {

// One page of what the `messages` command lists with these arguments. Throws ValueError.
Response message_page(Cluster& cluster, const Json& arguments);

// The messages with an `id` or a `key`, each with its whole body, its stored copies and its history. Throws ValueError.
Response messages_with_history(Cluster& cluster, LiveAccount& account, const Json& arguments);

}  // namespace rmqconform::control
