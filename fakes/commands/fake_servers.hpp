#pragma once

#include <map>
#include <string>
#include <vector>

#include "fakes/broker/node.hpp"
#include "fakes/gateway/node.hpp"
#include "fakes/nameserver/node.hpp"
#include "fakes/proxy/proxies.hpp"
#include "fakes/wire/back_end.hpp"

namespace rmqconform::commands {

// What commands act on: the model, and a server for each node.
struct FakeServers {
  // The model has its brokers already, and must outlive this.
  FakeServers(model::Model& shared_state, std::vector<wire::Node> all_nodes);

  model::Model& model;
  const std::vector<wire::Node> nodes;
  std::map<std::string, nameserver::Node> nameservers;
  std::map<std::string, broker::Node> brokers;
  proxy::Proxies proxies;
  std::map<std::string, gateway::Node> gateways;  // By the name of their proxy.
};

// The arguments fit the command's schema. Throws ValueError, and then has changed nothing.
Json run(FakeServers& servers, std::string_view name, const Json& arguments);
std::vector<std::string> names();

}  // namespace rmqconform::commands
