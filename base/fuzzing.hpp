#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string_view>

// What the *_fuzz.cpp programs share. Only they may include it, as it defines libFuzzer's entry point.
namespace rmqconform {

// Each program defines this. An exception that escapes is a finding.
void fuzz(std::string_view input);

inline void insist(bool holds, const char* property) {
  if (!holds) {
    std::fprintf(stderr, "It is not true that %s\n", property);
    std::abort();
  }
}

// Consumes `input` up to the next `separator`, and returns what came before that.
inline std::string_view take_part(std::string_view& input, char separator) {
  const std::string_view part = input.substr(0, input.find(separator));
  input.remove_prefix(part.size() + (part.size() < input.size() ? 1 : 0));
  return part;
}

}  // namespace rmqconform

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  rmqconform::fuzz({reinterpret_cast<const char*>(bytes), size});
  return 0;
}
