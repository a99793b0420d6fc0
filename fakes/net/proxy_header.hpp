#pragma once

#include <optional>
#include <string_view>

#include "base/address.hpp"

namespace rmqconform::net {

// What a load balancer sends first under the PROXY protocol, in version 1 or 2.
struct ProxyHeader {
  size_t size = 0;  // 0 if the connection starts with something else.
  std::optional<Address> client;
};

// Takes a connection's first bytes, and gives nothing until there are enough of them. Throws DecodeError.
std::optional<ProxyHeader> read_proxy_header(std::string_view bytes);

}  // namespace rmqconform::net
