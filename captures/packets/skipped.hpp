#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

namespace rmqconform::captures {

// skipped.cpp has a row for each.
enum class Skip : uint8_t {
  other_packets,
  repeated_packets,
  foreign_bytes,
  unknown_link_packets,
  unknown_protocol_packets,
  encrypted_packets,
  damaged_packets,
  incomplete_fragments,
  missing_bytes,
  snapped_bytes,
  tls_bytes,
  unrecognised_bytes,
  unframed_bytes,
  replies_without_request,
  unknown_calls,
  forgotten_requests,
  forgotten_connections,
};

// What a capture held, or lacked, that became no exchange.
class Skipped {
 public:
  // For a reason that counts bytes.
  void add_bytes(Skip reason, uint64_t bytes) { add(reason, bytes, bytes); }
  // For one that counts packets, replies or the like.
  void add_one(Skip reason, uint64_t bytes = 0) { add(reason, 1, bytes); }
  void add_broken_file(std::string name, std::string cause);
  void add(const Skipped& more);

  uint64_t count(Skip reason) const { return amounts_.at(static_cast<size_t>(reason)).count; }
  // Those that may be RocketMQ traffic.
  uint64_t unread_bytes() const;

  // A line for each reason that applies, with advice where there is some. File names in them are not escaped.
  std::vector<std::string> explain() const;
  // The lines about traffic that may be RocketMQ. They name no file. Empty if all of it was read.
  std::vector<std::string> explain_unread() const;

 private:
  struct Amount {
    uint64_t count = 0;
    uint64_t bytes = 0;
  };

  void add(Skip reason, uint64_t count, uint64_t bytes);
  std::vector<std::string> lines(bool only_unread) const;

  std::array<Amount, static_cast<size_t>(Skip::forgotten_connections) + 1> amounts_{};
  std::vector<std::pair<std::string, std::string>> broken_files_;
};

}  // namespace rmqconform::captures
