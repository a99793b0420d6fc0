#pragma once

#include <array>
#include <cstdint>
#include <vector>

// Statistics that take the same memory for any number of events.
namespace rmqconform::captures {

// Some events that are close in time, each with a value.
struct Span {
  int64_t count = 0;
  double from_ms = 0;
  double to_ms = 0;
  double total = 0;
  double max = 0;

  void merge(const Span& other);
  double duration_ms() const { return to_ms - from_ms; }
};

// Events over time, in any order. Those that begin in one time slot share a Span. Slots widen as the events spread.
class Spans {
 public:
  void add(const Span& span);
  void add(double from_ms, double to_ms, double value = 0) { add({1, from_ms, to_ms, value, value}); }

  const std::vector<Span>& slots() const { return slots_; }  // In the order of time.
  double slot_ms() const { return slot_ms_; }
  // All that begin in this time.
  Span between(double from_ms, double to_ms) const;
  // Joins events that are at most `gap_ms` apart.
  std::vector<Span> runs(double gap_ms) const;
  // Like runs(). But if the events come all through the capture, that is their baseline, and only what stands out from
  // it is given. If nothing does, the result is one Span of them all.
  std::vector<Span> bursts(double gap_ms, double capture_ms) const;
  // A run without the few events at its ends that are far from the others.
  Span without_stragglers(const Span& run) const;

 private:
  int64_t slot_of(const Span& span) const { return static_cast<int64_t>(span.from_ms / slot_ms_); }

  std::vector<Span> slots_;
  double slot_ms_ = 50;
};

// Percentiles to within 3%.
class Histogram {
 public:
  void add(double milliseconds);
  void merge(const Histogram& other);

  int64_t count() const { return count_; }
  double max() const { return max_; }
  double percentile(double share) const;

 private:
  static constexpr size_t buckets_in_octave = 12;

  std::array<uint32_t, 32 * buckets_in_octave> buckets_{};
  int64_t count_ = 0;
  double max_ = 0;
};

}  // namespace rmqconform::captures
