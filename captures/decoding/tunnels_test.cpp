#include <gmock/gmock.h>
#include <netinet/in.h>

#include <random>

#include "captures/decoding/test_captures.hpp"

namespace rmqconform::captures::test {
namespace {

using Wrap = std::function<std::string(const std::string&)>;

std::string hex(const std::string& digits) {
  return from_hex(digits).value_or("not hex");
}

std::string in_ipv4(uint8_t protocol, const std::string& payload, uint16_t id = 0, uint16_t fragment = 0,
                    const std::string& hosts = hex("0A0000010A000002")) {
  std::string out = hex("4500");
  wire::append(out, static_cast<uint16_t>(20 + payload.size()));
  wire::append(out, id);
  wire::append(out, fragment);
  wire::append(out, static_cast<uint16_t>(0x4000U | protocol));
  return out + hex("0000") + hosts + payload;
}

std::string in_ipv6(uint8_t protocol, const std::string& payload) {
  std::string out = hex("60000000");
  wire::append(out, static_cast<uint16_t>(payload.size()));
  wire::append(out, static_cast<uint16_t>(protocol << 8U));
  return out + std::string(32, '\xFD') + payload;
}

std::string udp_to(uint16_t port, const std::string& payload) {
  std::string out = hex("C001");
  wire::append(out, port);
  wire::append(out, static_cast<uint16_t>(8 + payload.size()));
  return out + hex("0000") + payload;
}

Wrap over_udp(uint16_t port, const std::string& header) {
  return [=](const std::string& packet) { return in_ipv4(IPPROTO_UDP, udp_to(port, hex(header) + packet)); };
}

Wrap over_ip(uint8_t protocol, const std::string& header = {}) {
  return [=](const std::string& packet) { return in_ipv4(protocol, hex(header) + packet); };
}

class Tunnels : public testing::Test {
 protected:
  TestPackets wrapped(const Wrap& wrap) const {
    TestPackets packets;
    for (const TestSegment& segment : segments_) {
      packets.emplace_back(segment.head.time_us, wrap(packet_of(segment)));
    }
    return packets;
  }

  void expect_all_read(const TestPackets& packets) const {
    const Capture capture = decode_packets(packets);
    EXPECT_EQ(contents_of(capture), expected_);
    EXPECT_THAT(capture.summary.skipped.explain_unread(), testing::IsEmpty());
  }

  // Each packet's fragments come in a random order, and some come twice.
  TestPackets fragmented(const std::function<std::vector<std::string>(const std::string&, uint16_t)>& split) const {
    std::mt19937 random(1);
    TestPackets packets;
    uint16_t id = 0;
    for (const TestSegment& segment : segments_) {
      std::vector<std::string> fragments = split(packet_of(segment), ++id);
      fragments.push_back(fragments[random() % fragments.size()]);
      std::ranges::shuffle(fragments, random);
      for (const std::string& fragment : fragments) {
        packets.emplace_back(segment.head.time_us, fragment);
      }
    }
    return packets;
  }

  static std::vector<std::string> ipv4_fragments(const std::string& packet, uint16_t id) {
    std::vector<std::string> fragments;
    for (size_t start = 20; start < packet.size(); start += 96) {
      const auto place = static_cast<uint16_t>((start - 20) / 8 + (start + 96 < packet.size() ? 0x2000 : 0));
      fragments.push_back(in_ipv4(packet[9], packet.substr(start, 96), id, place, packet.substr(12, 8)));
    }
    return fragments;
  }

  TestSegments segments_ = segments_of(recording("lite-ack-without-topic"));
  std::vector<std::string> expected_ = contents_of(decode_segments(segments_));
  std::string ethernet_ = std::string(24, '0') + "0800";
  Wrap vxlan_ = over_udp(4789, "0800000000000100" + ethernet_);
};

TEST_F(Tunnels, EachKindIsRead) {
  const std::map<std::string, Wrap> kinds = {
      {"VXLAN", vxlan_},
      {"VXLAN of Linux, with a VLAN", over_udp(8472, "8800000100000100" + std::string(24, '0') + "810000050800")},
      {"VXLAN on any port", over_udp(48879, "0800000000000100" + ethernet_)},
      {"VXLAN-GPE", over_udp(4790, "0C00000100000100")},
      {"Geneve with options", over_udp(6081, "02006558000001000102030100000000" + ethernet_)},
      {"Geneve with IP", over_udp(6081, "0000080000000100")},
      {"GTP-U", over_udp(2152, "30FF000000000001")},
      {"GRE", over_ip(IPPROTO_GRE, "00000800")},
      {"GRE with Ethernet and all options", over_ip(IPPROTO_GRE, "B0006558" + std::string(24, '1') + ethernet_)},
      {"GRE with MPLS", over_ip(IPPROTO_GRE, "0000884700010140")},
      {"ERSPAN 1", over_ip(IPPROTO_GRE, "000088BE" + ethernet_)},
      {"ERSPAN 2", over_ip(IPPROTO_GRE, "100088BE000000011000000100000000" + ethernet_)},
      {"ERSPAN 3", over_ip(IPPROTO_GRE, "100022EB00000001200000010000000000000001" + std::string(16, '0') + ethernet_)},
      {"IP in IP", over_ip(IPPROTO_IPIP)},
      {"IPv4 in 6in4", [](const std::string& packet) { return in_ipv4(IPPROTO_IPV6, in_ipv6(IPPROTO_IPIP, packet)); }},
      {"VXLAN twice", [&](const std::string& packet) { return vxlan_(vxlan_(packet)); }},
  };
  for (const auto& [name, wrap] : kinds) {
    SCOPED_TRACE(name);
    expect_all_read(wrapped(wrap));
  }
}

TEST_F(Tunnels, FragmentsAreJoinedInAnyOrder) {
  expect_all_read(fragmented(ipv4_fragments));
  expect_all_read(
      fragmented([&](const std::string& packet, uint16_t id) { return ipv4_fragments(vxlan_(packet), id); }));
  expect_all_read(fragmented([](const std::string& packet, uint16_t id) {
    std::vector<std::string> fragments;
    for (size_t start = 0; start < packet.size(); start += 96) {
      std::string header = hex("0400");
      wire::append(header, static_cast<uint16_t>(start + (start + 96 < packet.size() ? 1 : 0)));
      wire::append(header, uint32_t{id});
      fragments.push_back(in_ipv6(IPPROTO_FRAGMENT, header + packet.substr(start, 96)));
    }
    return fragments;
  }));
  // Some senders give every packet the same id.
  TestPackets same_id;
  for (const TestSegment& segment : segments_) {
    for (const std::string& fragment : ipv4_fragments(packet_of(segment), 7)) {
      same_id.emplace_back(segment.head.time_us, fragment);
    }
  }
  expect_all_read(same_id);
}

TEST_F(Tunnels, AMissingFragmentIsCounted) {
  const std::vector<std::string> fragments = ipv4_fragments(in_ipv4(IPPROTO_TCP, std::string(200, 'x')), 1);
  const Skipped skipped = decode_packets({{1, fragments[0]}, {2, fragments[2]}}).summary.skipped;
  EXPECT_EQ(skipped.count(Skip::incomplete_fragments), 1U);
  EXPECT_EQ(skipped.unread_bytes(), 104U);
}

TEST_F(Tunnels, APacketSeenOutsideAndInsideATunnelOrThroughNatIsReadOnce) {
  const Endpoint server = segments_.front().head.flow.to;
  TestPackets tunnelled;
  TestPackets translated;
  for (TestSegment segment : segments_) {
    const int64_t time_us = segment.head.time_us;
    tunnelled.insert(tunnelled.end(), {{time_us, packet_of(segment)}, {time_us + 5, vxlan_(packet_of(segment))}});
    const std::string outside = packet_of(segment);
    const bool is_request = segment.head.flow.to == server;
    Endpoint& pod = is_request ? segment.head.flow.to : segment.head.flow.from;
    pod.set_ip(hex("0AF40107"));
    pod.port = 18081;
    translated.emplace_back(time_us, is_request ? outside : packet_of(segment));
    translated.emplace_back(time_us + 5, is_request ? packet_of(segment) : outside);
  }
  expect_all_read(tunnelled);
  const Capture capture = decode_packets(translated);
  EXPECT_EQ(capture.exchanges.size(), expected_.size());
  EXPECT_EQ(capture.summary.connections, 1U);
  EXPECT_THAT(capture.summary.skipped.explain_unread(), testing::IsEmpty());
}

TEST_F(Tunnels, WhatMayHideRocketMqIsUnreadAndOtherPacketsAreNot) {
  const std::string noise(100, 'n');
  const auto unread = [](const std::string& packet) {
    return decode_packets({{1, packet}}).summary.skipped.unread_bytes();
  };
  EXPECT_EQ(unread(in_ipv4(IPPROTO_ESP, noise)), 120U);
  EXPECT_EQ(unread(over_udp(51820, "04000000")(noise)), 132U);
  EXPECT_EQ(unread(in_ipv4(253, noise)), 120U);
  EXPECT_EQ(unread(over_udp(53, "")(noise)), 0U);
  EXPECT_EQ(unread(in_ipv4(IPPROTO_ICMP, hex("0303000000000000") + packet_of(segments_[3]))), 0U);
  EXPECT_EQ(unread(over_udp(4789, "0800000000000100" + std::string(24, '0') + "0806")(noise)), 0U);
}

// Client and server take turns to send the `messages`.
TestSegments conversation(uint16_t port, const std::vector<std::string>& messages, bool from_start = true) {
  const Flow flow{{{0, 1}, 40000}, {{0, 1}, port}};
  std::array<uint32_t, 2> next = {100, 900};
  TestSegments all;
  if (from_start) {
    all = {{{.flow = flow, .seq = 99, .flags = tcp_flag::syn}},
           {{.flow = flow.reversed(), .seq = 899, .ack = 100, .flags = tcp_flag::syn | tcp_flag::ack}}};
  }
  for (size_t index = 0; index < messages.size(); ++index) {
    const size_t side = index % 2;
    all.push_back(
        {{side == 0 ? flow : flow.reversed(), 0, next.at(side), next.at(1 - side), tcp_flag::ack}, messages[index]});
    next.at(side) += messages[index].size();
  }
  return all;
}

TEST(OtherServices, OnlyConnectionsThatMayBeRocketMqAreUnread) {
  const auto unread = [](const TestSegments& segments, size_t snap_length = SIZE_MAX) {
    return decode_segments(segments, {.snap_length = snap_length}).summary.skipped.unread_bytes();
  };
  const std::string filler(200, 'x');
  const std::string hello = hex("16030100C8") + filler;
  EXPECT_EQ(unread(conversation(8081, {"GET /health HTTP/1.1\r\n\r\n", "HTTP/1.1 200 OK" + filler}), 70), 0U);
  EXPECT_EQ(unread(conversation(7000, {"*1\r\n$4\r\nPING\r\n", "+PONG\r\n"}, false)), 0U);
  EXPECT_EQ(unread(conversation(443, {hello, hello})), 0U);
  EXPECT_EQ(unread(conversation(8443, {hello + "\x08http/1.1", hello})), 0U);
  EXPECT_EQ(unread(conversation(8081, {hello, hello})), 410U);
  EXPECT_EQ(unread(conversation(10911, {filler, filler})), 400U);
  EXPECT_EQ(unread(conversation(7000, {filler}, false)), 200U);
  EXPECT_EQ(unread(conversation(7000, {hex("000000CC000000C8") + "{\"code\"" + filler}), 60), 215U);
}

TEST(OtherServices, AProxyProtocolHeaderIsNoLoss) {
  TestSegments segments = segments_of(recording("lite-ack-without-topic"));
  const size_t count = decode_segments(segments).exchanges.size();
  const std::string header = "PROXY TCP4 10.0.0.1 10.0.0.2 40000 8081\r\n";
  const Flow client = segments.front().head.flow;
  bool added = false;
  for (TestSegment& segment : segments) {
    (segment.head.flow == client ? segment.head.seq : segment.head.ack) += added ? header.size() : 0;
    if (segment.head.flow == client && !segment.payload.empty() && !std::exchange(added, true)) {
      segment.payload.insert(0, header);
    }
  }
  const Capture capture = decode_segments(segments);
  EXPECT_EQ(capture.exchanges.size(), count);
  EXPECT_EQ(capture.summary.partial_connections, 0U);
}

TEST(OtherServices, ACaptureOfOneDirectionLacksTheOther) {
  TestSegments segments = segments_of(recording("lite-ack-without-topic"));
  const Flow client = segments.front().head.flow;
  segments.erase(segments.begin(), segments.begin() + 3);
  std::erase_if(segments, [&](const TestSegment& segment) { return segment.head.flow != client; });
  EXPECT_GT(decode_segments(segments).summary.skipped.count(Skip::missing_bytes), 3000U);
}

}  // namespace
}  // namespace rmqconform::captures::test
