#include "fakes/broker/push.hpp"
#include "fakes/commands/fake_servers.hpp"
#include "fakes/commands/handlers.hpp"

namespace rmqconform::commands {

Json push(FakeServers& servers, const Json& arguments) {
  int64_t sent = 0;
  for (const wire::Node& node : nodes_named_in(arguments, "node", servers.nodes)) {
    if (node.role == wire::Role::broker) {
      sent += broker::push(servers.brokers.at(node.name), arguments);
    } else if (node.role == wire::Role::proxy) {
      sent += servers.proxies.push(node.name, arguments);
    }
  }
  return JsonObject{{"sent", sent}};
}

Json set_member(FakeServers& servers, const Json& arguments) {
  for (auto& [name, node] : servers.brokers) {
    if (flag(arguments, "present", true)) {
      node.clients.add_silent_member(text(arguments, "group"), text(arguments, "client_id"));
    } else {
      node.clients.remove_consumer(text(arguments, "group"), text(arguments, "client_id"));
    }
  }
  return JsonObject();
}

Json forget(FakeServers& servers, const Json& arguments) {
  for (const wire::Node& node : nodes_named_in(arguments, "node", servers.nodes)) {
    if (node.role == wire::Role::broker) {
      servers.brokers.at(node.name).forget();
    } else if (node.role == wire::Role::proxy) {
      servers.proxies.forget(node.name);
    }
  }
  return JsonObject();
}

}  // namespace rmqconform::commands
