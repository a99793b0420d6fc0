#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "captures/writing/recording_file.hpp"

struct pcap;

namespace rmqconform::captures {

// Packets from a network interface, which takes the right to capture. Throws UserError.
class LiveCapture {
 public:
  // `filter` is in tcpdump's syntax. Packets are gathered from now on, and the file has its header.
  LiveCapture(std::string interface, const std::string& filter, RecordingFile& file);

  // Waits a moment for packets, writes those that have come, and returns whether there were any.
  bool copy_packets();
  uint64_t dropped_packets() const;

 private:
  void require(bool succeeded) const;

  std::string interface_;
  RecordingFile& file_;
  std::unique_ptr<pcap, void (*)(pcap*)> handle_;
};

}  // namespace rmqconform::captures
