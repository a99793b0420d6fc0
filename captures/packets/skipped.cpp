#include "captures/packets/skipped.hpp"

#include <fmt/format.h>

#include "base/counted.hpp"

namespace rmqconform::captures {
namespace {

struct SkipReason {
  Skip reason;
  std::string_view one;
  std::string_view many;
  std::string_view why;
  bool may_be_rocketmq = true;
};

constexpr auto skip_reasons = std::to_array<SkipReason>({
    {Skip::other_packets, "packet", "packets", "not TCP", false},
    {Skip::repeated_packets, "packet", "packets", "retransmitted, captured twice, or too late", false},
    {Skip::foreign_bytes, "byte", "bytes", "on the connections of other services", false},
    {Skip::unknown_link_packets, "packet", "packets", "the link type is unknown, and no TCP was found inside"},
    {Skip::unknown_protocol_packets, "packet", "packets", "in an unknown protocol, which may be a tunnel"},
    {Skip::encrypted_packets, "packet", "packets",
     "in an encrypted tunnel, such as IPsec or WireGuard; capture on the tunnel's own interface"},
    {Skip::damaged_packets, "packet", "packets", "a header is truncated or wrong"},
    {Skip::incomplete_fragments, "IP packet", "IP packets", "the capture lacks some of the fragments"},
    {Skip::missing_bytes, "byte", "bytes", "in packets that the capture lacks; give tcpdump a larger buffer with -B"},
    {Skip::snapped_bytes, "byte", "bytes", "cut off by the snap length; capture with tcpdump -s 0"},
    {Skip::tls_bytes, "byte", "bytes", "encrypted with TLS; `rmqconform capture record` can record such a client"},
    {Skip::unrecognised_bytes, "byte", "bytes", "on connections that may be RocketMQ, but show no whole frame"},
    {Skip::unframed_bytes, "byte", "bytes", "in frames that the capture has only a part of"},
    {Skip::replies_without_request, "reply", "replies", "the request is not in the capture"},
    {Skip::unknown_calls, "HTTP/2 call", "HTTP/2 calls", "the capture lacks the method"},
    {Skip::forgotten_requests, "wait for a reply", "waits for a reply", "too many requests were open at once"},
    {Skip::forgotten_connections, "idle connection", "idle connections", "too many were open at once"},
});

}  // namespace

void Skipped::add(Skip reason, uint64_t count, uint64_t bytes) {
  Amount& amount = amounts_.at(static_cast<size_t>(reason));
  amount.count += count;
  amount.bytes += bytes;
}

void Skipped::add(const Skipped& more) {
  for (const SkipReason& row : skip_reasons) {
    const Amount& amount = more.amounts_.at(static_cast<size_t>(row.reason));
    add(row.reason, amount.count, amount.bytes);
  }
}

void Skipped::add_broken_file(std::string name, std::string cause) {
  broken_files_.emplace_back(std::move(name), std::move(cause));
}

uint64_t Skipped::unread_bytes() const {
  uint64_t bytes = 0;
  for (const SkipReason& row : skip_reasons) {
    bytes += row.may_be_rocketmq ? amounts_.at(static_cast<size_t>(row.reason)).bytes : 0;
  }
  return bytes;
}

std::vector<std::string> Skipped::explain() const {
  return lines(false);
}

std::vector<std::string> Skipped::explain_unread() const {
  return lines(true);
}

std::vector<std::string> Skipped::lines(bool only_unread) const {
  std::vector<std::string> all;
  all.reserve(broken_files_.size());
  for (const auto& [name, cause] : broken_files_) {
    all.push_back(fmt::format("the rest of {} {}", only_unread ? "a file" : name, cause));
  }
  for (const SkipReason& row : skip_reasons) {
    if (const uint64_t amount = count(row.reason); amount > 0 && (row.may_be_rocketmq || !only_unread)) {
      all.push_back(fmt::format("{}: {}", counted(amount, row.one, row.many), row.why));
    }
  }
  return all;
}

}  // namespace rmqconform::captures
