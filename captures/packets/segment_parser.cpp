#include "captures/packets/segment_parser.hpp"

#include <netinet/in.h>

#include <algorithm>
#include <initializer_list>

#include "fakes/wire/binary.hpp"

namespace rmqconform::captures {
namespace {

using wire::Reader;

constexpr size_t ipv4_header_bytes = 20;
constexpr size_t ipv6_header_bytes = 40;
constexpr size_t tcp_header_bytes = 20;
constexpr uint16_t vlan_type = 0x8100;
constexpr uint16_t geneve_port = 6081;

bool is_one_of(unsigned value, std::initializer_list<unsigned> values) {
  return std::ranges::find(values, value) != values.end();
}

// Zero past the end.
unsigned word_at(std::string_view bytes, size_t place) {
  return place + 2 <= bytes.size() ? Reader(bytes.substr(place)).read<uint16_t>() : 0;
}

bool is_vxlan(unsigned port, std::string_view payload) {
  constexpr unsigned has_network_id = 0x0800;
  constexpr size_t inner_type_place = 20;
  return is_one_of(port, {4789, 4790, 8472})
             ? (word_at(payload, 0) & has_network_id) != 0
             : word_at(payload, 0) == has_network_id && word_at(payload, 2) == 0 &&
                   is_one_of(word_at(payload, inner_type_place), {ether_type::ipv4, ether_type::ipv6, vlan_type});
}

// WireGuard's data messages on any port, and IPsec and OpenVPN on theirs. Their keep-alives are too short to matter.
bool is_encrypted_tunnel(unsigned from, unsigned to, Payload payload) {
  constexpr size_t shortest_data = 64;
  return payload.size() >= shortest_data && (payload.bytes.starts_with(std::string_view("\4\0\0\0", 4)) ||
                                             is_one_of(from, {4500, 1194}) || is_one_of(to, {4500, 1194}));
}

bool carries_no_tcp(uint8_t protocol) {
  constexpr unsigned ospf = 89;
  constexpr unsigned vrrp = 112;
  return is_one_of(protocol,
                   {IPPROTO_ICMP, IPPROTO_ICMPV6, IPPROTO_IGMP, IPPROTO_NONE, IPPROTO_PIM, IPPROTO_SCTP, ospf, vrrp});
}

// Whether an IP header starts here that has a TCP header after it, and a length that ends where the packet does.
bool starts_tcp_packet(Payload rest) {
  constexpr size_t most_padding = 10;
  constexpr size_t urgent_pointer_place = 18;
  const unsigned first = word_at(rest.bytes, 0) >> 8U;
  const bool ipv4 = first == 0x45;
  const size_t header = ipv4 ? ipv4_header_bytes : ipv6_header_bytes;
  if ((!ipv4 && first >> 4U != 6) || rest.bytes.size() < header + tcp_header_bytes) {
    return false;
  }
  const size_t size = ipv4 ? word_at(rest.bytes, 2) : word_at(rest.bytes, 4) + header;
  return rest.bytes[ipv4 ? 9 : 6] == IPPROTO_TCP && size <= rest.size() && size + most_padding >= rest.size() &&
         word_at(rest.bytes, header + urgent_pointer_place) == 0;
}

// Goes through one packet's headers. Each function reads one header, and calls the function for the next.
class HeaderWalk {
 public:
  HeaderWalk(const Packet& packet, FragmentTable& fragments)
      : rest_(packet.bytes), cut_bytes_(packet.cut_bytes), fragments_(fragments) {
    segment_.time_us = packet.time_us;
  }

  void link(LinkType link) {
    switch (link) {
      case LinkType::linux_cooked:
        rest_.take(2);
        return ethernet();
      case LinkType::ethernet:
        return ethernet();
      case LinkType::linux_cooked_2: {
        const auto type = rest_.read<uint16_t>();
        rest_.take(18);
        return by_ether_type(type);
      }
      case LinkType::bsd_loopback:
      case LinkType::openbsd_loopback:
        rest_.take(4);  // An address family, whose numbers differ by system. The IP header says as much.
        return ip();
      case LinkType::old_raw_ip:
      case LinkType::raw_ip:
      case LinkType::ipv4:
      case LinkType::ipv6:
        return ip();
    }
    search(Skip::unknown_link_packets);
  }

  // A fragment that completes nothing yet has neither.
  std::optional<Segment> segment() const { return found_ ? std::optional(segment_) : std::nullopt; }
  std::optional<Skip> skip() const { return skip_; }

 private:
  Payload payload() const { return {rest_.rest(), cut_bytes_}; }

  void go_deeper() {
    constexpr int most_headers = 32;
    if (++depth_ > most_headers) {
      throw DecodeError("tunnels are nested too deeply");
    }
  }

  void ethernet() {
    rest_.take(12);
    by_ether_type(rest_.read<uint16_t>());
  }

  void by_ether_type(uint16_t type) {
    constexpr unsigned lowest_type = 0x0600;  // Below it is a length, as in spanning tree's frames.
    constexpr unsigned bridged_ethernet = 0x6558;
    constexpr unsigned macsec = 0x88E5;
    // ARP, RARP, flow control, link aggregation, PPPoE discovery, 802.1X, LLDP, PTP and loop detection.
    const auto others = {0x0806U, 0x8035U, 0x8808U, 0x8809U, 0x8863U, 0x888EU, 0x88CCU, 0x88F7U, 0x9000U};
    go_deeper();
    if (type == ether_type::ipv4 || type == ether_type::ipv6) {
      ip();
    } else if (is_one_of(type, {vlan_type, 0x88A8, 0x9100})) {
      rest_.take(2);
      by_ether_type(rest_.read<uint16_t>());
    } else if (type == bridged_ethernet) {
      ethernet();
    } else if (is_one_of(type, others)) {
      skip_ = Skip::other_packets;
    } else {
      search(type < lowest_type ? Skip::other_packets
             : type == macsec   ? Skip::encrypted_packets
                                : Skip::unknown_protocol_packets);
    }
  }

  void ip() {
    go_deeper();
    const unsigned version = Reader(rest_.rest()).read<uint8_t>() >> 4U;
    if (version == 4) {
      ipv4();
    } else if (version == 6) {
      ipv6();
    } else {
      search(Skip::unknown_protocol_packets);
    }
  }

  // Drops any padding after the IP packet. With segmentation offload, a large packet's stated length can be 0.
  void limit_to(size_t stated, size_t header) {
    if (stated != 0 && stated < header) {
      throw DecodeError("a packet is shorter than its header");
    }
    const size_t size = stated == 0 ? payload().size() : stated - header;
    rest_ = Reader(rest_.rest().substr(0, size));
    cut_bytes_ = size - rest_.rest().size();
  }

  void ipv4() {
    constexpr unsigned more_fragments = 0x2000;
    const size_t header_size = (rest_.read<uint8_t>() & 0xFU) * size_t{4};
    Reader header(rest_.take(header_size - 1));
    header.take(1);
    limit_to(header.read<uint16_t>(), header_size);
    const auto id = header.read<uint16_t>();
    const auto fragment = header.read<uint16_t>();
    header.take(1);
    const auto protocol = header.read<uint8_t>();
    header.take(2);
    segment_.flow.from.set_ip(header.take(sizeof(in_addr)));
    segment_.flow.to.set_ip(header.take(sizeof(in_addr)));
    join_fragments(id, protocol, fragment % more_fragments * size_t{8}, (fragment & more_fragments) == 0);
  }

  void ipv6() {
    rest_.take(4);
    const auto stated = rest_.read<uint16_t>();
    const auto protocol = rest_.read<uint8_t>();
    rest_.take(1);
    segment_.flow.from.set_ip(rest_.take(sizeof(in6_addr)));
    segment_.flow.to.set_ip(rest_.take(sizeof(in6_addr)));
    limit_to(stated, 0);
    by_protocol(protocol);
  }

  void join_fragments(uint32_t id, uint8_t protocol, size_t offset, bool is_last) {
    if (offset != 0 || !is_last) {
      const auto whole = fragments_.add({segment_.flow, id, protocol, offset, is_last, payload(), segment_.time_us});
      if (!whole) {
        return;
      }
      rest_ = Reader(whole->bytes);
      cut_bytes_ = whole->cut_bytes;
    }
    by_protocol(protocol);
  }

  void by_protocol(uint8_t protocol) {
    go_deeper();
    switch (protocol) {
      case IPPROTO_TCP:
        return tcp();
      case IPPROTO_UDP:
        return udp();
      case IPPROTO_GRE:
        return gre();
      case IPPROTO_IPIP:
      case IPPROTO_IPV6:
        return ip();
      case IPPROTO_HOPOPTS:
      case IPPROTO_ROUTING:
      case IPPROTO_DSTOPTS:
      case IPPROTO_AH: {
        const auto next = rest_.read<uint8_t>();
        rest_.take(rest_.read<uint8_t>() * size_t{protocol == IPPROTO_AH ? 4U : 8U} + 6);
        return by_protocol(next);
      }
      case IPPROTO_FRAGMENT: {
        const auto next = rest_.read<uint8_t>();
        rest_.take(1);
        const auto place = rest_.read<uint16_t>();
        return join_fragments(rest_.read<uint32_t>(), next, place & ~7U, (place & 1U) == 0);
      }
      default:
        if (carries_no_tcp(protocol)) {
          skip_ = Skip::other_packets;
        } else {
          search(protocol == IPPROTO_ESP ? Skip::encrypted_packets : Skip::unknown_protocol_packets);
        }
    }
  }

  void udp() {
    const auto from = rest_.read<uint16_t>();
    const auto to = rest_.read<uint16_t>();
    rest_.take(4);
    if (is_vxlan(to, rest_.rest())) {
      // VXLAN-GPE names what it carries: 1 and 2 are the versions of IP.
      const std::string_view header = rest_.take(8);
      (word_at(header, 0) & 0x0400U) != 0 && (header[3] == 1 || header[3] == 2) ? ip() : ethernet();
    } else if (to == geneve_port) {
      const size_t option_bytes = (rest_.read<uint16_t>() >> 8U & 0x3FU) * size_t{4};
      const auto type = rest_.read<uint16_t>();
      rest_.take(4 + option_bytes);
      by_ether_type(type);
    } else {
      search(is_encrypted_tunnel(from, to, payload()) ? Skip::encrypted_packets : Skip::other_packets);
    }
  }

  void gre() {
    constexpr unsigned has_checksum = 0x8000;
    constexpr unsigned has_key = 0x2000;
    constexpr unsigned has_sequence = 0x1000;
    constexpr unsigned erspan_1_or_2 = 0x88BE;
    constexpr unsigned erspan_3 = 0x22EB;
    const auto flags = rest_.read<uint16_t>();
    const auto type = rest_.read<uint16_t>();
    for (const unsigned field : {has_checksum, has_key, has_sequence}) {
      rest_.take((flags & field) != 0 ? 4 : 0);
    }
    if (type == erspan_1_or_2) {
      rest_.take((flags & has_sequence) != 0 ? 8 : 0);
      ethernet();
    } else if (type == erspan_3) {
      const unsigned last_word = word_at(rest_.take(12), 10);
      rest_.take((last_word & 1U) != 0 ? 8 : 0);
      (last_word >> 10U & 0x1FU) == 0 ? ethernet() : ip();
    } else {
      by_ether_type(type);
    }
  }

  // Reads what any other wrapping holds in the clear, such as MPLS, PPPoE, GTP-U, TZSP or NFLOG.
  void search(Skip otherwise) {
    constexpr size_t longest_wrapping = 256;
    const std::string_view bytes = rest_.rest();
    for (size_t start = 0; start < std::min(bytes.size(), longest_wrapping); ++start) {
      if (starts_tcp_packet({bytes.substr(start), cut_bytes_})) {
        rest_.take(start);
        return ip();
      }
    }
    const bool shows_rocketmq = bytes.find("\"opaque\":") != std::string_view::npos ||
                                bytes.find("/apache.rocketmq.v2.") != std::string_view::npos;
    skip_ = shows_rocketmq && otherwise == Skip::other_packets ? Skip::unknown_protocol_packets : otherwise;
  }

  void tcp() {
    constexpr size_t read_so_far = 14;
    constexpr size_t largest_segment = size_t{1} << 20U;
    const size_t size = payload().size();
    segment_.flow.from.port = rest_.read<uint16_t>();
    segment_.flow.to.port = rest_.read<uint16_t>();
    segment_.seq = rest_.read<uint32_t>();
    segment_.ack = rest_.read<uint32_t>();
    const size_t header_size = (rest_.read<uint8_t>() >> 4U) * size_t{4};
    segment_.flags = rest_.read<uint8_t>();
    if (header_size < tcp_header_bytes || header_size > size || size > largest_segment) {
      throw DecodeError("a TCP header has the wrong size");
    }
    rest_.take(std::min(header_size - read_so_far, rest_.rest().size()));
    segment_.payload = rest_.rest();
    segment_.cut_bytes = static_cast<uint32_t>(size - header_size - segment_.payload.size());
    found_ = true;
  }

  Reader rest_;
  size_t cut_bytes_;
  FragmentTable& fragments_;
  Segment segment_;
  bool found_ = false;
  std::optional<Skip> skip_;
  int depth_ = 0;
};

bool may_hold_tcp(uint8_t protocol, std::string_view start) {
  constexpr size_t udp_header_bytes = 8;
  if (protocol != IPPROTO_UDP || start.size() < udp_header_bytes) {
    return !carries_no_tcp(protocol);
  }
  const unsigned to = word_at(start, 2);
  const std::string_view payload = start.substr(udp_header_bytes);
  return is_vxlan(to, payload) || to == geneve_port || is_encrypted_tunnel(word_at(start, 0), to, {payload});
}

}  // namespace

SegmentParser::SegmentParser(Skipped& skipped)
    : skipped_(skipped), fragments_([&skipped](uint8_t protocol, std::string_view start, size_t size) {
        skipped.add_one(may_hold_tcp(protocol, start) ? Skip::incomplete_fragments : Skip::other_packets, size);
      }) {}

std::optional<Segment> SegmentParser::parse(const Packet& packet) {
  const size_t size = packet.bytes.size() + packet.cut_bytes;
  HeaderWalk walk(packet, fragments_);
  try {
    walk.link(packet.link);
  } catch (const DecodeError&) {
    skipped_.add_one(Skip::damaged_packets, size);
  }
  if (const auto reason = walk.skip()) {
    skipped_.add_one(*reason, size);
  }
  return walk.segment();
}

}  // namespace rmqconform::captures
