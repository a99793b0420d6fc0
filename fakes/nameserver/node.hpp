#pragma once

#include <memory>
#include <string>

#include "fakes/model/model.hpp"
#include "fakes/wire/service.hpp"

namespace rmqconform::nameserver {

// One NameServer. Routes come from the model, so all NameServers agree; only the key-value settings are its own.
class Node final : public wire::RemotingService {
 public:
  Node(model::Model& cluster, uint16_t own_port) : model(cluster), port(own_port) {}

  void handle(const wire::Frame& request, const std::shared_ptr<wire::RemotingPeer>& peer,
              wire::RemotingReply reply) override;
  void disconnected(const wire::RemotingPeer& /*peer*/) override {}

  model::Model& model;
  const uint16_t port;
  model::SortedByName<model::SortedByName<std::string>> settings;  // By namespace and key.
};

}  // namespace rmqconform::nameserver
