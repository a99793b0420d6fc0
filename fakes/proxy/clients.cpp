// Telemetry from the client, Heartbeat and NotifyClientTermination. Answers to stack-trace and verify commands are only
// journalled, as no admin tool waits for them.
#include <fmt/core.h>

#include "fakes/proxy/handlers.hpp"
#include "fakes/proxy/metadata.hpp"
#include "fakes/proxy/settings.hpp"
#include "fakes/proxy/validation.hpp"

namespace rmqconform::proxy {
namespace {

bool is_consumer(v2::ClientType type) {
  return type == v2::PUSH_CONSUMER || type == v2::SIMPLE_CONSUMER || is_lite_client(type);
}

void admit_consumer(const Call& call, const v2::Resource& group_name, const v2::Settings& settings) {
  validate_group(group_name);
  validate_language(call.header("x-mq-language"));
  if (!is_consumer(settings.client_type())) {
    throw Failure(v2::INTERNAL_SERVER_ERROR,
                  "Client type is not consumer, type: " + v2::ClientType_Name(settings.client_type()));
  }
  const auto& subscriptions = settings.subscription().subscriptions();
  try {
    for (const v2::SubscriptionEntry& entry : subscriptions) {
      validate_filter(entry.expression());
    }
  } catch (const Failure& failure) {
    throw Failure(failure.code(), "expression format is not correct");
  }

  const bool is_lite = is_lite_client(settings.client_type());
  const bool names_parent = is_lite && !subscriptions.empty();
  const std::string parent = names_parent ? subscriptions[0].topic().name() : "";
  const model::GroupConfig& group = require_group(call.state, group_name.name(), parent);
  if (is_lite == group.lite_parent().empty()) {
    const char* cause = is_lite ? "regular group cannot use LITE mode" : "lite group must use LITE mode";
    throw Failure(v2::ILLEGAL_CONSUMER_GROUP, fmt::format("{}: {}", cause, group.name));
  }
  if (names_parent) {
    require_lite_parent(group, parent);
  }
}

void accept_settings(const Call& call, const v2::Settings& settings) {
  if (settings.has_subscription()) {
    admit_consumer(call, settings.subscription().group(), settings);
  }
  for (const v2::Resource& topic : settings.publishing().topics()) {
    validate_topic(topic);
    validate_language(call.header("x-mq-language"));
  }
  Session& session = call.node.sessions.refresh(call.client_id);
  session.settings = settings;
  session.telemetry = call.grpc;
  session.tell(settings_command(call.state, settings));
}

// A copy, since the session may go.
v2::Settings known_settings(const Call& call) {
  const Session* session = call.node.settled_session(call.client_id);
  if (session == nullptr) {
    throw Failure(v2::UNRECOGNIZED_CLIENT_TYPE, "cannot find client settings for this client");
  }
  return *session->settings;
}

void require_known_type(v2::ClientType type) {
  if (type != v2::PRODUCER && !is_consumer(type)) {
    throw Failure(v2::UNRECOGNIZED_CLIENT_TYPE, v2::ClientType_Name(type));
  }
}

}  // namespace

void telemetry(const Call& call, const v2::TelemetryCommand& command) {
  call.node.streams.try_emplace(call.grpc.get(), Node::Stream{call.grpc, std::string(call.client_id)});
  if (!command.has_settings()) {
    return;
  }
  if (command.settings().pub_sub_case() == v2::Settings::PUB_SUB_NOT_SET) {
    call.grpc->finish(grpc_invalid_argument, "there is no publishing or subscription data in settings");
    return;
  }
  try {
    accept_settings(call, command.settings());
  } catch (const Failure& failure) {
    call.grpc->finish(failure.code() < v2::INTERNAL_ERROR ? grpc_invalid_argument : grpc_internal,
                      fmt::format("process client telemetryCommand failed. {}", failure.what()));
  }
}

void end_telemetry(Node& node, wire::GrpcCall& stream) {
  const auto ended = node.streams.extract(&stream);
  const Session* session = ended ? node.sessions.find(ended.mapped().client_id) : nullptr;
  if (session != nullptr && session->telemetry.get() == &stream) {
    const std::string& client_id = ended.mapped().client_id;
    node.sessions.refresh(client_id).telemetry = nullptr;
    // A stream that broke, as opposed to one that ends in good order, costs a lite client its subscriptions.
    if (!stream.is_open() && session->is_lite()) {
      node.sessions.end_lite_subscriptions(client_id);
    }
  }
  if (stream.is_open()) {
    stream.finish(grpc_ok, {});
  }
}

void heartbeat(const Call& call, const v2::HeartbeatRequest& request, v2::HeartbeatResponse& /*reply*/) {
  const v2::Settings settings = known_settings(call);
  require_known_type(settings.client_type());
  if (is_consumer(settings.client_type())) {
    admit_consumer(call, request.group(), settings);
  }
  call.node.sessions.refresh(call.client_id);
}

void terminate_client(const Call& call, const v2::NotifyClientTerminationRequest& request,
                      v2::NotifyClientTerminationResponse& /*reply*/) {
  validate_language(call.header("x-mq-language"));
  const v2::ClientType type = known_settings(call).client_type();
  call.node.sessions.remove(call.client_id);
  require_known_type(type);
  if (is_consumer(type)) {
    validate_group(request.group());
  }
}

}  // namespace rmqconform::proxy
