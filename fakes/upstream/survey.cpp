#include "fakes/upstream/survey.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <memory>
#include <tuple>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "fakes/net/port.hpp"
#include "fakes/upstream/admin.hpp"

namespace rmqconform::upstream {
namespace {

Address permitted(const Address& address, std::string_view what, bool allow_remote) {
  if (net::is_loopback(address.host)) {
    return {net::host_to_connect_to(address.host), address.port};
  }
  if (!allow_remote) {
    throw UserError(
        fmt::format("{} is at {}, which is not on this host; add --allow-remote to use it", what, address.to_string()));
  }
  const auto ip = net::resolve(address.host);
  if (!ip) {
    throw UserError(fmt::format("{} is at {}, and that host name is unknown", what, address.to_string()));
  }
  return {*ip, address.port};
}

}  // namespace

std::vector<RealBroker> Survey::masters() const {
  std::vector<RealBroker> found = brokers;
  std::erase_if(found, [](const RealBroker& broker) { return broker.id != 0; });
  return found;
}

Survey survey(const Address& nameserver, const std::optional<Address>& proxy, bool allow_remote) {
  Survey found{.nameserver = permitted(nameserver, "the NameServer", allow_remote)};
  if (proxy) {
    found.proxy = permitted(*proxy, "the proxy", allow_remote);
  }
  Admin admin;
  const wire::Frame reply = admin.require(found.nameserver, {.code = wire::code_of("GET_BROKER_CLUSTER_INFO")});
  found.server = server_version_of_reply(reply.version);
  const Json cluster = body_of(reply);
  for (const auto& broker : members(cluster, "brokerAddrTable")) {
    for (const auto& server : members(broker.value(), "brokerAddrs")) {
      const std::string what = fmt::format("the broker \"{}\"", std::string_view(broker.key()));
      const std::string advertised(as_text(server.value()));
      const auto address = Address::parse(advertised);
      const auto id = to_integer(server.key());
      if (!address || !id) {
        throw UserError(fmt::format("the NameServer gives no usable address for {}", what));
      }
      found.brokers.push_back(
          {std::string(broker.key()), static_cast<int>(*id), advertised, permitted(*address, what, allow_remote)});
    }
  }
  std::ranges::sort(found.brokers, {}, [](const RealBroker& broker) { return std::tie(broker.name, broker.id); });
  if (found.masters().empty()) {
    throw UserError(fmt::format("the NameServer at {} knows no broker", nameserver.to_string()));
  }
  try {
    if (found.proxy) {
      const probe::Connection reachable(found.proxy->to_string());
    }
  } catch (const probe::Failure& failure) {
    throw UserError(fmt::format("the real cluster's proxy: {}", failure.what()));
  }
  return found;
}

}  // namespace rmqconform::upstream
