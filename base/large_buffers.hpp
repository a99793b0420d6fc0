#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <cstdint>
#include <string>

namespace rmqconform {

// For a buffer that is about to be filled and then kept, so that its memory is usually fresh. One system call maps a
// large one faster than a fault for each page does. Huge pages can be far slower in a virtual machine.
inline void reserve_to_keep(std::string& buffer, size_t capacity) {
  constexpr size_t large = size_t{64} << 10U;
  constexpr uintptr_t page = 4096;
  constexpr int populate_for_writing = 23;  // Older C libraries lack MADV_POPULATE_WRITE, and older kernels refuse it.
  buffer.reserve(capacity);
  if (capacity >= large) {
    const uintptr_t start = reinterpret_cast<uintptr_t>(buffer.data()) & ~(page - 1);
    madvise(reinterpret_cast<void*>(start), capacity, populate_for_writing);  // NOLINT(performance-no-int-to-ptr)
  }
}

}  // namespace rmqconform
