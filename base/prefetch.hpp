#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace rmqconform {

// Starts loading heap memory that is about to be freed and reused, with the counts and sizes that lie in front of it.
// What a full journal or store gives up is in no cache, and waiting for it would be a fifth of the cost of a send.
inline void prefetch(const void* start, size_t bytes = 1) {
  constexpr uintptr_t in_front = 24;
  constexpr uintptr_t cache_line = 64;
  constexpr size_t most_bytes = 2048;
  const auto first = reinterpret_cast<uintptr_t>(start);
  for (uintptr_t line = (first - in_front) & ~(cache_line - 1); line < first + std::min(bytes, most_bytes);
       line += cache_line) {
    __builtin_prefetch(reinterpret_cast<const void*>(line), 1);  // NOLINT(performance-no-int-to-ptr)
  }
  asm volatile("");  // GCC drops a call to a function that only prefetches.
}

}  // namespace rmqconform
