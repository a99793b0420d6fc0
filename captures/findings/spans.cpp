#include "captures/findings/spans.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

namespace rmqconform::captures {

void Span::merge(const Span& other) {
  if (count == 0) {
    *this = other;
  } else if (other.count > 0) {
    *this = {count + other.count, std::min(from_ms, other.from_ms), std::max(to_ms, other.to_ms), total + other.total,
             std::max(max, other.max)};
  }
}

void Spans::add(const Span& span) {
  constexpr size_t most_slots = 2048;
  const int64_t slot = slot_of(span);
  if (slots_.empty() || slot_of(slots_.back()) < slot) {
    slots_.push_back(span);
  } else if (slot_of(slots_.back()) == slot) {
    slots_.back().merge(span);
  } else if (const auto place =
                 std::ranges::lower_bound(slots_, slot, {}, [&](const Span& one) { return slot_of(one); });
             slot_of(*place) == slot) {
    place->merge(span);
  } else {
    slots_.insert(place, span);
  }
  if (slots_.size() == most_slots) {
    slot_ms_ *= 2;
    for (const Span& narrow : std::exchange(slots_, {})) {
      add(narrow);
    }
  }
}

Span Spans::between(double from_ms, double to_ms) const {
  Span all;
  for (auto slot = std::ranges::lower_bound(slots_, from_ms, {}, &Span::from_ms);
       slot != slots_.end() && slot->from_ms <= to_ms; ++slot) {
    all.merge(*slot);
  }
  return all;
}

std::vector<Span> Spans::runs(double gap_ms) const {
  std::vector<Span> all;
  for (const Span& slot : slots_) {
    if (all.empty() || slot.from_ms - all.back().to_ms > gap_ms) {
      all.emplace_back();
    }
    all.back().merge(slot);
  }
  return all;
}

std::vector<Span> Spans::bursts(double gap_ms, double capture_ms) const {
  constexpr size_t fewest_windows = 6;
  constexpr int64_t stands_out = 4;
  const double window_ms = std::max(gap_ms, 2 * slot_ms_);
  std::map<int64_t, Span> windows;
  Span all;
  for (const Span& slot : slots_) {
    windows[static_cast<int64_t>(slot.from_ms / window_ms)].merge(slot);
    all.merge(slot);
  }
  if (windows.size() < fewest_windows || 2 * window_ms * static_cast<double>(windows.size()) < capture_ms) {
    return runs(gap_ms);
  }
  std::vector<int64_t> counts;
  counts.reserve(windows.size());
  for (const auto& window : windows) {
    counts.push_back(window.second.count);
  }
  std::ranges::sort(counts);
  Spans peaks;
  for (const auto& [index, window] : windows) {
    if (window.count > stands_out * (counts[counts.size() / 2] + 1)) {
      peaks.add(window);
    }
  }
  return peaks.slots_.empty() ? std::vector{all} : peaks.runs(gap_ms);
}

Span Spans::without_stragglers(const Span& run) const {
  for (const Span& part : runs(3 * run.duration_ms() / static_cast<double>(run.count))) {
    if (part.from_ms >= run.from_ms && part.to_ms <= run.to_ms && 4 * part.count >= 3 * run.count) {
      return part;
    }
  }
  return run;
}

void Histogram::add(double milliseconds) {
  const double place = std::log2(std::max(milliseconds * 1000, 1.0)) * buckets_in_octave;
  ++buckets_.at(std::min(static_cast<size_t>(place), buckets_.size() - 1));
  ++count_;
  max_ = std::max(max_, milliseconds);
}

void Histogram::merge(const Histogram& other) {
  std::ranges::transform(buckets_, other.buckets_, buckets_.begin(), std::plus());
  count_ += other.count_;
  max_ = std::max(max_, other.max_);
}

double Histogram::percentile(double share) const {
  const auto rank = static_cast<int64_t>(std::ceil(share * static_cast<double>(count_)));
  int64_t seen = 0;
  for (size_t bucket = 0; bucket < buckets_.size() && rank < count_; ++bucket) {
    if (seen += buckets_.at(bucket); seen >= rank) {
      return std::min(max_, std::exp2((static_cast<double>(bucket) + 0.5) / buckets_in_octave) / 1000);
    }
  }
  return max_;
}

}  // namespace rmqconform::captures
