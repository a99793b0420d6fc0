#include "fakes/cluster/servers.hpp"

#include <array>

#include "base/errors.hpp"
#include "fakes/commands/handlers.hpp"
#include "fakes/faults/session.hpp"
#include "fakes/net/codecs.hpp"

namespace rmqconform {
namespace {

struct RolePorts {
  std::string_view role;
  int first;
  int step;
};
// By wire::Role.
constexpr std::array<RolePorts, 3> role_ports = {{{"nameserver", 9876, 1}, {"broker", 10911, 10}, {"proxy", 8081, 1}}};
constexpr int vip_port_offset = -2;

std::string listen_host_of(const ClusterOptions& options) {
  const bool by_default = options.listen_host == ClusterOptions().listen_host;
  return by_default && flag(options.description, "ipv6") ? "::1" : options.listen_host;
}

}  // namespace

Servers::Servers(net::Loop& loop, std::vector<wire::Node> nodes, const ClusterOptions& options)
    : nodes_(std::move(nodes)) {
  std::vector<std::optional<uint16_t>> fixed_ports(nodes_.size());
  for (const auto& [name, port] : options.ports) {
    fixed_ports[commands::index_of_node(nodes_, name)] = port;
  }
  const std::string host = listen_host_of(options);
  const std::string advertised_host =
      options.advertised_host.empty() ? net::host_to_dial(host) : options.advertised_host;
  std::array<int, role_ports.size()> counts{};
  for (wire::Node& node : nodes_) {
    const auto role = static_cast<size_t>(node.role);
    const int standard_port = role_ports.at(role).first + role_ports.at(role).step * counts.at(role)++;
    const auto port = fixed_ports[ports_.size()].value_or(options.standard_ports ? standard_port : 0);
    const auto offsets = node.role == wire::Role::broker ? std::vector{0, vip_port_offset} : std::vector{0};
    try {
      ports_.push_back(std::make_unique<net::Port>(loop, Address{host, port}, offsets));
    } catch (const UserError& error) {
      throw UserError(node.name + " " + error.what());
    }
    node.advertised = {advertised_host, ports_.back()->address().port};
  }
  for (const auto& [name, address] : options.advertised) {
    nodes_[commands::index_of_node(nodes_, name)].advertised = address;
  }
}

JsonArray Servers::list() const {
  JsonArray listed;
  for (size_t i = 0; i < nodes_.size(); ++i) {
    listed.push_back(JsonObject{{"name", nodes_[i].name},
                                {"role", role_ports.at(static_cast<size_t>(nodes_[i].role)).role},
                                {"address", nodes_[i].advertised.to_string()},
                                {"bound", ports_[i]->address().to_string()},
                                {"running", ports_[i]->is_listening()}});
  }
  return listed;
}

std::vector<size_t> Servers::named_in(const Json& arguments) const {
  const Json& names = member(arguments, "node");
  std::vector<size_t> indices;
  for (const Json& name : as_list(names)) {
    const std::string pointer = names.is_array() ? "/node/" + std::to_string(indices.size()) : "/node";
    indices.push_back(within(pointer, [&] { return commands::index_of_node(nodes_, as_text(name)); }));
  }
  return indices;
}

template <class Observer>
std::shared_ptr<Observer> Servers::remembered(std::shared_ptr<Observer> observer) {
  if (sessions_.size() == sessions_.capacity()) {
    std::erase_if(sessions_, [](const auto& session) { return session.expired(); });
  }
  sessions_.push_back(std::dynamic_pointer_cast<faults::Session>(observer));
  return observer;
}

JsonArray Servers::connections() const {
  JsonArray listed;
  for (const auto& entry : sessions_) {
    if (const auto session = entry.lock(); session && session->link().is_open()) {
      JsonObject connection = session->new_event("");
      connection.erase("event");
      connection["client_address"] = session->link().client().to_string();
      listed.push_back(std::move(connection));
    }
  }
  return listed;
}

void Servers::listen(size_t index, faults::Tap& tap) {
  ports_[index]->listen([this, &node = nodes_[index], &tap](const std::shared_ptr<net::Channel>& channel) {
    if (node.role != wire::Role::proxy) {
      return net::remoting_codec(*channel, remembered(tap.accept_remoting(node, channel)));
    }
    return net::grpc_codec(channel, [&](std::shared_ptr<wire::Streams> streams) {
      return remembered(tap.accept_grpc(node, channel, std::move(streams)));
    });
  });
}

void Servers::start_all(faults::Tap& tap) {
  for (size_t index = 0; index < nodes_.size(); ++index) {
    listen(index, tap);
  }
}

void Servers::stop_listening() {
  for (const auto& port : ports_) {
    port->stop();
  }
}

void Servers::start(const Json& arguments, faults::Tap& tap) {
  for (const size_t index : named_in(arguments)) {
    listen(index, tap);
  }
}

void Servers::stop(const Json& arguments, faults::Tap& tap) {
  for (const size_t index : named_in(arguments)) {
    ports_[index]->stop();
    tap.close(nodes_[index].name);
  }
  tap.back_end.command("forget", arguments);
}

void Servers::black_hole(const Json& arguments, faults::Tap& tap) const {
  for (const size_t index : named_in(arguments)) {
    tap.silence(nodes_[index].name);
  }
}

}  // namespace rmqconform
