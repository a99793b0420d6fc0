#include <arpa/inet.h>

#include "captures/packets/segment.hpp"
#include "captures/writing/writer.hpp"
#include "fakes/wire/binary.hpp"

namespace rmqconform::captures {
namespace {

using wire::append;

constexpr size_t largest_written_payload = 32768;
constexpr uint8_t time_to_live = 64;

std::string ip_bytes(const std::string& host, bool ipv6) {
  std::string bytes(ipv6 ? sizeof(in6_addr) : sizeof(in_addr), '\0');
  for (const std::string& literal : {host, "::ffff:" + host, std::string(ipv6 ? "::1" : "127.0.0.1")}) {
    if (inet_pton(ipv6 ? AF_INET6 : AF_INET, literal.c_str(), bytes.data()) == 1) {
      break;
    }
  }
  return bytes;
}

uint16_t internet_checksum(std::initializer_list<std::string_view> parts, uint64_t sum = 0) {
  for (const std::string_view part : parts) {
    for (size_t i = 0; i < part.size(); ++i) {
      sum += uint64_t{static_cast<uint8_t>(part[i])} << (i % 2 == 0 ? 8U : 0U);
    }
  }
  while (sum > UINT16_MAX) {
    sum = (sum & UINT16_MAX) + (sum >> 16U);
  }
  return static_cast<uint16_t>(~sum);
}

void append_ip_header(std::string& out, std::string_view from, std::string_view to, size_t payload_size) {
  constexpr size_t ipv4_header_size = 20;
  constexpr size_t checksum_place = 10;
  const size_t start = out.size();
  if (from.size() == sizeof(in6_addr)) {
    append<uint32_t>(out, 6U << 28U);
    append(out, static_cast<uint16_t>(payload_size));
    append<uint8_t>(out, IPPROTO_TCP);
    append(out, time_to_live);
    out.append(from).append(to);
    return;
  }
  append<uint16_t>(out, 0x4500);  // Version 4, with no options.
  append(out, static_cast<uint16_t>(ipv4_header_size + payload_size));
  append<uint32_t>(out, 0x4000);  // Not to be fragmented.
  append(out, time_to_live);
  append<uint8_t>(out, IPPROTO_TCP);
  append<uint16_t>(out, 0);
  out.append(from).append(to);
  wire::overwrite(out, start + checksum_place, internet_checksum({std::string_view(out).substr(start)}));
}

Sender peer_of(Sender sender) {
  return sender == Sender::client ? Sender::server : Sender::client;
}

}  // namespace

TcpWriter::TcpWriter(std::function<void(std::string_view)> sink) : sink_(std::move(sink)) {
  constexpr uint32_t magic = 0xA1B2C3D4;
  constexpr uint32_t version_2_4 = 0x00020004;
  constexpr uint32_t snap_length = 262144;
  for (const uint32_t word : {magic, version_2_4, 0U, 0U, snap_length, static_cast<uint32_t>(LinkType::ethernet)}) {
    append(packet_, word);
  }
  sink_(packet_);
}

TcpWriter::Conversation TcpWriter::open(const Address& client, const Address& server, int64_t time_us) {
  // Readers tell connections between the same ports apart by their first sequence numbers.
  constexpr uint32_t spread = 0x9E3779B1;
  const uint32_t first_seq = ++conversations_ * spread;
  const bool ipv6 = client.is_ipv6() || server.is_ipv6();
  Conversation conversation;
  conversation.ends_[0] = {ip_bytes(client.host, ipv6), client.port, first_seq};
  conversation.ends_[1] = {ip_bytes(server.host, ipv6), server.port, ~first_seq};
  write_packet(conversation, Sender::client, tcp_flag::syn, {}, time_us);
  write_packet(conversation, Sender::server, tcp_flag::syn | tcp_flag::ack, {}, time_us);
  write_packet(conversation, Sender::client, tcp_flag::ack, {}, time_us);
  return conversation;
}

void TcpWriter::write(Conversation& conversation, Sender sender, std::string_view bytes, int64_t time_us) {
  for (size_t start = 0; start < bytes.size(); start += largest_written_payload) {
    write_packet(conversation, sender, tcp_flag::psh | tcp_flag::ack, bytes.substr(start, largest_written_payload),
                 time_us);
  }
}

void TcpWriter::close(Conversation& conversation, Sender first, int64_t time_us) {
  write_packet(conversation, first, tcp_flag::fin | tcp_flag::ack, {}, time_us);
  write_packet(conversation, peer_of(first), tcp_flag::fin | tcp_flag::ack, {}, time_us);
  write_packet(conversation, first, tcp_flag::ack, {}, time_us);
}

void TcpWriter::write_packet(Conversation& conversation, Sender sender, uint8_t flags, std::string_view bytes,
                             int64_t time_us) {
  constexpr size_t record_header_size = 16;
  constexpr size_t mac_addresses_size = 12;
  constexpr size_t checksum_place = 16;
  constexpr std::string_view largest_window_scale = "\x01\x03\x03\x0e";
  Conversation::End& from = conversation.ends_.at(static_cast<size_t>(sender));
  const Conversation::End& to = conversation.ends_.at(static_cast<size_t>(peer_of(sender)));
  const std::string_view options = (flags & tcp_flag::syn) != 0 ? largest_window_scale : "";
  const size_t header_size = 20 + options.size();

  packet_.clear();
  append(packet_, static_cast<uint32_t>(time_us / 1'000'000));
  append(packet_, static_cast<uint32_t>(time_us % 1'000'000));
  packet_.resize(record_header_size + mac_addresses_size);
  append(packet_, from.ip.size() == sizeof(in_addr) ? ether_type::ipv4 : ether_type::ipv6);
  append_ip_header(packet_, from.ip, to.ip, header_size + bytes.size());
  const size_t start = packet_.size();
  append(packet_, from.port);
  append(packet_, to.port);
  append(packet_, from.next_seq);
  append<uint32_t>(packet_, (flags & tcp_flag::ack) != 0 ? to.next_seq : 0);
  append(packet_, static_cast<uint8_t>(header_size / 4 << 4U));
  append(packet_, flags);
  append<uint16_t>(packet_, UINT16_MAX);
  append<uint32_t>(packet_, 0);
  packet_.append(options).append(bytes);
  const std::string_view segment = std::string_view(packet_).substr(start);
  wire::overwrite(packet_, start + checksum_place,
                  internet_checksum({from.ip, to.ip, segment}, IPPROTO_TCP + segment.size()));
  for (const size_t size_place : {8, 12}) {
    wire::overwrite(packet_, size_place, static_cast<uint32_t>(packet_.size() - record_header_size));
  }
  from.next_seq += Segment{.flags = flags, .payload = bytes}.span();
  sink_(packet_);
}

}  // namespace rmqconform::captures
