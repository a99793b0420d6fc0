#include "captures/streams/segment_queue.hpp"

namespace rmqconform::captures {
namespace {

// Long enough for several retransmission timeouts.
constexpr int64_t read_ahead_us = 10'000'000;
constexpr size_t read_ahead_bytes = size_t{32} << 20U;
constexpr size_t held_segment_overhead = 256;
constexpr uint32_t overlap_reach = uint32_t{1} << 20U;

}  // namespace

void SegmentQueue::Held::own_payload() {
  if (segment.payload.data() != bytes.data()) {
    bytes = segment.payload;
    segment.payload = bytes;
  }
}

const Segment* SegmentQueue::next() {
  while (!ahead_.empty()) {
    Held& first = ahead_.front();
    const bool taken = first.taken;
    if (first.place) {
      index_.erase(*first.place);
    }
    ahead_bytes_ -= first.bytes.size() + held_segment_overhead;
    current_ = std::move(first);
    current_.segment.payload = current_.bytes;
    ahead_.pop_front();
    if (!taken) {
      return &current_.segment;
    }
  }
  const auto segment = read();
  if (!segment) {
    return nullptr;
  }
  current_.segment = *segment;
  return &current_.segment;
}

void SegmentQueue::keep_current() {
  current_.own_payload();
}

const Segment* SegmentQueue::take_early(const Flow& flow, uint32_t seq, uint32_t& resume) {
  const auto fills = [&](Index::iterator found) {
    return found != index_.end() && seq_distance(seq, found->first.second) <= 0;
  };
  auto found = first_near(flow, seq);
  while (!fills(found) && read_ahead()) {
    if (ahead_.back().segment.flow == flow) {
      found = first_near(flow, seq);
    }
  }
  if (!fills(found)) {
    if (found != index_.end() && seq_distance(found->first.second, resume) > 0) {
      resume = found->first.second;
    }
    return nullptr;
  }
  Held& held = *found->second;
  index_.erase(found);
  held.place.reset();
  held.taken = true;
  return &held.segment;
}

std::optional<Segment> SegmentQueue::read() {
  while (!ended_) {
    const auto packet = packets_();
    if (!packet) {
      ended_ = true;
      parser_.finish();
      break;
    }
    ++packet_count_;
    if (auto segment = parser_.parse(*packet)) {
      nat_.translate(*segment);
      return segment;
    }
  }
  return std::nullopt;
}

bool SegmentQueue::read_ahead() {
  if (ahead_bytes_ > read_ahead_bytes ||
      (!ahead_.empty() && ahead_.back().segment.time_us - now_us() > read_ahead_us)) {
    return false;
  }
  const auto segment = read();
  if (!segment) {
    return false;
  }
  Held& held = ahead_.emplace_back(Held{.segment = *segment});
  held.own_payload();
  ahead_bytes_ += held.bytes.size() + held_segment_overhead;
  if (segment->span() > 0 && !segment->has(tcp_flag::syn | tcp_flag::rst)) {
    held.place = index_.emplace(std::pair(segment->flow, segment->seq), &held);
  }
  return true;
}

// The flow's first segment, counting from a little before `seq` and wrapping around.
SegmentQueue::Index::iterator SegmentQueue::first_near(const Flow& flow, uint32_t seq) {
  for (const uint32_t start : {seq - overlap_reach, uint32_t{0}}) {
    if (const auto found = index_.lower_bound({flow, start}); found != index_.end() && found->first.first == flow) {
      return seq_distance(seq - overlap_reach, found->first.second) >= 0 ? found : index_.end();
    }
  }
  return index_.end();
}

}  // namespace rmqconform::captures
