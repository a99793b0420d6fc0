#include "captures/packets/segment.hpp"

#include <arpa/inet.h>

#include <algorithm>

namespace rmqconform::captures {
namespace {

constexpr std::string_view mapped_ipv4_prefix("\0\0\0\0\0\0\0\0\0\0\xff\xff", 12);

}  // namespace

void Endpoint::set_ip(std::string_view bytes) {
  auto* place = reinterpret_cast<char*>(ip.data());
  std::ranges::copy(mapped_ipv4_prefix, place);
  std::ranges::copy(bytes, place + sizeof ip - bytes.size());
}

Address Endpoint::address() const {
  const std::string_view bytes(reinterpret_cast<const char*>(ip.data()), sizeof ip);
  const bool ipv4 = bytes.starts_with(mapped_ipv4_prefix);
  std::array<char, INET6_ADDRSTRLEN> host{};
  inet_ntop(ipv4 ? AF_INET : AF_INET6, &bytes[ipv4 ? mapped_ipv4_prefix.size() : 0], host.data(), host.size());
  return {host.data(), port};
}

}  // namespace rmqconform::captures
