#pragma once

#include <vector>

#include "fakes/broker/node.hpp"
#include "fakes/nameserver/node.hpp"

namespace rmqconform::gateway {

// A proxy's port for remoting clients. It answers as a NameServer whose routes all lead back to it, and passes each
// other request to the broker that the request names.
// Differences: the brokers, and not the proxy, keep the clients, so a broker's admin requests list them too.
class Node final : public wire::RemotingService {
 public:
  Node(Address own_address, nameserver::Node& routes, std::vector<broker::Node*> masters)
      : address_(std::move(own_address)), routes_(routes), masters_(std::move(masters)) {}

  void handle(const wire::Frame& request, const broker::Peer& peer, wire::RemotingReply reply) override;
  void disconnected(const wire::RemotingPeer& peer) override;

 private:
  wire::Frame route(const wire::Frame& request, const broker::Peer& peer) const;
  wire::Frame tell_every_broker(const wire::Frame& request, const broker::Peer& peer) const;
  void check_message_type(const wire::Frame& send) const;
  broker::Node& broker_for(const wire::Frame& request) const;  // Throws Refusal.

  Address address_;
  nameserver::Node& routes_;
  std::vector<broker::Node*> masters_;
};

}  // namespace rmqconform::gateway
