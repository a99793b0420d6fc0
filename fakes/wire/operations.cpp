#include "fakes/wire/operations.hpp"

#include <algorithm>
#include <array>
#include <set>

namespace rmqconform::wire {
namespace {

constexpr std::string_view unknown_operation = "unknown";

struct RemotingRequest {
  int32_t code;
  std::string_view name;
  std::string_view operation;
};

constexpr auto remoting_requests = std::to_array<RemotingRequest>({
    {10, "SEND_MESSAGE", "send"},
    {11, "PULL_MESSAGE", "receive"},
    {12, "QUERY_MESSAGE", "query_message"},
    {14, "QUERY_CONSUMER_OFFSET", "query_offset"},
    {15, "UPDATE_CONSUMER_OFFSET", "commit"},
    {17, "UPDATE_AND_CREATE_TOPIC", "create_topic"},
    {18, "UPDATE_AND_CREATE_TOPIC_LIST", "create_topic"},
    {21, "GET_ALL_TOPIC_CONFIG", "list_topic_configs"},
    {25, "UPDATE_BROKER_CONFIG", "update_config"},
    {26, "GET_BROKER_CONFIG", "get_config"},
    {28, "GET_BROKER_RUNTIME_INFO", "broker_status"},
    {29, "SEARCH_OFFSET_BY_TIMESTAMP", "search_offset"},
    {30, "GET_MAX_OFFSET", "max_offset"},
    {31, "GET_MIN_OFFSET", "min_offset"},
    {32, "GET_EARLIEST_MSG_STORETIME", "earliest_store_time"},
    {33, "VIEW_MESSAGE_BY_ID", "view_message"},
    {34, "HEART_BEAT", "heartbeat"},
    {35, "UNREGISTER_CLIENT", "unregister"},
    {36, "CONSUMER_SEND_MSG_BACK", "send_back"},
    {37, "END_TRANSACTION", "end_transaction"},
    {38, "GET_CONSUMER_LIST_BY_GROUP", "members"},
    {39, "CHECK_TRANSACTION_STATE", "check_transaction"},
    {40, "NOTIFY_CONSUMER_IDS_CHANGED", "members_changed"},
    {41, "LOCK_BATCH_MQ", "lock"},
    {42, "UNLOCK_BATCH_MQ", "unlock"},
    {43, "GET_ALL_CONSUMER_OFFSET", "list_offsets"},
    {46, "CHECK_CLIENT_CONFIG", "check_filter"},
    {100, "PUT_KV_CONFIG", "put_setting"},
    {101, "GET_KV_CONFIG", "get_setting"},
    {102, "DELETE_KV_CONFIG", "delete_setting"},
    {103, "REGISTER_BROKER", "register_broker"},
    {104, "UNREGISTER_BROKER", "unregister_broker"},
    {105, "GET_ROUTEINFO_BY_TOPIC", "route"},
    {106, "GET_BROKER_CLUSTER_INFO", "cluster_info"},
    {200, "UPDATE_AND_CREATE_SUBSCRIPTIONGROUP", "create_group"},
    {201, "GET_ALL_SUBSCRIPTIONGROUP_CONFIG", "list_groups"},
    {202, "GET_TOPIC_STATS_INFO", "topic_stats"},
    {203, "GET_CONSUMER_CONNECTION_LIST", "consumer_connections"},
    {204, "GET_PRODUCER_CONNECTION_LIST", "producer_connections"},
    {205, "WIPE_WRITE_PERM_OF_BROKER", "wipe_write_permission"},
    {206, "GET_ALL_TOPIC_LIST_FROM_NAMESERVER", "list_topics"},
    {207, "DELETE_SUBSCRIPTIONGROUP", "delete_group"},
    {208, "GET_CONSUME_STATS", "consume_stats"},
    {215, "DELETE_TOPIC_IN_BROKER", "delete_topic"},
    {216, "DELETE_TOPIC_IN_NAMESRV", "delete_topic"},
    {217, "REGISTER_TOPIC_IN_NAMESRV", "register_topic"},
    {219, "GET_KVLIST_BY_NAMESPACE", "list_settings"},
    {220, "RESET_CONSUMER_CLIENT_OFFSET", "reset_offset"},
    {221, "GET_CONSUMER_STATUS_FROM_CLIENT", "consumer_status"},
    {222, "INVOKE_BROKER_TO_RESET_OFFSET", "request_offset_reset"},
    {223, "INVOKE_BROKER_TO_GET_CONSUMER_STATUS", "request_consumer_status"},
    {224, "GET_TOPICS_BY_CLUSTER", "list_topics"},
    {225, "UPDATE_AND_CREATE_SUBSCRIPTIONGROUP_LIST", "create_group"},
    {300, "QUERY_TOPIC_CONSUME_BY_WHO", "topic_consumers"},
    {303, "QUERY_CONSUME_TIME_SPAN", "consume_time_span"},
    {304, "GET_SYSTEM_TOPIC_LIST_FROM_NS", "list_system_topics"},
    {305, "GET_SYSTEM_TOPIC_LIST_FROM_BROKER", "list_system_topics"},
    {307, "GET_CONSUMER_RUNNING_INFO", "running_info"},
    {309, "CONSUME_MESSAGE_DIRECTLY", "verify_message"},
    {310, "SEND_MESSAGE_V2", "send"},
    {315, "VIEW_BROKER_STATS_DATA", "broker_stats"},
    {318, "UPDATE_NAMESRV_CONFIG", "update_config"},
    {319, "GET_NAMESRV_CONFIG", "get_config"},
    {320, "SEND_BATCH_MESSAGE", "send"},
    {324, "SEND_REPLY_MESSAGE", "send_reply"},
    {325, "SEND_REPLY_MESSAGE_V2", "send_reply"},
    {326, "PUSH_REPLY_MESSAGE_TO_CLIENT", "push_reply"},
    {327, "ADD_WRITE_PERM_OF_BROKER", "add_write_permission"},
    {328, "GET_ALL_PRODUCER_INFO", "list_producers"},
    {343, "QUERY_TOPICS_BY_CONSUMER", "group_topics"},
    {345, "QUERY_SUBSCRIPTION_BY_CONSUMER", "group_subscription"},
    {351, "GET_TOPIC_CONFIG", "topic_config"},
    {352, "GET_SUBSCRIPTIONGROUP_CONFIG", "group_config"},
    {361, "LITE_PULL_MESSAGE", "receive"},
    {370, "RECALL_MESSAGE", "recall"},
    {400, "QUERY_ASSIGNMENT", "assignment"},
    {401, "SET_MESSAGE_REQUEST_MODE", "set_request_mode"},
    {901, "GET_BROKER_MEMBER_GROUP", "broker_members"},
    {904, "BROKER_HEARTBEAT", "broker_heartbeat"},
    {200050, "POP_MESSAGE", "receive"},
    {200051, "ACK_MESSAGE", "ack"},
    {200052, "PEEK_MESSAGE", "peek"},
    {200053, "CHANGE_MESSAGE_INVISIBLETIME", "change_invisible"},
    {200054, "NOTIFICATION", "notification"},
    {200055, "POLLING_INFO", "polling_info"},
    {200070, "POP_LITE_MESSAGE", "receive_lite"},
    {200071, "LITE_SUBSCRIPTION_CTL", "sync_lite"},
    {200073, "NOTIFY_UNSUBSCRIBE_LITE", "unsubscribe_lite"},
    {200151, "BATCH_ACK_MESSAGE", "ack"},
});
static_assert(std::ranges::is_sorted(remoting_requests, {}, &RemotingRequest::code));

struct GrpcRequest {
  std::string_view method;
  std::string_view operation;
};

constexpr auto grpc_requests = std::to_array<GrpcRequest>({
    {"QueryRoute", "route"},
    {"Heartbeat", "heartbeat"},
    {"SendMessage", "send"},
    {"QueryAssignment", "assignment"},
    {"ReceiveMessage", "receive"},
    {"PullMessage", "receive"},
    {"AckMessage", "ack"},
    {"ChangeInvisibleDuration", "change_invisible"},
    {"ForwardMessageToDeadLetterQueue", "dead_letter"},
    {"UpdateOffset", "commit"},
    {"GetOffset", "query_offset"},
    {"QueryOffset", "search_offset"},
    {"EndTransaction", "end_transaction"},
    {"NotifyClientTermination", "unregister"},
    {"RecallMessage", "recall"},
    {"SyncLiteSubscription", "sync_lite"},
    {"Telemetry", "settings"},
    {"settings", "settings"},
    {"thread_stack_trace", "stack_trace_result"},
    {"verify_message_result", "verify_result"},
    {"recover_orphaned_transaction_command", "check_transaction"},
    {"print_thread_stack_trace_command", "stack_trace"},
    {"verify_message_command", "verify_message"},
    {"reconnect_endpoints_command", "reconnect"},
    {"notify_unsubscribe_lite_command", "unsubscribe_lite"},
});

const RemotingRequest* find_request(int32_t code) {
  const auto* found = std::ranges::lower_bound(remoting_requests, code, {}, &RemotingRequest::code);
  return found != remoting_requests.end() && found->code == code ? found : nullptr;
}

}  // namespace

std::string_view name_of(Protocol protocol) {
  return protocol == Protocol::grpc ? "grpc" : "remoting";
}

std::string_view operation_of(int32_t request_code) {
  const RemotingRequest* request = find_request(request_code);
  return request != nullptr ? request->operation : unknown_operation;
}

std::string_view operation_of(std::string_view method) {
  const auto* found = std::ranges::find(grpc_requests, method, &GrpcRequest::method);
  return found != grpc_requests.end() ? found->operation : unknown_operation;
}

std::string_view request_name(int32_t request_code) {
  const RemotingRequest* request = find_request(request_code);
  return request != nullptr ? request->name : std::string_view();
}

const std::vector<std::string>& operation_names() {
  static const auto names = [] {
    std::set<std::string_view> all = {unknown_operation};
    for (const RemotingRequest& request : remoting_requests) {
      all.insert(request.operation);
    }
    for (const GrpcRequest& request : grpc_requests) {
      all.insert(request.operation);
    }
    return std::vector<std::string>(all.begin(), all.end());
  }();
  return names;
}

}  // namespace rmqconform::wire
