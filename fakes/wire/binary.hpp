#pragma once

#include <boost/endian/conversion.hpp>
#include <cstring>
#include <string>
#include <string_view>

#include "base/errors.hpp"

namespace rmqconform::wire {

// Reads big-endian values, and throws DecodeError at the end of the input.
class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  std::string_view take(size_t size) {
    if (size > rest_.size()) {
      throw DecodeError("a field of " + std::to_string(size) + " bytes runs past the end of its frame");
    }
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  template <class Integer>
  Integer read() {
    Integer value{};
    std::memcpy(&value, take(sizeof value).data(), sizeof value);
    return boost::endian::big_to_native(value);
  }

  template <class Length>
  std::string_view take_sized() {
    return take(read<Length>());
  }

  std::string_view rest() const { return rest_; }
  bool done() const { return rest_.empty(); }

 private:
  std::string_view rest_;
};

template <class Integer>
void append(std::string& out, Integer value) {
  const Integer big = boost::endian::native_to_big(value);
  out.append(reinterpret_cast<const char*>(&big), sizeof big);
}

template <class Length>
void append_sized(std::string& out, std::string_view bytes) {
  append(out, static_cast<Length>(bytes.size()));
  out += bytes;
}

// Fills in a length that was not known when its place was written.
template <class Integer>
void overwrite(std::string& out, size_t position, Integer value) {
  const Integer big = boost::endian::native_to_big(value);
  std::memcpy(&out[position], &big, sizeof big);
}

}  // namespace rmqconform::wire
