#include "fakes/commands/fake_servers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "fakes/broker/handlers.hpp"
#include "fakes/commands/handlers.hpp"

namespace rmqconform::commands {
namespace {

template <Json (*Handler)(model::Model&, const Json&)>
Json on_model(FakeServers& servers, const Json& arguments) {
  return Handler(servers.model, arguments);
}

struct Command {
  std::string_view name;
  Json (*run)(FakeServers&, const Json&);
};

constexpr auto all_commands = std::to_array<Command>({
    {"broker", on_model<broker>},
    {"clients", list_clients},
    {"delete_topic", on_model<delete_topic>},
    {"end_invisibility", end_invisibility},
    {"forget", forget},
    {"group", on_model<group>},
    {"groups", list_groups},
    {"inject", on_model<inject>},
    {"member", set_member},
    {"offsets", on_model<offsets>},
    {"push", push},
    {"redeliver", on_model<redeliver>},
    {"set_offset", on_model<set_offset>},
    {"topic", on_model<topic>},
    {"topics", on_model<list_topics>},
});

}  // namespace

FakeServers::FakeServers(model::Model& shared_state, std::vector<wire::Node> all_nodes)
    : model(shared_state), nodes(std::move(all_nodes)), proxies(model, nodes) {
  std::vector<broker::Node*> masters;
  for (const wire::Node& node : nodes) {
    if (node.role == wire::Role::nameserver) {
      nameservers.try_emplace(node.name, model, node.advertised.port);
    } else if (node.role == wire::Role::broker) {
      broker::Node& added =
          brokers.try_emplace(node.name, *model.find_broker(node.broker), node.broker_id).first->second;
      masters.insert(masters.end(), added.is_slave() ? 0 : 1, &added);
    } else if (node.remoting_advertised) {
      // Proxies come last.
      gateways.try_emplace(node.name, *node.remoting_advertised, nameservers.begin()->second, masters);
    }
  }
  model.transaction_checkers.emplace_back([this](model::Broker& asking, const Message& half) {
    return broker::check_transaction(brokers.at(asking.name), half);
  });
}

Json run(FakeServers& servers, std::string_view name, const Json& arguments) {
  const auto* found = std::ranges::find(all_commands, name, &Command::name);
  if (found == all_commands.end()) {
    throw ValueError("", fmt::format("the fake servers have no command \"{}\"", name));
  }
  return found->run(servers, arguments);
}

std::vector<std::string> names() {
  std::vector<std::string> listed;
  std::ranges::transform(all_commands, std::back_inserter(listed),
                         [](const Command& command) { return std::string(command.name); });
  return listed;
}

}  // namespace rmqconform::commands
