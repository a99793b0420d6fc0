#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/address.hpp"
#include "base/server_version.hpp"

namespace rmqconform::upstream {

struct RealBroker {
  std::string name;
  int id = 0;              // 0 for a master.
  std::string advertised;  // As the NameServer writes it.
  Address address;
};

// The servers of a real cluster that we may connect to, with hosts as IP literals.
struct Survey {
  Address nameserver;
  std::optional<Address> proxy;
  std::vector<RealBroker> brokers;  // By name and id.
  ServerVersion server = ServerVersion::v5_5;

  std::vector<RealBroker> masters() const;
};

// Asks the NameServer for its brokers. Throws a UserError if it or the proxy does not answer, or, before connecting,
// at a remote host that `allow_remote` does not permit.
Survey survey(const Address& nameserver, const std::optional<Address>& proxy, bool allow_remote);

}  // namespace rmqconform::upstream
