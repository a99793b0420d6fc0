#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "fakes/broker/clients.hpp"
#include "fakes/broker/queue_locks.hpp"
#include "fakes/model/model.hpp"
#include "fakes/wire/service.hpp"

namespace rmqconform::broker {

// One broker process, master or slave. handlers.hpp lists the files that serve its requests.
class Node final : public wire::RemotingService {
 public:
  Node(model::Broker& shared_state, int broker_id);

  void handle(const wire::Frame& request, const Peer& peer, wire::RemotingReply reply) override;
  void disconnected(const wire::RemotingPeer& peer) override;
  // Drops what the node knows of its clients, as a restart does.
  void forget();
  // Makes again what the heartbeats of connected consumers had made.
  void after_reset();
  // Also tells their groups to rebalance. Returns the number of queues.
  int64_t unlock_queues_of_gone_clients();

  bool is_slave() const { return id != 0; }
  const Address& address() const { return state.addresses.at(static_cast<size_t>(id)); }

  model::Broker& state;
  const int id;
  const int64_t started_ms;
  Clients clients;
  QueueLocks locks;
};

}  // namespace rmqconform::broker
