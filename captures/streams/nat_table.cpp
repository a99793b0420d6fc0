#include "captures/streams/nat_table.hpp"

#include <cstdlib>

namespace rmqconform::captures {

void NatTable::translate(Segment& segment) {
  constexpr int compared_segments = 8;
  constexpr size_t compared_bytes = 64;
  constexpr int64_t longest_delay_us = 500'000;
  constexpr size_t most_entries = 32768;
  const Flow key = segment.flow.connection();
  if (segment.has(tcp_flag::syn)) {
    connections_.erase(key);
    return;
  }
  if (connections_.size() > most_entries) {
    // The few that are translated stay. The others are compared again.
    std::erase_if(connections_, [](const auto& entry) { return !entry.second.original; });
    if (connections_.size() > most_entries / 2) {
      connections_.clear();
    }
  }
  Entry& entry = connections_[key];
  if (!entry.original && !segment.payload.empty() && entry.compared < compared_segments) {
    ++entry.compared;
    if (recent_.size() > most_entries / 4) {
      recent_.clear();
    }
    const std::string_view start = segment.payload.substr(0, compared_bytes);
    Recent& seen = recent_[{segment.seq, segment.ack}];
    // Translation keeps the sequence numbers and the bytes, and changes a host.
    if (!seen.start.empty() && (start.starts_with(seen.start) || seen.start.starts_with(start)) &&
        std::abs(segment.time_us - seen.time_us) <= longest_delay_us &&
        (seen.flow.from.ip != segment.flow.from.ip || seen.flow.to.ip != segment.flow.to.ip)) {
      entry.original = segment.flow == key ? seen.flow : seen.flow.reversed();
      connections_[seen.flow.connection()].compared = compared_segments;
    } else {
      seen = {segment.flow, segment.time_us, std::string(start)};
    }
  }
  if (entry.original) {
    segment.flow = segment.flow == key ? *entry.original : entry.original->reversed();
  }
}

}  // namespace rmqconform::captures
