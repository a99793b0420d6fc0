#pragma once

#include <cmath>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <utility>

namespace rmqconform {

// SplitMix64. The standard's distributions differ between libraries, and a seed must give the same run everywhere.
class Random {
 public:
  explicit Random(uint64_t seed = 0) : state_(seed) {}

  uint64_t next() {
    uint64_t mixed = state_ += 0x9E3779B97F4A7C15U;
    mixed = (mixed ^ (mixed >> 30U)) * 0xBF58476D1CE4E5B9U;
    mixed = (mixed ^ (mixed >> 27U)) * 0x94D049BB133111EBU;
    return mixed ^ (mixed >> 31U);
  }
  // From 0 up to, but not including, 1.
  double fraction() { return std::ldexp(static_cast<double>(next() >> 11U), -53); }
  bool chance(double probability) { return fraction() < probability; }
  // Both ends are included.
  int64_t between(int64_t least, int64_t most) {
    return least + static_cast<int64_t>(next() % static_cast<uint64_t>(most - least + 1));
  }
  template <class Items>
  const auto& pick(const Items& items) {
    return *std::next(std::begin(items), between(0, std::ssize(items) - 1));
  }
  template <class Item>
  Item pick(std::initializer_list<Item> items) {
    return *std::next(items.begin(), between(0, std::ssize(items) - 1));
  }
  template <class Items>
  void shuffle(Items& items) {
    for (int64_t last = std::ssize(items) - 1; last > 0; --last) {
      std::swap(items[static_cast<size_t>(last)], items[static_cast<size_t>(between(0, last))]);
    }
  }

 private:
  uint64_t state_;
};

}  // namespace rmqconform
