#include "fakes/proxy/proxies.hpp"

#include <algorithm>
#include <stdexcept>

#include "fakes/proxy/handlers.hpp"

namespace rmqconform::proxy {

Proxies::Proxies(model::Model& model, const std::vector<wire::Node>& nodes) {
  for (const wire::Node& node : nodes) {
    if (node.role == wire::Role::proxy) {
      nodes_.push_back(std::make_unique<Node>(model, node, nodes_));
    }
  }
  model.transaction_checkers.emplace_back([this](model::Broker& broker, const Message& half) {
    return std::ranges::any_of(nodes_, [&](const auto& node) { return check_transaction(*node, broker, half); });
  });
}

Proxies::~Proxies() = default;

Node& Proxies::named(std::string_view node) {
  const auto found = std::ranges::find_if(nodes_, [&](const auto& candidate) { return candidate->name == node; });
  if (found == nodes_.end()) {
    throw std::out_of_range("no proxy is named " + std::string(node));
  }
  return **found;
}

wire::GrpcService& Proxies::service(std::string_view node) {
  return named(node);
}

int64_t Proxies::push(std::string_view node, const Json& arguments) {
  return push_command(named(node), arguments);
}

void Proxies::forget(std::string_view node) {
  named(node).forget();
}

void Proxies::stop_renewing() {
  for (const auto& node : nodes_) {
    for (auto& [client_id, session] : node->sessions.all()) {
      session.renewals.clear();
    }
  }
}

void Proxies::refresh_sessions() {
  for (const auto& node : nodes_) {
    for (const auto& [client_id, session] : node->sessions.all()) {
      node->sessions.refresh(client_id);
    }
  }
}

std::vector<ConnectedClient> Proxies::clients() const {
  std::vector<ConnectedClient> connected;
  for (const auto& node : nodes_) {
    for (const auto& [client_id, session] : node->sessions.all()) {
      if (!session.telemetry) {
        continue;
      }
      const v2::Settings& settings = *session.settings;
      const wire::Metadata& metadata = session.telemetry->metadata();
      ConnectedClient& client = connected.emplace_back(
          ConnectedClient{client_id, node->name, session.telemetry->address().to_string(),
                          std::string(wire::metadata_value(metadata, "x-mq-language")),
                          std::string(wire::metadata_value(metadata, "x-mq-client-version")),
                          v2::ClientType_Name(settings.client_type()), settings.subscription().group().name()});
      for (const v2::Resource& topic : settings.publishing().topics()) {
        client.topics.push_back(topic.name());
      }
      for (const v2::SubscriptionEntry& entry : settings.subscription().subscriptions()) {
        client.topics.push_back(entry.topic().name());
      }
    }
  }
  return connected;
}

}  // namespace rmqconform::proxy
