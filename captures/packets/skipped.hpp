#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace rmqconform::captures {

enum class Skip : uint8_t {
  other_packets,
  unknown_link_packets,
  damaged_packets,
  repeated_packets,
  missing_bytes,
  snapped_bytes,
  tls_bytes,
  foreign_bytes,
  unframed_bytes,
  replies_without_request,
  unknown_calls,
  forgotten_requests,
  forgotten_connections,
};

// What a capture held, or lacked, that became no exchange.
class Skipped {
 public:
  void add(Skip reason, uint64_t amount = 1) { counts_.at(static_cast<size_t>(reason)) += amount; }
  uint64_t count(Skip reason) const { return counts_.at(static_cast<size_t>(reason)); }
  void add_broken_file(std::string explanation) { broken_files_.push_back(std::move(explanation)); }

  bool has_broken_file() const { return !broken_files_.empty(); }

  // A line for each reason that applies, with advice where there is some. File names in them are not escaped.
  std::vector<std::string> explain() const;

 private:
  std::array<uint64_t, static_cast<size_t>(Skip::forgotten_connections) + 1> counts_{};
  std::vector<std::string> broken_files_;
};

}  // namespace rmqconform::captures
