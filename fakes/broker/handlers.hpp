#pragma once

#include "fakes/broker/request.hpp"

// Each file's opening comment says how its requests differ from the real broker's.
namespace rmqconform::broker {

// send.cpp
Answer send_message(Request& request);
Answer send_reply(Request& request);
Answer send_back(Request& request);
Answer recall_message(Request& request);

// transaction.cpp
Answer end_transaction(Request& request);
// Asks one producer of the half message's group. Returns false if none is connected.
bool check_transaction(Node& node, const Message& half);

// pull.cpp
Answer pull_messages(Request& request);

// pop.cpp
Answer pop_messages(Request& request);
Answer ack_popped(Request& request);
Answer ack_popped_batch(Request& request);
Answer change_invisible_time(Request& request);

// assignment.cpp
Answer query_assignment(Request& request);
Answer set_consume_mode(Request& request);

// heartbeat.cpp
Answer heartbeat(Request& request);
Answer unregister_client(Request& request);
Answer check_filter(Request& request);
Answer list_members(Request& request);
// Finds or creates the group, and routes its retry topic. Null if there can be no such group.
const model::GroupConfig* admit_consumer_group(model::Broker& broker, std::string_view group);

// offsets.cpp
Answer query_offset(Request& request);
Answer commit_offset(Request& request);
Answer search_offset(Request& request);
Answer max_offset(Request& request);
Answer min_offset(Request& request);
Answer earliest_store_time(Request& request);
Answer reset_offsets(Request& request);

// lock.cpp
Answer lock_queues(Request& request);
Answer unlock_queues(Request& request);

// query_message.cpp
Answer query_by_key(Request& request);
Answer view_by_offset(Request& request);
model::MessagePtr message_at(const Request& request, int64_t log_offset);  // Throws Refusal if there is none.

// admin_topics.cpp
Answer update_topic(Request& request);
Answer update_topics(Request& request);
Answer delete_topic(Request& request);
Answer topic_config(Request& request);
Answer all_topic_configs(Request& request);
Answer system_topics(Request& request);

// admin_groups.cpp
Answer update_group(Request& request);
Answer update_groups(Request& request);
Answer delete_group(Request& request);
Answer group_config(Request& request);
Answer all_group_configs(Request& request);

// admin_progress.cpp
Answer topic_stats(Request& request);
Answer consume_stats(Request& request);
Answer topic_consumers(Request& request);
Answer group_topics(Request& request);

// admin_clients.cpp
Answer consumer_connections(Request& request);
Answer producer_connections(Request& request);
Answer all_producers(Request& request);
Answer group_subscription(Request& request);
Answer ask_running_info(Request& request);
Answer ask_to_consume(Request& request);
Answer ask_consumer_status(Request& request);

// admin_broker.cpp
Answer broker_config(Request& request);
Answer update_broker_config(Request& request);
Answer broker_status(Request& request);
Answer traffic_stats(Request& request);

// signature.cpp. Throws Refusal if the cluster has accounts and the request is not signed with one.
void check_signature(const Request& request);

}  // namespace rmqconform::broker
