#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>

#include "base/bytes.hpp"

namespace rmqconform::net {

// Cuts a stream of bytes into length-prefixed units, each in a buffer of its own, so that a stored message keeps no
// other traffic alive. Its memory is in proportion to what has come, whatever a prefix promises.
class Reassembler {
 public:
  // Gives the size of the unit that its argument starts with, once it can tell.
  using Measure = std::optional<size_t> (*)(std::string_view);

  explicit Reassembler(Measure measure) : measure_(measure) {}

  // Consumes `input` up to the end of the next unit, and returns that unit if it is whole.
  std::optional<Bytes> take(std::string_view& input) {
    constexpr size_t shortest_unit = 5;
    constexpr size_t growth = 16;
    while (!input.empty()) {
      const size_t wanted = measure_(partial_).value_or(shortest_unit);
      const size_t taken = std::min(wanted - partial_.size(), input.size());
      if (partial_.size() + taken > partial_.capacity()) {
        grow(std::min(wanted, growth * (partial_.size() + taken)), wanted);
      }
      partial_ += input.substr(0, taken);
      input.remove_prefix(taken);
      if (measure_(partial_) == partial_.size()) {
        return Bytes(std::exchange(partial_, {}));
      }
    }
    return std::nullopt;
  }

  std::string_view partial() const { return partial_; }

 private:
  // reserve() alone would round up, and the journal would keep the slack.
  void grow(size_t capacity, size_t wanted) {
    std::string larger;
    larger.reserve(capacity);
    if (capacity == wanted && capacity >= size_t{64} << 10U) {
      map_pages(larger.data(), capacity);
    }
    larger += partial_;
    partial_ = std::move(larger);
  }

  // The store keeps a large message, so its memory is usually fresh. One system call maps it faster than a fault for
  // each page does. Huge pages can be far slower in a virtual machine.
  static void map_pages(char* start, size_t bytes) {
    constexpr uintptr_t page = 4096;
    // Older C libraries lack MADV_POPULATE_WRITE, and older kernels refuse it.
    constexpr int populate_for_writing = 23;
    madvise(start - reinterpret_cast<uintptr_t>(start) % page, bytes, populate_for_writing);
  }

  Measure measure_;
  std::string partial_;
};

}  // namespace rmqconform::net
