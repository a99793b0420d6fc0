#include "captures/packets/skipped.hpp"

#include <fmt/format.h>
#include "base/counted.hpp"

namespace rmqconform::captures {
namespace {

struct SkipWording {
  Skip reason;
  std::string_view one;
  std::string_view many;
  std::string_view why;
};

constexpr auto skip_wordings = std::to_array<SkipWording>({
    {Skip::other_packets, "packet", "packets", "not TCP, or an IP fragment"},
    {Skip::unknown_link_packets, "packet", "packets",
     "the link type is not Ethernet, Linux cooked, BSD loopback or raw IP"},
    {Skip::damaged_packets, "packet", "packets", "the IP or TCP header is cut short or wrong"},
    {Skip::repeated_packets, "packet", "packets", "retransmitted, captured twice, or too late"},
    {Skip::missing_bytes, "byte", "bytes", "in packets that the capture lacks; give tcpdump a larger buffer with -B"},
    {Skip::snapped_bytes, "byte", "bytes", "cut off by the snap length; capture with tcpdump -s 0"},
    {Skip::tls_bytes, "byte", "bytes", "encrypted with TLS; `rmqconform capture record` can record such a client"},
    {Skip::foreign_bytes, "byte", "bytes", "on connections with no RocketMQ frame"},
    {Skip::unframed_bytes, "byte", "bytes", "in frames that the capture has only a part of"},
    {Skip::replies_without_request, "reply", "replies", "the request is not in the capture"},
    {Skip::unknown_calls, "HTTP/2 call", "HTTP/2 calls", "another service's, or its method is unknown"},
    {Skip::forgotten_requests, "wait for a reply", "waits for a reply", "too many requests were open at once"},
    {Skip::forgotten_connections, "idle connection", "idle connections", "too many were open at once"},
});

}  // namespace

std::vector<std::string> Skipped::explain() const {
  std::vector<std::string> lines = broken_files_;
  for (const SkipWording& wording : skip_wordings) {
    if (const uint64_t amount = count(wording.reason); amount > 0) {
      lines.push_back(fmt::format("{}: {}", counted(amount, wording.one, wording.many), wording.why));
    }
  }
  return lines;
}

}  // namespace rmqconform::captures
