#include "captures/decoding/peer_names.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "fakes/wire/loose_json.hpp"

namespace rmqconform::captures {
namespace {

constexpr size_t most_names = 65536;
constexpr size_t longest_name = 255;
constexpr uint16_t vip_port_distance = 2;

// A broker's default name is its host's, and node names are to hold no address.
bool is_plain_name(std::string_view name) {
  return !name.empty() && name.size() <= longest_name && name.find_first_of(".:") == std::string_view::npos;
}

}  // namespace

void PeerNames::read_brokers(std::string_view body) {
  std::map<Key, std::string> brokers_in_reply;
  const auto add_broker = [&](const Json& broker) {
    for (const auto& member : members(broker, "brokerAddrs")) {
      auto address = Address::parse(as_text(member.value()));
      const std::string name = text(broker, "brokerName");
      if (address && is_plain_name(name)) {
        const std::string node = member.key() == "0" ? name : fmt::format("{}-s{}", name, std::string(member.key()));
        if (const auto [other, is_new] = brokers_in_reply.emplace(key_of(*address), name);
            !is_new && other->second != name) {
          name_proxy(*address);
        }
        name_broker(*address, node, true);
        address->port -= vip_port_distance;
        name_broker(*address, node, false);
      }
    }
  };
  try {
    const Json reply = wire::parse_loose_json(body);
    std::ranges::for_each(items(reply, "brokerDatas"), add_broker);
    for (const auto& entry : members(reply, "brokerAddrTable")) {
      add_broker(entry.value());
    }
  } catch (const DecodeError&) {
    return;  // The exchange itself reports this.
  }
}

// Routes give a proxy's remoting port as the address of every broker.
void PeerNames::name_proxy(const Address& address) {
  if (const auto found = nodes_.find(key_of(address)); found != nodes_.end() && !found->second.is_shared) {
    found->second = {.name = next_name(wire::Role::proxy), .is_settled = true, .is_shared = true};
    ++version_;
  }
}

std::string PeerNames::next_name(wire::Role role) {
  constexpr std::array<std::string_view, 3> names = {"nameserver", "unnamed-broker", "proxy"};
  const std::string_view name = names.at(static_cast<size_t>(role));
  const int number = ++counts_[role];
  return number == 1 ? std::string(name) : fmt::format("{}-{}", name, number);
}

void PeerNames::name_broker(const Address& address, std::string_view name, bool overrule) {
  const auto found = nodes_.find(key_of(address));
  if (found == nodes_.end()
          ? nodes_.size() < most_names
          : !found->second.is_shared && (found->second.named ? overrule : found->second.name.starts_with("unnamed"))) {
    nodes_[key_of(address)] = {std::string(name), true, overrule};
    ++version_;
  }
}

void PeerNames::add_server(const Address& address, wire::Role role, std::string_view broker) {
  if (role == wire::Role::broker && is_plain_name(broker)) {
    name_broker(address, broker, false);
    return;
  }
  const auto found = nodes_.find(key_of(address));
  // A port that was taken for a broker's VIP port can turn out to be another server's.
  const bool mistaken = found != nodes_.end() && found->second.named && role != wire::Role::broker;
  if (mistaken || (found == nodes_.end() && nodes_.size() < most_names)) {
    nodes_[key_of(address)] = {.name = next_name(role), .is_settled = role != wire::Role::broker};
    ++version_;
  }
}

std::string PeerNames::name_of(const Address& server) const {
  const auto found = nodes_.find(key_of(server));
  return found != nodes_.end() ? found->second.name : "unnamed-broker";
}

bool PeerNames::is_settled(const Address& server) const {
  const auto found = nodes_.find(key_of(server));
  return found != nodes_.end() && found->second.is_settled;
}

std::map<std::string, std::string> PeerNames::nodes() const {
  std::map<std::string, std::string> all;
  for (const auto& [key, entry] : nodes_) {
    all[Address{key.first, key.second}.to_string()] = entry.name;
  }
  return all;
}

void PeerNames::add_client(std::string_view id, const Address& address) {
  if (clients_.size() < most_names) {
    clients_.emplace(address.host, id.substr(0, longest_name));
  }
}

bool PeerNames::host_has_client(const std::string& host, std::string_view id_glob) const {
  for (auto client = clients_.lower_bound({host, ""}); client != clients_.end() && client->first == host; ++client) {
    if (glob_matches(id_glob, client->second)) {
      return true;
    }
  }
  return false;
}

std::vector<SeenClient> PeerNames::clients() const {
  std::vector<SeenClient> all;
  for (const auto& [host, id] : clients_) {
    all.push_back({id, host});
  }
  return all;
}

}  // namespace rmqconform::captures
