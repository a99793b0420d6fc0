#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

#include "captures/decoding/reader.hpp"
#include "fakes/wire/back_end.hpp"

namespace rmqconform::captures {

// Who is who in a capture, as its traffic shows. Nodes are named as the fake names its own.
class PeerNames {
 public:
  // Learns the brokers in the reply to a route or cluster query.
  void read_brokers(std::string_view body);
  // `broker` is the name that a request gave the server, if any.
  void add_server(const Address& address, wire::Role role, std::string_view broker = {});
  bool is_server(const Address& address) const { return nodes_.contains(key_of(address)); }
  std::string name_of(const Address& server) const;
  // False for a broker that no route has named yet.
  bool is_settled(const Address& server) const;
  // It goes up whenever a name may have changed.
  uint64_t version() const { return version_; }
  std::map<std::string, std::string> nodes() const;

  void add_client(std::string_view id, const Address& address);
  bool host_has_client(const std::string& host, std::string_view id_glob) const;
  std::vector<SeenClient> clients() const;

 private:
  using Key = std::pair<std::string, uint16_t>;
  struct Entry {
    std::string name;
    bool named = false;  // By the traffic, and not by us.
    bool is_settled = false;
    bool is_shared = false;  // By several brokers.
  };
  static Key key_of(const Address& address) { return {address.host, address.port}; }
  std::string next_name(wire::Role role);
  void name_proxy(const Address& address);
  void name_broker(const Address& address, std::string_view name, bool overrule);

  std::map<Key, Entry> nodes_;
  uint64_t version_ = 1;
  std::map<wire::Role, int> counts_;
  std::set<std::pair<std::string, std::string>> clients_;  // Host and id.
};

}  // namespace rmqconform::captures
