// Telemetry commands that a scenario makes the server send. The real proxy sends Settings only as an answer, never asks
// for a reconnect, and sends the others for a broker or an admin tool.
#include "fakes/proxy/delivery.hpp"
#include "fakes/proxy/handlers.hpp"
#include "fakes/proxy/settings.hpp"

namespace rmqconform::proxy {
namespace {

// Nothing for a client that the command does not concern.
std::optional<v2::TelemetryCommand> command_for(Node& node, const Session& session, const Push& push) {
  v2::TelemetryCommand command;
  const auto nonce = [&] { return std::to_string(node.nonces_made++); };
  switch (push.kind) {
    case Push::Kind::settings:
      return settings_command(node.state, *session.settings);
    case Push::Kind::stack_trace:
      command.mutable_print_thread_stack_trace_command()->set_nonce(nonce());
      return command;
    case Push::Kind::reconnect:
      command.mutable_reconnect_endpoints_command()->set_nonce(nonce());
      return command;
    case Push::Kind::verify_message:
      command.mutable_verify_message_command()->set_nonce(nonce());
      describe_message(*command.mutable_verify_message_command()->mutable_message(), *push.message, node.state.now());
      return session.settings->has_subscription() ? std::optional(command) : std::nullopt;
    case Push::Kind::unsubscribe_lite:
      return session.is_lite() ? std::optional(unsubscribe_notice(push.lite_topic)) : std::nullopt;
  }
  return std::nullopt;
}

// The broker sends that notice only once it has ended the subscription.
void take_lite_topic_away(model::Model& model, const std::string& client_id, const v2::Subscription& subscription,
                          const std::string& lite_topic) {
  for (const v2::SubscriptionEntry& entry : subscription.subscriptions()) {
    for (model::Broker& broker : model.brokers) {
      broker.lite_subscriptions.remove({client_id, subscription.group().name(), entry.topic().name(), {lite_topic}});
    }
  }
}

}  // namespace

int64_t push_command(Node& node, const Push& push) {
  int64_t told = 0;
  for (const auto& [client_id, session] : node.sessions.all()) {
    if (!session.settings || (!push.group.empty() && session.settings->subscription().group().name() != push.group)) {
      continue;
    }
    const std::optional<v2::TelemetryCommand> command = command_for(node, session, push);
    if (!command || !session.tell(*command)) {
      continue;
    }
    ++told;
    if (push.kind == Push::Kind::unsubscribe_lite) {
      take_lite_topic_away(node.state, client_id, session.settings->subscription(), push.lite_topic);
    }
  }
  return told;
}

}  // namespace rmqconform::proxy
