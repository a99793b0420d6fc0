#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace rmqconform {

struct Address {
  std::string host;  // An IPv6 literal has no brackets.
  uint16_t port = 0;

  bool is_ipv6() const { return host.find(':') != std::string::npos; }
  std::string to_string() const;  // "host:port" or "[host]:port"
  // Also reads an IPv6 literal without brackets, as brokers advertise it.
  static std::optional<Address> parse(std::string_view source);

  bool operator==(const Address&) const = default;
};

}  // namespace rmqconform
