#pragma once

#include <deque>
#include <map>
#include <string>

#include "captures/packets/segment_parser.hpp"
#include "captures/streams/nat_table.hpp"

namespace rmqconform::captures {

// A capture's segments in order. When bytes seem to be missing it reads ahead for them, so that a late packet is put
// in its place at once and nothing waits for it while other connections move on.
class SegmentQueue {
 public:
  SegmentQueue(const PacketSource& packets, Skipped& skipped) : packets_(packets), parser_(skipped) {}

  // Null at the end. It and all that take_early() gave last until the next call.
  const Segment* next();

  // Takes a segment of `flow` that starts at or before `seq` out of its turn. If none comes soon, gives null and sets
  // `resume` to the start of the first one after `seq`, should that be sooner. The segment from next() must have been
  // kept first.
  const Segment* take_early(const Flow& flow, uint32_t seq, uint32_t& resume);
  // Makes the segment from next() outlive reading ahead.
  void keep_current();

  int64_t now_us() const { return current_.segment.time_us; }
  uint64_t packets() const { return packet_count_; }

 private:
  struct Held;
  using Index = std::multimap<std::pair<Flow, uint32_t>, Held*>;
  struct Held {
    Segment segment;
    std::string bytes;
    std::optional<Index::iterator> place;
    bool taken = false;

    void own_payload();
  };

  std::optional<Segment> read();
  bool read_ahead();
  Index::iterator first_near(const Flow& flow, uint32_t seq);

  const PacketSource& packets_;
  SegmentParser parser_;
  NatTable nat_;
  Held current_;
  std::deque<Held> ahead_;
  Index index_;
  size_t ahead_bytes_ = 0;
  uint64_t packet_count_ = 0;
  bool ended_ = false;
};

}  // namespace rmqconform::captures
