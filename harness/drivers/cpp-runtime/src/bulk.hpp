#pragma once

#include "harness.hpp"

namespace driver {

// The call send_many.
Json send_many(const Harness& harness, Client& client, const Json& call);

// The loop of the call drain on a simple consumer. Returns how many receives and acks failed.
int receive_and_ack(const Harness& harness, Client& client, const Json& call,
                    const std::function<void(const std::vector<Received>&)>& process);

}  // namespace driver
