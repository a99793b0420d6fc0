#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "fakes/net/loop.hpp"
#include "fakes/upstream/survey.hpp"
#include "fakes/wire/back_end.hpp"

// Passing requests on to a real cluster, and its replies and requests back.
namespace rmqconform::upstream {

// Our address for each one that the NameServer advertises.
using AddressMap = std::map<std::string, std::string, std::less<>>;

// Each client gets a connection of its own, since a broker knows its clients by their connections.
std::unique_ptr<wire::RemotingService> make_remoting_relay(net::Loop& loop, Address server, AddressMap fronts);

// The proxies that gRPC routes name for a broker. One with none gets the proxy that was asked.
using ProxiesByBroker = std::map<std::string, std::vector<Address>>;

class GrpcRelay : public wire::GrpcService {
 public:
  // Ends the Telemetry streams and gives every client a new id on its way, so that the real proxy knows none of them.
  virtual void forget_clients() = 0;
};
// A proxy knows its clients by their metadata, so all calls share a connection. `front` is our own address.
std::unique_ptr<GrpcRelay> make_grpc_relay(net::Loop& loop, Address proxy, Address front, ProxiesByBroker proxies);

// Each broker among `nodes` must be one of the cluster's, by name and id. It has no commands but `forget`, which does
// nothing to a broker, as the connections of a node that stops are closed anyway.
std::unique_ptr<wire::BackEnd> make_back_end(net::Loop& loop, const Survey& cluster,
                                             const std::vector<wire::Node>& nodes, const ProxiesByBroker& proxies);

}  // namespace rmqconform::upstream
