#include "fakes/wire/operations.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "fakes/wire/request_table.hpp"

namespace rmqconform::wire {
namespace {

constexpr std::string_view unknown_operation = "unknown";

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

}  // namespace

std::string_view name_of(Protocol protocol) {
  return protocol == Protocol::grpc ? "grpc" : "remoting";
}

std::string_view operation_of(int32_t request_code) {
  const RequestType* request = find_request(request_code);
  return request != nullptr ? request->operation : unknown_operation;
}

std::string_view operation_of(std::string_view method) {
  const auto* found = std::ranges::find(grpc_requests, method, &GrpcRequest::method);
  return found != grpc_requests.end() ? found->operation : unknown_operation;
}

bool server_has_operation(ServerVersion server, std::string_view operation) {
  return server == ServerVersion::v5_5 || operation == unknown_operation ||
         std::ranges::any_of(request_table, [&](const RequestType& request) {
           return request.operation == operation && includes(request.versions, server);
         });
}

bool is_gap(int32_t request_code, int32_t reply_code, int32_t reply_version) {
  constexpr int32_t not_supported = 3;
  const RequestType* request = find_request(request_code);
  return reply_code == not_supported &&
         (request == nullptr || includes(request->versions, server_version_of_reply(reply_version)));
}

std::string_view request_name(int32_t request_code) {
  const RequestType* request = find_request(request_code);
  return request != nullptr ? request->name : std::string_view();
}

const std::vector<std::string>& operation_names() {
  static const auto names = [] {
    std::set<std::string_view> all = {unknown_operation};
    for (const RequestType& request : request_table) {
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
