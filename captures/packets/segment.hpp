#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <string_view>

#include "base/address.hpp"
#include "captures/packets/packet.hpp"

namespace rmqconform::captures {

namespace tcp_flag {
constexpr uint8_t fin = 1;
constexpr uint8_t syn = 2;
constexpr uint8_t rst = 4;
constexpr uint8_t psh = 8;
constexpr uint8_t ack = 16;
}  // namespace tcp_flag

namespace ether_type {
constexpr uint16_t ipv4 = 0x0800;
constexpr uint16_t ipv6 = 0x86DD;
}  // namespace ether_type

struct Endpoint {
  std::array<uint64_t, 2> ip{};  // In network order. IPv4 is mapped into IPv6.
  uint16_t port = 0;

  void set_ip(std::string_view bytes);  // 4 or 16 of them.
  Address address() const;
  auto operator<=>(const Endpoint&) const = default;
};

// One direction of a TCP connection.
struct Flow {
  Endpoint from;
  Endpoint to;

  Flow reversed() const { return {to, from}; }
  // The same for both directions.
  Flow connection() const { return from < to ? *this : reversed(); }
  auto operator<=>(const Flow&) const = default;
};

struct Segment {
  Flow flow;
  int64_t time_us = 0;
  uint32_t seq = 0;
  uint32_t ack = 0;
  uint8_t flags = 0;
  std::string_view payload;
  uint32_t cut_bytes = 0;  // Payload that the snap length left out.

  bool has(uint8_t flag) const { return (flags & flag) != 0; }
  // How many sequence numbers it takes.
  uint32_t span() const {
    return static_cast<uint32_t>(payload.size()) + cut_bytes + (has(tcp_flag::syn | tcp_flag::fin) ? 1 : 0);
  }
};

// How far sequence number `to` lies past `from`, allowing for wrap-around.
inline int64_t seq_distance(uint32_t from, uint32_t to) {
  return static_cast<int32_t>(to - from);
}

}  // namespace rmqconform::captures
