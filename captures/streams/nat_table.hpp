#pragma once

#include <map>
#include <optional>
#include <string>

#include "captures/packets/segment.hpp"

namespace rmqconform::captures {

// A capture on a router or a Kubernetes node has each packet twice: before and after address translation. This gives
// the second copy the addresses of the first, so that reassembly sees one connection.
class NatTable {
 public:
  void translate(Segment& segment);

 private:
  struct Entry {
    std::optional<Flow> original;  // For the direction that is the key.
    int compared = 0;
  };
  struct Recent {
    Flow flow;
    int64_t time_us = 0;
    std::string start;
  };

  std::map<Flow, Entry> connections_;
  std::map<std::pair<uint32_t, uint32_t>, Recent> recent_;  // The first segments of connections, by seq and ack.
};

}  // namespace rmqconform::captures
