#pragma once

#include "captures/packets/fragments.hpp"
#include "captures/packets/skipped.hpp"

namespace rmqconform::captures {

// Finds the TCP segment in a packet, under its link header, tunnels and IP fragmentation.
class SegmentParser {
 public:
  explicit SegmentParser(Skipped& skipped);

  // Gives nothing for a packet that completes no segment, and counts why. The payload lasts until the next call.
  std::optional<Segment> parse(const Packet& packet);
  // Counts the fragments that are left over.
  void finish() { fragments_.finish(); }

 private:
  Skipped& skipped_;
  FragmentTable fragments_;
};

}  // namespace rmqconform::captures
