#pragma once

#include <vector>

#include "fakes/broker/request.hpp"
#include "fakes/wire/request_table.hpp"

namespace rmqconform::broker {

struct Handler {
  int32_t code;
  Answer (*handle)(Request&);
};
using Handlers = std::vector<Handler>;

// Each is at the end of the file of that name, whose opening comment says how it differs from the real broker.
Handlers admin_acl_handlers();
Handlers admin_broker_handlers();
Handlers admin_clients_handlers();
Handlers admin_groups_handlers();
Handlers admin_lite_handlers();
Handlers admin_progress_handlers();
Handlers admin_topics_handlers();
Handlers admin_users_handlers();
Handlers assignment_handlers();
Handlers heartbeat_handlers();
Handlers lock_handlers();
Handlers offsets_handlers();
Handlers pop_handlers();
Handlers pull_handlers();
Handlers query_message_handlers();
Handlers send_handlers();
Handlers transaction_handlers();

// Asks one producer of the half message's group. Returns false if none is connected.
bool check_transaction(Node& node, const Message& half);
// Finds or creates the group, and routes its retry topic. Null if there can be no such group.
const model::GroupConfig* admit_consumer_group(model::Broker& broker, std::string_view group);
model::MessagePtr message_at(const Request& request, int64_t log_offset);  // Throws Refusal if there is none.
JsonObject subscription_as_json(std::string_view topic, const Subscription& subscription);
// Throws Refusal if the broker requires signatures, and the request has no good one or its account lacks a permission.
void check_access(const Request& request);
// Throws Refusal at a filter by SQL92 if the broker has that switched off.
void require_filter_type(model::Broker& broker, std::string_view type);

}  // namespace rmqconform::broker
