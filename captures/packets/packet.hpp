#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

namespace rmqconform::captures {

enum class Sender : uint8_t { client, server };

// By their numbers in a capture file.
enum class LinkType : uint16_t {
  bsd_loopback = 0,
  ethernet = 1,
  old_raw_ip = 12,
  raw_ip = 101,
  openbsd_loopback = 108,
  linux_cooked = 113,
  ipv4 = 228,
  ipv6 = 229,
  linux_cooked_2 = 276,
};

struct Packet {
  int64_t time_us = 0;
  LinkType link = LinkType::ethernet;
  std::string_view bytes;
  size_t cut_bytes = 0;  // What the snap length left out.
};

// Gives nothing at the end. A packet's bytes last until the next call.
using PacketSource = std::function<std::optional<Packet>()>;

}  // namespace rmqconform::captures
