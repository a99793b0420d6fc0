// Telemetry commands that a scenario makes the server send. The real proxy sends Settings only as an answer, never asks
// for a reconnect or a stack trace, and sends the others for a broker or an admin tool.
#include "base/errors.hpp"
#include "fakes/model/sending.hpp"
#include "fakes/proxy/delivery.hpp"
#include "fakes/proxy/handlers.hpp"
#include "fakes/proxy/settings.hpp"

namespace rmqconform::proxy {
namespace {

std::string first_topic(const v2::Subscription& subscription) {
  return subscription.subscriptions().empty() ? "" : subscription.subscriptions(0).topic().name();
}

// Nothing for a client that the operation does not concern.
std::optional<v2::TelemetryCommand> command_for(Node& node, const v2::Settings& settings, const Json& arguments) {
  const std::string operation = text(arguments, "op");
  const auto nonce = [&] { return std::to_string(node.nonces_made++); };
  v2::TelemetryCommand command;
  if (operation == "settings") {
    command = settings_command(node.state, settings);
  } else if (operation == "stack_trace") {
    command.mutable_print_thread_stack_trace_command()->set_nonce(nonce());
  } else if (operation == "reconnect") {
    command.mutable_reconnect_endpoints_command()->set_nonce(nonce());
  } else if (operation == "unsubscribe_lite" && is_lite_client(settings.client_type())) {
    command = unsubscribe_notice(text(arguments, "lite_topic"));
  } else if (operation == "verify_message" && settings.has_subscription() && !node.state.brokers.empty()) {
    const Message message = model::message_to_verify(node.state.brokers.front(),
                                                     text(arguments, "topic", first_topic(settings.subscription())),
                                                     text(arguments, "body"), text(arguments, "tag"));
    command.mutable_verify_message_command()->set_nonce(nonce());
    describe_message(*command.mutable_verify_message_command()->mutable_message(), message, node.state.now());
  } else {
    return std::nullopt;
  }
  return command;
}

// A broker sends that notice only when it has ended the subscription.
void take_lite_topic_away(model::Model& model, const std::string& client_id, const v2::Subscription& subscription,
                          const std::string& lite_topic) {
  for (model::Broker& broker : model.brokers) {
    broker.lite_subscriptions.remove({client_id, subscription.group().name(), first_topic(subscription), {lite_topic}});
  }
}

}  // namespace

int64_t push_command(Node& node, const Json& arguments) {
  const std::string group = text(arguments, "group");
  const bool unsubscribes = text(arguments, "op") == "unsubscribe_lite";
  if (unsubscribes && !has(arguments, "lite_topic")) {
    throw ValueError("", "unsubscribe_lite needs a lite_topic");
  }
  int64_t told = 0;
  for (const auto& [client_id, session] : node.sessions.all()) {
    if (!session.telemetry || (!group.empty() && session.settings->subscription().group().name() != group)) {
      continue;
    }
    const std::optional<v2::TelemetryCommand> command = command_for(node, *session.settings, arguments);
    if (!command || !session.tell(*command)) {
      continue;
    }
    ++told;
    if (unsubscribes) {
      take_lite_topic_away(node.state, client_id, session.settings->subscription(), text(arguments, "lite_topic"));
    }
  }
  return told;
}

}  // namespace rmqconform::proxy
