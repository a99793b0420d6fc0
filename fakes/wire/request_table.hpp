#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

#include "base/server_version.hpp"

namespace rmqconform::wire {

struct RequestType {
  int32_t code;
  std::string_view name;       // RocketMQ's own.
  std::string_view operation;  // What scenarios call it.
  Versions versions;           // The servers that have it.
};

// The one table of remoting request codes, in rising order. To serve a new one, add its row, and then add its handler
// to the list at the end of a file in fakes/broker or fakes/nameserver.
inline constexpr auto request_table = std::to_array<RequestType>({
    {10, "SEND_MESSAGE", "send", Versions::all},
    {11, "PULL_MESSAGE", "receive", Versions::all},
    {12, "QUERY_MESSAGE", "query_message", Versions::all},
    {14, "QUERY_CONSUMER_OFFSET", "query_offset", Versions::all},
    {15, "UPDATE_CONSUMER_OFFSET", "commit", Versions::all},
    {17, "UPDATE_AND_CREATE_TOPIC", "create_topic", Versions::all},
    {18, "UPDATE_AND_CREATE_TOPIC_LIST", "create_topic", Versions::only_5_5},
    {21, "GET_ALL_TOPIC_CONFIG", "list_topic_configs", Versions::all},
    {25, "UPDATE_BROKER_CONFIG", "update_config", Versions::all},
    {26, "GET_BROKER_CONFIG", "get_config", Versions::all},
    {28, "GET_BROKER_RUNTIME_INFO", "broker_status", Versions::all},
    {29, "SEARCH_OFFSET_BY_TIMESTAMP", "search_offset", Versions::all},
    {30, "GET_MAX_OFFSET", "max_offset", Versions::all},
    {31, "GET_MIN_OFFSET", "min_offset", Versions::all},
    {32, "GET_EARLIEST_MSG_STORETIME", "earliest_store_time", Versions::all},
    {33, "VIEW_MESSAGE_BY_ID", "view_message", Versions::all},
    {34, "HEART_BEAT", "heartbeat", Versions::all},
    {35, "UNREGISTER_CLIENT", "unregister", Versions::all},
    {36, "CONSUMER_SEND_MSG_BACK", "send_back", Versions::all},
    {37, "END_TRANSACTION", "end_transaction", Versions::all},
    {38, "GET_CONSUMER_LIST_BY_GROUP", "members", Versions::all},
    {39, "CHECK_TRANSACTION_STATE", "check_transaction", Versions::all},
    {40, "NOTIFY_CONSUMER_IDS_CHANGED", "members_changed", Versions::all},
    {41, "LOCK_BATCH_MQ", "lock", Versions::all},
    {42, "UNLOCK_BATCH_MQ", "unlock", Versions::all},
    {43, "GET_ALL_CONSUMER_OFFSET", "list_offsets", Versions::all},
    {46, "CHECK_CLIENT_CONFIG", "check_filter", Versions::all},
    {50, "UPDATE_AND_CREATE_ACL_CONFIG", "update_acl", Versions::only_4_9},
    {51, "DELETE_ACL_CONFIG", "delete_acl", Versions::only_4_9},
    {52, "GET_BROKER_CLUSTER_ACL_INFO", "acl_version", Versions::only_4_9},
    {53, "UPDATE_GLOBAL_WHITE_ADDRS_CONFIG", "update_white_list", Versions::only_4_9},
    {54, "GET_BROKER_CLUSTER_ACL_CONFIG", "list_acls", Versions::only_4_9},
    {100, "PUT_KV_CONFIG", "put_setting", Versions::all},
    {101, "GET_KV_CONFIG", "get_setting", Versions::all},
    {102, "DELETE_KV_CONFIG", "delete_setting", Versions::all},
    {103, "REGISTER_BROKER", "register_broker", Versions::all},
    {104, "UNREGISTER_BROKER", "unregister_broker", Versions::all},
    {105, "GET_ROUTEINFO_BY_TOPIC", "route", Versions::all},
    {106, "GET_BROKER_CLUSTER_INFO", "cluster_info", Versions::all},
    {200, "UPDATE_AND_CREATE_SUBSCRIPTIONGROUP", "create_group", Versions::all},
    {201, "GET_ALL_SUBSCRIPTIONGROUP_CONFIG", "list_groups", Versions::all},
    {202, "GET_TOPIC_STATS_INFO", "topic_stats", Versions::all},
    {203, "GET_CONSUMER_CONNECTION_LIST", "consumer_connections", Versions::all},
    {204, "GET_PRODUCER_CONNECTION_LIST", "producer_connections", Versions::all},
    {205, "WIPE_WRITE_PERM_OF_BROKER", "wipe_write_permission", Versions::all},
    {206, "GET_ALL_TOPIC_LIST_FROM_NAMESERVER", "list_topics", Versions::all},
    {207, "DELETE_SUBSCRIPTIONGROUP", "delete_group", Versions::all},
    {208, "GET_CONSUME_STATS", "consume_stats", Versions::all},
    {215, "DELETE_TOPIC_IN_BROKER", "delete_topic", Versions::all},
    {216, "DELETE_TOPIC_IN_NAMESRV", "delete_topic", Versions::all},
    {217, "REGISTER_TOPIC_IN_NAMESRV", "register_topic", Versions::only_5_5},
    {219, "GET_KVLIST_BY_NAMESPACE", "list_settings", Versions::all},
    {220, "RESET_CONSUMER_CLIENT_OFFSET", "reset_offset", Versions::all},
    {221, "GET_CONSUMER_STATUS_FROM_CLIENT", "consumer_status", Versions::all},
    {222, "INVOKE_BROKER_TO_RESET_OFFSET", "request_offset_reset", Versions::all},
    {223, "INVOKE_BROKER_TO_GET_CONSUMER_STATUS", "request_consumer_status", Versions::all},
    {224, "GET_TOPICS_BY_CLUSTER", "list_topics", Versions::all},
    {225, "UPDATE_AND_CREATE_SUBSCRIPTIONGROUP_LIST", "create_group", Versions::only_5_5},
    {300, "QUERY_TOPIC_CONSUME_BY_WHO", "topic_consumers", Versions::all},
    {303, "QUERY_CONSUME_TIME_SPAN", "consume_time_span", Versions::all},
    {304, "GET_SYSTEM_TOPIC_LIST_FROM_NS", "list_system_topics", Versions::all},
    {305, "GET_SYSTEM_TOPIC_LIST_FROM_BROKER", "list_system_topics", Versions::all},
    {306, "CLEAN_EXPIRED_CONSUMEQUEUE", "clean_expired_queues", Versions::all},
    {307, "GET_CONSUMER_RUNNING_INFO", "running_info", Versions::all},
    {309, "CONSUME_MESSAGE_DIRECTLY", "verify_message", Versions::all},
    {310, "SEND_MESSAGE_V2", "send", Versions::all},
    {314, "CLONE_GROUP_OFFSET", "clone_offsets", Versions::all},
    {315, "VIEW_BROKER_STATS_DATA", "broker_stats", Versions::all},
    {316, "CLEAN_UNUSED_TOPIC", "clean_unused_topics", Versions::all},
    {317, "GET_BROKER_CONSUME_STATS", "consume_stats", Versions::all},
    {318, "UPDATE_NAMESRV_CONFIG", "update_config", Versions::all},
    {319, "GET_NAMESRV_CONFIG", "get_config", Versions::all},
    {320, "SEND_BATCH_MESSAGE", "send", Versions::all},
    {321, "QUERY_CONSUME_QUEUE", "query_queue", Versions::all},
    {324, "SEND_REPLY_MESSAGE", "send_reply", Versions::all},
    {325, "SEND_REPLY_MESSAGE_V2", "send_reply", Versions::all},
    {326, "PUSH_REPLY_MESSAGE_TO_CLIENT", "push_reply", Versions::all},
    {327, "ADD_WRITE_PERM_OF_BROKER", "add_write_permission", Versions::all},
    {328, "GET_ALL_PRODUCER_INFO", "list_producers", Versions::all},
    {343, "QUERY_TOPICS_BY_CONSUMER", "group_topics", Versions::only_5_5},
    {345, "QUERY_SUBSCRIPTION_BY_CONSUMER", "group_subscription", Versions::only_5_5},
    {351, "GET_TOPIC_CONFIG", "topic_config", Versions::only_5_5},
    {352, "GET_SUBSCRIPTIONGROUP_CONFIG", "group_config", Versions::only_5_5},
    {361, "LITE_PULL_MESSAGE", "receive", Versions::only_5_5},
    {370, "RECALL_MESSAGE", "recall", Versions::only_5_5},
    {400, "QUERY_ASSIGNMENT", "assignment", Versions::only_5_5},
    {401, "SET_MESSAGE_REQUEST_MODE", "set_request_mode", Versions::only_5_5},
    {901, "GET_BROKER_MEMBER_GROUP", "broker_members", Versions::only_5_5},
    {904, "BROKER_HEARTBEAT", "broker_heartbeat", Versions::only_5_5},
    {3001, "AUTH_CREATE_USER", "create_user", Versions::only_5_5},
    {3002, "AUTH_UPDATE_USER", "update_user", Versions::only_5_5},
    {3003, "AUTH_DELETE_USER", "delete_user", Versions::only_5_5},
    {3004, "AUTH_GET_USER", "get_user", Versions::only_5_5},
    {3005, "AUTH_LIST_USER", "list_users", Versions::only_5_5},
    {3006, "AUTH_CREATE_ACL", "update_acl", Versions::only_5_5},
    {3007, "AUTH_UPDATE_ACL", "update_acl", Versions::only_5_5},
    {3008, "AUTH_DELETE_ACL", "delete_acl", Versions::only_5_5},
    {3009, "AUTH_GET_ACL", "get_acl", Versions::only_5_5},
    {3010, "AUTH_LIST_ACL", "list_acls", Versions::only_5_5},
    {200050, "POP_MESSAGE", "receive", Versions::only_5_5},
    {200051, "ACK_MESSAGE", "ack", Versions::only_5_5},
    {200052, "PEEK_MESSAGE", "peek", Versions::only_5_5},
    {200053, "CHANGE_MESSAGE_INVISIBLETIME", "change_invisible", Versions::only_5_5},
    {200054, "NOTIFICATION", "notification", Versions::only_5_5},
    {200055, "POLLING_INFO", "polling_info", Versions::only_5_5},
    {200070, "POP_LITE_MESSAGE", "receive_lite", Versions::only_5_5},
    {200071, "LITE_SUBSCRIPTION_CTL", "sync_lite", Versions::only_5_5},
    {200073, "NOTIFY_UNSUBSCRIBE_LITE", "unsubscribe_lite", Versions::only_5_5},
    {200074, "GET_BROKER_LITE_INFO", "lite_info", Versions::only_5_5},
    {200075, "GET_PARENT_TOPIC_INFO", "lite_info", Versions::only_5_5},
    {200076, "GET_LITE_TOPIC_INFO", "lite_info", Versions::only_5_5},
    {200077, "GET_LITE_CLIENT_INFO", "lite_info", Versions::only_5_5},
    {200078, "GET_LITE_GROUP_INFO", "lite_info", Versions::only_5_5},
    {200079, "TRIGGER_LITE_DISPATCH", "dispatch_lite", Versions::only_5_5},
    {200151, "BATCH_ACK_MESSAGE", "ack", Versions::only_5_5},
});
static_assert(std::ranges::is_sorted(request_table, {}, &RequestType::code));

// A name that the table lacks does not compile.
consteval int32_t code_of(std::string_view name) {
  return request_table
      .at(static_cast<size_t>(std::ranges::find(request_table, name, &RequestType::name) - request_table.begin()))
      .code;
}

constexpr const RequestType* find_request(int32_t code) {
  const auto* found = std::ranges::lower_bound(request_table, code, {}, &RequestType::code);
  return found != request_table.end() && found->code == code ? found : nullptr;
}

constexpr bool server_has(ServerVersion server, int32_t code) {
  const RequestType* request = find_request(code);
  return request != nullptr && includes(request->versions, server);
}

}  // namespace rmqconform::wire
