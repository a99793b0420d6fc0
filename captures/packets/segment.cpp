#include "captures/packets/segment.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <cstring>

#include "fakes/wire/binary.hpp"

namespace rmqconform::captures {
namespace {

using wire::Reader;

constexpr std::string_view mapped_ipv4_prefix("\0\0\0\0\0\0\0\0\0\0\xff\xff", 12);

bool carries_ip(uint16_t type, Reader& packet) {
  constexpr std::array<uint16_t, 3> vlan_tags = {0x8100, 0x88A8, 0x9100};
  while (std::ranges::find(vlan_tags, type) != vlan_tags.end()) {
    packet.take(2);
    type = packet.read<uint16_t>();
  }
  return type == ether_type::ipv4 || type == ether_type::ipv6;
}

// Leaves `packet` at the IP header, or says why there is none.
std::optional<Skip> pass_link_header(LinkType link, Reader& packet) {
  uint16_t type = ether_type::ipv4;
  switch (link) {
    case LinkType::ethernet:
    case LinkType::linux_cooked:
      packet.take(link == LinkType::ethernet ? 12 : 14);
      type = packet.read<uint16_t>();
      break;
    case LinkType::linux_cooked_2:
      type = packet.read<uint16_t>();
      packet.take(18);
      break;
    case LinkType::bsd_loopback:
    case LinkType::openbsd_loopback:
      packet.take(4);  // An address family, whose numbers differ by system. The IP header says as much.
      break;
    case LinkType::raw_ip:
    case LinkType::ipv4:
    case LinkType::ipv6:
      break;
    default:
      return Skip::unknown_link_packets;
  }
  return carries_ip(type, packet) ? std::nullopt : std::optional(Skip::other_packets);
}

void read_ip(Endpoint& endpoint, std::string_view bytes) {
  auto* ip = reinterpret_cast<char*>(endpoint.ip.data());
  std::ranges::copy(mapped_ipv4_prefix, ip);
  std::ranges::copy(bytes, ip + sizeof endpoint.ip - bytes.size());
}

struct IpPayload {
  uint8_t protocol = IPPROTO_NONE;
  size_t size = 0;  // On the wire.
};

// With segmentation offload, the length of a large outgoing packet can be 0.
size_t size_after_header(size_t stated, size_t header, const Reader& packet, size_t cut_bytes) {
  if (stated != 0 && stated < header) {
    throw DecodeError("a packet is shorter than its header");
  }
  return stated == 0 ? packet.rest().size() + cut_bytes : stated - header;
}

IpPayload read_ipv4(Reader& packet, Flow& flow, size_t cut_bytes) {
  constexpr uint16_t fragment_bits = 0x3FFF;
  const size_t header_size = (packet.read<uint8_t>() & 0xFU) * size_t{4};
  Reader header(packet.take(header_size - 1));
  header.take(1);
  const size_t size = size_after_header(header.read<uint16_t>(), header_size, packet, cut_bytes);
  header.take(2);
  const bool fragment = (header.read<uint16_t>() & fragment_bits) != 0;
  header.take(1);
  const auto protocol = header.read<uint8_t>();
  header.take(2);
  read_ip(flow.from, header.take(sizeof(in_addr)));
  read_ip(flow.to, header.take(sizeof(in_addr)));
  return fragment ? IpPayload{} : IpPayload{protocol, size};
}

IpPayload read_ipv6(Reader& packet, Flow& flow, size_t cut_bytes) {
  packet.take(4);
  const auto stated = packet.read<uint16_t>();
  auto protocol = packet.read<uint8_t>();
  packet.take(1);
  read_ip(flow.from, packet.take(sizeof(in6_addr)));
  read_ip(flow.to, packet.take(sizeof(in6_addr)));
  const size_t before = packet.rest().size();
  while (protocol == IPPROTO_HOPOPTS || protocol == IPPROTO_ROUTING || protocol == IPPROTO_DSTOPTS) {
    protocol = packet.read<uint8_t>();
    packet.take(packet.read<uint8_t>() * size_t{8} + 6);
  }
  return {protocol, size_after_header(stated, before - packet.rest().size(), packet, cut_bytes)};
}

void read_tcp(Reader& packet, size_t size, Segment& segment) {
  constexpr size_t fixed_header = 20;
  constexpr size_t read_so_far = 14;
  constexpr size_t largest_segment = size_t{1} << 20U;
  segment.flow.from.port = packet.read<uint16_t>();
  segment.flow.to.port = packet.read<uint16_t>();
  segment.seq = packet.read<uint32_t>();
  segment.ack = packet.read<uint32_t>();
  const size_t header_size = (packet.read<uint8_t>() >> 4U) * size_t{4};
  segment.flags = packet.read<uint8_t>();
  if (header_size < fixed_header || header_size > size || size > largest_segment) {
    throw DecodeError("a TCP header has the wrong size");
  }
  packet.take(std::min(header_size - read_so_far, packet.rest().size()));
  segment.payload = packet.rest().substr(0, size - header_size);  // Without Ethernet's padding.
  segment.cut_bytes = static_cast<uint32_t>(size - header_size - segment.payload.size());
}

std::optional<Skip> read_segment(const Packet& whole, Segment& segment) {
  Reader packet(whole.bytes);
  if (const auto reason = pass_link_header(whole.link, packet)) {
    return reason;
  }
  // Overlay networks, as in Kubernetes, wrap one IP packet in another.
  IpPayload payload{.protocol = IPPROTO_IPIP};
  while (payload.protocol == IPPROTO_IPIP || payload.protocol == IPPROTO_IPV6) {
    const unsigned version = Reader(packet.rest()).read<uint8_t>() >> 4U;
    if (version != 4 && version != 6) {
      return Skip::other_packets;
    }
    payload = (version == 4 ? read_ipv4 : read_ipv6)(packet, segment.flow, whole.cut_bytes);
  }
  if (payload.protocol != IPPROTO_TCP) {
    return Skip::other_packets;
  }
  read_tcp(packet, payload.size, segment);
  return std::nullopt;
}

}  // namespace

Address Endpoint::address() const {
  const std::string_view bytes(reinterpret_cast<const char*>(ip.data()), sizeof ip);
  const bool ipv4 = bytes.starts_with(mapped_ipv4_prefix);
  std::array<char, INET6_ADDRSTRLEN> host{};
  inet_ntop(ipv4 ? AF_INET : AF_INET6, &bytes[ipv4 ? mapped_ipv4_prefix.size() : 0], host.data(), host.size());
  return {host.data(), port};
}

std::optional<Segment> parse_segment(const Packet& packet, Skipped& skipped) {
  Segment segment{.time_us = packet.time_us};
  try {
    if (const auto reason = read_segment(packet, segment)) {
      skipped.add(*reason);
      return std::nullopt;
    }
  } catch (const DecodeError&) {
    skipped.add(Skip::damaged_packets);
    return std::nullopt;
  }
  return segment;
}

}  // namespace rmqconform::captures
