#include "fakes/cluster/servers.hpp"

#include <algorithm>
#include <array>

#include "base/errors.hpp"
#include "base/text.hpp"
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
constexpr int proxy_remoting_port = 8080;

std::unique_ptr<net::Port> bound_port(net::Loop& loop, const std::string& name, const Address& address,
                                      const std::vector<int>& offsets) {
  try {
    return std::make_unique<net::Port>(loop, address, offsets);
  } catch (const UserError& error) {
    throw UserError(name + " " + error.what());
  }
}

template <class Value>
void require_known_names(const std::map<std::string, Value>& given, const std::vector<std::string>& known) {
  for (const auto& [name, value] : given) {
    if (std::ranges::count(known, name) == 0) {
      throw ValueError("", unknown_name("node", name, known));
    }
  }
}

std::string listen_host_of(const ClusterOptions& options) {
  const bool by_default = options.listen_host == ClusterOptions().listen_host;
  return by_default && flag(options.description, "ipv6") ? "::1" : options.listen_host;
}

}  // namespace

Servers::Servers(net::Loop& loop, std::vector<wire::Node> nodes, const ClusterOptions& options)
    : nodes_(std::move(nodes)) {
  const std::string host = listen_host_of(options);
  const std::string advertised_host =
      options.advertised_host.empty() ? net::host_to_connect_to(host) : options.advertised_host;
  std::vector<std::string> port_names;
  // Returns the port, and its address in routes.
  const auto bind = [&](const std::string& name, int standard_port, const std::vector<int>& offsets) {
    port_names.push_back(name);
    const auto fixed = options.ports.find(name);
    const auto usual = static_cast<uint16_t>(options.standard_ports ? standard_port : 0);
    auto port = bound_port(loop, name, {host, fixed != options.ports.end() ? fixed->second : usual}, offsets);
    const auto named = options.advertised.find(name);
    Address advertised =
        named != options.advertised.end() ? named->second : Address{advertised_host, port->address().port};
    return std::pair(std::move(port), std::move(advertised));
  };
  std::array<int, role_ports.size()> counts{};
  for (wire::Node& node : nodes_) {
    const auto role = static_cast<size_t>(node.role);
    const int standard_port = role_ports.at(role).first + role_ports.at(role).step * counts.at(role)++;
    Ports& ports = ports_.emplace_back();
    std::tie(ports.main, node.advertised) = bind(
        node.name, standard_port, node.role == wire::Role::broker ? std::vector{0, vip_port_offset} : std::vector{0});
    if (node.role == wire::Role::broker && node.broker_id == 0) {
      node.ip = net::resolve(node.advertised.host).value_or(net::host_to_connect_to(host));
    } else if (node.role == wire::Role::proxy && !options.upstream) {
      const std::string name = node.name + "-remoting";
      try {
        std::tie(ports.remoting, node.remoting_advertised) =
            bind(name, node.name == "proxy" ? proxy_remoting_port : 0, {0});
      } catch (const UserError&) {
        if (options.ports.contains(name)) {
          throw;
        }
        // Many applications have 8080 themselves, and few of them need ours.
        std::tie(ports.remoting, node.remoting_advertised) = bind(name, 0, {0});
      }
    }
  }
  require_known_names(options.ports, port_names);
  require_known_names(options.advertised, port_names);
}

JsonArray Servers::list() const {
  JsonArray listed;
  for (size_t i = 0; i < nodes_.size(); ++i) {
    listed.push_back(JsonObject{{"name", nodes_[i].name},
                                {"role", role_ports.at(static_cast<size_t>(nodes_[i].role)).role},
                                {"address", nodes_[i].advertised.to_string()},
                                {"bound", ports_[i].main->address().to_string()},
                                {"running", ports_[i].main->is_listening()}});
    if (const auto& remoting = nodes_[i].remoting_advertised) {
      listed.back().get_object()["remoting_address"] = remoting->to_string();
    }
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
  const wire::Node& node = nodes_[index];
  const net::Port::Accept remoting = [this, &node, &tap](const std::shared_ptr<net::Channel>& channel) {
    return net::remoting_codec(*channel, remembered(tap.accept_remoting(node, channel)));
  };
  const net::Port::Accept grpc = [this, &node, &tap](const std::shared_ptr<net::Channel>& channel) {
    return net::grpc_codec(channel, [&](std::shared_ptr<wire::Streams> streams) {
      return remembered(tap.accept_grpc(node, channel, std::move(streams)));
    });
  };
  const bool takes_proxy_protocol = model::dialect_of(node.server).has_proxy_protocol;
  ports_[index].main->listen(node.role == wire::Role::proxy ? grpc : remoting, takes_proxy_protocol);
  if (ports_[index].remoting) {
    ports_[index].remoting->listen(remoting, takes_proxy_protocol);
  }
}

void Servers::start_all(faults::Tap& tap) {
  for (size_t index = 0; index < nodes_.size(); ++index) {
    listen(index, tap);
  }
}

void Servers::Ports::stop() const {
  main->stop();
  if (remoting) {
    remoting->stop();
  }
}

void Servers::stop_listening() {
  for (const auto& port : ports_) {
    port.stop();
  }
}

void Servers::start(const Json& arguments, faults::Tap& tap) {
  for (const size_t index : named_in(arguments)) {
    listen(index, tap);
  }
}

void Servers::stop(const Json& arguments, faults::Tap& tap) {
  for (const size_t index : named_in(arguments)) {
    ports_[index].stop();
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
