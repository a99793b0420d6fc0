#pragma once

#include <cstddef>

#include "base/errors.hpp"

namespace rmqconform::wire {

// A frame gives some names once for all of its entries. A copy for each would turn one frame into gigabytes.
inline void limit_repeats(size_t name_bytes, size_t entries) {
  constexpr size_t most_bytes = size_t{64} << 20U;
  if (name_bytes * entries > most_bytes) {
    throw DecodeError("its names take more than 64 MiB when repeated for each of its entries");
  }
}

}  // namespace rmqconform::wire
