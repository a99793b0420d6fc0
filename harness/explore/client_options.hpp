#pragma once

#include "harness/explore/draft.hpp"

namespace rmqconform::explore {

// These options make a client run other code, but change nothing that it promises. Call both functions after the draft
// has its kind of consumer.

// Turns on a few of the options that fit the draft's clients.
void choose_client_options(Draft& draft);
// Turns on each option with which a client has more threads, timers or buffers. On gRPC, the cluster then asks every
// client for its metrics.
void use_stateful_options(Draft& draft);
bool has_stateful_options(const Draft& draft, ClientKind kind);

}  // namespace rmqconform::explore
