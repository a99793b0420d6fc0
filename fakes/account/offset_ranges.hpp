#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace rmqconform::account {

// A set of offsets. A range includes `from` and excludes `to`.
class OffsetRanges {
 public:
  void add(int64_t from, int64_t to) {
    if (from >= to) {
      return;
    }
    const auto first = std::ranges::lower_bound(ranges_, from, {}, &Range::to);
    const auto last = std::ranges::upper_bound(ranges_, to, {}, &Range::from);
    if (first == last) {
      ranges_.insert(first, {from, to});
    } else {
      *first = {std::min(from, first->from), std::max(to, (last - 1)->to)};
      ranges_.erase(first + 1, last);
    }
  }

  // How many offsets of the range are not in the set.
  int64_t missing(int64_t from, int64_t to) const {
    int64_t count = std::max<int64_t>(to - from, 0);
    for (auto range = std::ranges::upper_bound(ranges_, from, {}, &Range::to);
         count > 0 && range != ranges_.end() && range->from < to; ++range) {
      count -= std::min(to, range->to) - std::max(from, range->from);
    }
    return count;
  }

  // The lowest offset, at or above `from`, that is not in the set.
  int64_t first_missing(int64_t from) const {
    const auto range = std::ranges::upper_bound(ranges_, from, {}, &Range::to);
    return range != ranges_.end() && range->from <= from ? range->to : from;
  }

  size_t pieces() const { return ranges_.size(); }
  void join_all() { ranges_ = {{ranges_.front().from, ranges_.back().to}}; }

 private:
  struct Range {
    int64_t from;
    int64_t to;
  };
  std::vector<Range> ranges_;
};

}  // namespace rmqconform::account
