#include "captures/packets/libpcap.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include "base/errors.hpp"

namespace rmqconform::captures {

void* find_in_libpcap(const char* name) {
  static void* const library = [] {
    void* upstream = dlopen("libpcap.so.1", RTLD_NOW);
    return upstream != nullptr ? upstream : dlopen("libpcap.so.0.8", RTLD_NOW);  // Debian's name for it.
  }();
  void* function = library != nullptr ? dlsym(library, name) : nullptr;
  if (function == nullptr) {
    throw UserError(fmt::format("captures need libpcap (on Debian, libpcap0.8): cannot load {}", name));
  }
  return function;
}

}  // namespace rmqconform::captures
