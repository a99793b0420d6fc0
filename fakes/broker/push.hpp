#pragma once

#include <cstdint>

#include "base/json.hpp"
#include "fakes/broker/node.hpp"

namespace rmqconform::broker {

// One node's share of the `push` command. Returns how many requests it sent: none for an operation that remoting lacks.
int64_t push(Node& node, const Json& arguments);

}  // namespace rmqconform::broker
