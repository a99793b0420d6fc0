// Steps that many process tests share.
#pragma once

#include "harness/explore/role_drafts.hpp"

namespace rmqconform::explore {

void start_in_role(Draft& draft, const Role& role, JsonObject more);
void start_plainly(Draft& draft, const Role& role);
void start_at_once(RoleDrafts& all);
// A driver keeps each message that it has shown to the harness, but none of a bulk consumer.
void start_without_records(Draft& draft, const Role& role);
// Starts the consumer, and a producer for it.
void start_in_bulk(Draft& draft, const Role& role);
void send_in_bulk(Draft& draft, JsonObject many);
void close_every_client(Draft& draft, const Role& /*role*/);
// So that each client has started all its threads and connections.
void use_briefly(RoleDrafts& all);
// For use_through_refusals().
void add_failing_listener(Draft& draft, const Role& role);
// Listeners fail, and for half a second the server refuses the requests about messages.
void use_through_refusals(RoleDrafts& all);
void add_fault_on_topic(Draft& draft, const char* operation, const JsonObject& actions);

}  // namespace rmqconform::explore
