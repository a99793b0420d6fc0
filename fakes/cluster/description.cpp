#include "fakes/cluster/description.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "fakes/cluster/cluster.hpp"
#include "fakes/commands/handlers.hpp"

namespace rmqconform {
namespace {

bool has_proxy(const Json& description) {
  return unsupported_capability(server_of(description), "grpc").empty();
}

void add_numbered_nodes(std::vector<wire::Node>& nodes, const std::string& name, wire::Role role, int64_t count) {
  for (int64_t number = 1; number <= count; ++number) {
    nodes.push_back({.name = number == 1 ? name : fmt::format("{}-{}", name, number), .role = role});
  }
}

// Runs a command for each entry of a table, with the entry's key as its `name`.
void run_for_each(model::Model& model, const Json& description, std::string_view table,
                  Json (*command)(model::Model&, const Json&)) {
  for (const auto& entry : members(description, table)) {
    Json arguments = entry.value();
    arguments.as_object()["name"] = entry.key();
    try {
      command(model, arguments);
    } catch (const ValueError& error) {
      const std::string inside = error.pointer() == "/name" ? "" : error.pointer();
      throw ValueError(fmt::format("/{}/{}{}", table, std::string_view(entry.key()), inside), error.what());
    }
  }
}

}  // namespace

std::vector<wire::Node> nodes_of(const Json& description) {
  std::vector<wire::Node> nodes;
  add_numbered_nodes(nodes, "nameserver", wire::Role::nameserver, integer(description, "nameservers", 1));
  const JsonObject stock{{setting_in(description, "brokerName", "broker-a"), JsonObject()}};
  for (const auto& entry : has(description, "brokers") ? members(description, "brokers") : stock) {
    const std::string broker(entry.key());
    for (int id = 0; id <= integer(entry.value(), "slaves"); ++id) {
      nodes.push_back({id == 0 ? broker : fmt::format("{}-s{}", broker, id), wire::Role::broker, broker, id});
    }
  }
  add_numbered_nodes(nodes, "proxy", wire::Role::proxy,
                     has_proxy(description) ? integer(description, "proxies", 1) : 0);

  for (wire::Node& node : nodes) {
    node.server = server_of(description);
    if (node.name.empty() || std::ranges::count(nodes, node.name, &wire::Node::name) > 1) {
      throw ValueError("/brokers", fmt::format("each node needs a name of its own, and \"{}\" is not one", node.name));
    }
    // Receipt and recall handles have the broker's name between spaces.
    if (node.name.find(' ') != std::string::npos) {
      throw ValueError("/brokers/" + node.name, "a broker's name cannot have a space");
    }
  }
  return nodes;
}

std::vector<wire::Node> proxies_of(const std::string& broker, const Json& description,
                                   const std::vector<wire::Node>& nodes) {
  const Json& given = member(member(description, "brokers"), broker);
  if (!has(given, "proxy") || !has_proxy(description)) {
    return {};
  }
  std::vector<wire::Node> proxies;
  std::ranges::copy_if(nodes, std::back_inserter(proxies),
                       [](const auto& node) { return node.role == wire::Role::proxy; });
  return within("/brokers/" + broker, [&] { return commands::nodes_named_in(given, "proxy", proxies); });
}

void add_brokers(model::Model& model, const Json& description, const std::vector<wire::Node>& nodes) {
  for (const wire::Node& master : nodes) {
    if (master.role != wire::Role::broker || master.broker_id != 0) {
      continue;
    }
    std::vector<Address> addresses;
    for (const wire::Node& node : nodes) {
      if (node.broker == master.broker) {
        addresses.push_back(node.advertised);
      }
    }
    model::Broker& broker = model.add_broker(master.broker, std::move(addresses), master.ip);
    std::ranges::transform(proxies_of(broker.name, description, nodes), std::back_inserter(broker.proxies),
                           &wire::Node::name);
  }
}

void configure_brokers(model::Model& model, const Json& description) {
  run_for_each(model, description, "brokers", commands::broker);
  run_for_each(model, description, "topics", commands::topic);
  run_for_each(model, description, "groups", commands::group);
}

std::vector<wire::Node> nodes_in_front_of(const upstream::Survey& real, const Json& description) {
  JsonObject fronts = description.as_object();
  fronts["brokers"] = JsonObject();
  fronts["server"] = name_of(real.server);
  if (!real.proxy) {
    fronts["proxies"] = 0;
  }
  std::vector<wire::Node> nodes = nodes_of(fronts);
  auto place = nodes.begin() + integer(description, "nameservers", 1);
  for (const upstream::RealBroker& broker : real.brokers) {
    const std::string name = broker.id == 0 ? broker.name : fmt::format("{}-s{}", broker.name, broker.id);
    place =
        nodes.insert(place, {.name = name, .broker = broker.name, .broker_id = broker.id, .server = real.server}) + 1;
  }
  return nodes;
}

upstream::ProxiesByBroker proxies_by_broker(const Json& description, const std::vector<wire::Node>& nodes) {
  upstream::ProxiesByBroker proxies;
  if (std::ranges::count(nodes, wire::Role::proxy, &wire::Node::role) == 0) {
    return proxies;
  }
  for (const auto& broker : members(description, "brokers")) {
    const std::string name(broker.key());
    std::ranges::transform(proxies_of(name, description, nodes), std::back_inserter(proxies[name]),
                           &wire::Node::advertised);
  }
  return proxies;
}

}  // namespace rmqconform
