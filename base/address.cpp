#include "base/address.hpp"

#include "base/text.hpp"

namespace rmqconform {

std::string Address::to_string() const {
  return (is_ipv6() ? "[" + host + "]" : host) + ":" + std::to_string(port);
}

std::optional<Address> Address::parse(std::string_view source) {
  const size_t colon = source.rfind(':');
  if (colon == std::string_view::npos || colon == 0) {
    return std::nullopt;
  }
  const auto port = to_integer(source.substr(colon + 1));
  if (!port || *port < 0 || *port > UINT16_MAX) {
    return std::nullopt;
  }
  std::string_view host = source.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) {
    host = host.substr(1, host.size() - 2);
  }
  return Address{std::string(host), static_cast<uint16_t>(*port)};
}

}  // namespace rmqconform
