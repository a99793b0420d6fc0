#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "harness/process/descriptor.hpp"

namespace rmqconform {

// Splits a driver's bytes into lines.
class LineBuffer {
 public:
  static constexpr size_t longest_line = size_t{64} << 20U;

  // Throws DecodeError once a line is too long.
  void add(std::string_view bytes);
  std::optional<std::string> next();

 private:
  std::string pending_;
  size_t start_ = 0;
  size_t searched_ = 0;
};

// The loopback socket that one driver connects back to. One thread may read while another writes.
class LineLink {
 public:
  LineLink();

  std::string address() const { return "127.0.0.1:" + std::to_string(port_); }
  // Waits briefly, and returns whether the driver has connected.
  bool accept();
  // Blocks. Gives nothing at the end of the connection; throws DecodeError at a line that is too long.
  std::optional<std::string> read_line();
  // Blocks. Writing to a driver that has gone does nothing.
  void write(std::string_view bytes);

 private:
  Descriptor listener_;
  Descriptor connection_;
  uint16_t port_ = 0;
  LineBuffer lines_;
};

}  // namespace rmqconform
