#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "fakes/upstream/relays.hpp"

namespace rmqconform::upstream {
namespace {

const RealBroker& broker_behind(const Survey& cluster, const wire::Node& node) {
  return *std::ranges::find_if(cluster.brokers, [&](const RealBroker& broker) {
    return broker.name == node.broker && broker.id == node.broker_id;
  });
}

Address server_behind(const Survey& cluster, const wire::Node& node) {
  if (node.role == wire::Role::broker) {
    return broker_behind(cluster, node).address;
  }
  return node.role == wire::Role::proxy ? cluster.proxy.value() : cluster.nameserver;
}

class RelayBackEnd final : public wire::BackEnd {
 public:
  RelayBackEnd(net::Loop& loop, const Survey& cluster, const std::vector<wire::Node>& nodes,
               const ProxiesByBroker& proxies) {
    AddressMap fronts;
    for (const wire::Node& node : nodes) {
      if (node.role == wire::Role::broker) {
        fronts[broker_behind(cluster, node).advertised] = node.advertised.to_string();
      }
    }
    for (const wire::Node& node : nodes) {
      const Address server = server_behind(cluster, node);
      // A broker that has died may still be advertised, at a port that we have taken since.
      if (std::ranges::count(nodes, server, &wire::Node::advertised) > 0) {
        throw UserError(fmt::format("the real {} is at {}, which is our own address", node.name, server.to_string()));
      }
      if (node.role == wire::Role::proxy) {
        proxies_[node.name] = make_grpc_relay(loop, server, node.advertised, proxies);
      } else {
        servers_[node.name] = make_remoting_relay(loop, server, fronts);
      }
    }
  }

  wire::RemotingService& remoting(const wire::Node& node) override { return *servers_.at(node.name); }
  wire::GrpcService& grpc(const wire::Node& node) override { return *proxies_.at(node.name); }

  Json command(std::string_view name, const Json& arguments) override {
    if (name != "forget") {
      throw ValueError("", fmt::format("a real cluster has no command \"{}\"", name));
    }
    for (const Json& node : as_list(member(arguments, "node"))) {
      if (const auto proxy = proxies_.find(std::string(as_text(node))); proxy != proxies_.end()) {
        proxy->second->forget_clients();
      }
    }
    return JsonObject();
  }

  // The real cluster holds these polls until they time out.
  void end_polls() override {}

 private:
  std::map<std::string, std::unique_ptr<wire::RemotingService>> servers_;
  std::map<std::string, std::unique_ptr<GrpcRelay>> proxies_;
};

}  // namespace

std::unique_ptr<wire::BackEnd> make_back_end(net::Loop& loop, const Survey& cluster,
                                             const std::vector<wire::Node>& nodes, const ProxiesByBroker& proxies) {
  return std::make_unique<RelayBackEnd>(loop, cluster, nodes, proxies);
}

}  // namespace rmqconform::upstream
