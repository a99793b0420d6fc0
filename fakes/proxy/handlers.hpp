#pragma once

#include <memory>
#include <string_view>

#include "fakes/proxy/node.hpp"
#include "fakes/proxy/proxies.hpp"
#include "fakes/proxy/status.hpp"

namespace rmqconform::proxy {

// A call on its way through a handler. One that throws Failure or model::Refusal has that as its whole reply.
struct Call {
  Node& node;
  model::Model& state;
  const std::shared_ptr<wire::GrpcCall>& grpc;
  const Bytes& bytes;  // Of the request.
  std::string_view client_id;

  std::string_view header(std::string_view key) const { return wire::metadata_value(grpc->metadata(), key); }
};

// Refuses a call that has no client id, or that lacks a good signature where the cluster has accounts.
void admit_call(const Call& call);
// For a call that was admitted. `action` is "Pub" or "Sub".
void require_permission(const Call& call, std::string_view action, std::string_view topic, std::string_view group = {});

// The reply's status is OK unless the handler sets another.
void query_route(const Call& call, const v2::QueryRouteRequest& request, v2::QueryRouteResponse& reply);
void query_assignment(const Call& call, const v2::QueryAssignmentRequest& request, v2::QueryAssignmentResponse& reply);
void heartbeat(const Call& call, const v2::HeartbeatRequest& request, v2::HeartbeatResponse& reply);
void terminate_client(const Call& call, const v2::NotifyClientTerminationRequest& request,
                      v2::NotifyClientTerminationResponse& reply);
void send_message(const Call& call, const v2::SendMessageRequest& request, v2::SendMessageResponse& reply);
void recall_message(const Call& call, const v2::RecallMessageRequest& request, v2::RecallMessageResponse& reply);
void end_transaction(const Call& call, const v2::EndTransactionRequest& request, v2::EndTransactionResponse& reply);
void ack_message(const Call& call, const v2::AckMessageRequest& request, v2::AckMessageResponse& reply);
void change_invisible_duration(const Call& call, const v2::ChangeInvisibleDurationRequest& request,
                               v2::ChangeInvisibleDurationResponse& reply);
void forward_to_dead_letter_queue(const Call& call, const v2::ForwardMessageToDeadLetterQueueRequest& request,
                                  v2::ForwardMessageToDeadLetterQueueResponse& reply);
void sync_lite_subscription(const Call& call, const v2::SyncLiteSubscriptionRequest& request,
                            v2::SyncLiteSubscriptionResponse& reply);

// These write to their streams themselves, refusals too.
void receive_message(const Call& call, const v2::ReceiveMessageRequest& request);
void telemetry(const Call& call, const v2::TelemetryCommand& command);
void end_telemetry(Node& node, wire::GrpcCall& stream);

// What the server starts. Each says how many clients it told.
bool check_transaction(Node& node, model::Broker& broker, const Message& half);
int64_t push_command(Node& node, const Json& arguments);
v2::TelemetryCommand unsubscribe_notice(const std::string& lite_topic);

// Copies the message to the group's dead-letter topic, and then acknowledges it if the handle has not expired.
void move_to_dead_letters(const PoppedMessage& popped);

}  // namespace rmqconform::proxy
