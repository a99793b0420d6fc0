#pragma once

#include <string>
#include <vector>

#include "benchmarks/server.hpp"

// Each print function writes a Markdown table. docs/performance.md gives the method.
namespace rmqconform::bench {

struct Programs {
  std::string rmqconform;
  std::string floor;
};

// `real` has just started, and has had no traffic.
void print_targets(const Programs& programs, const Server& real, double real_launch_seconds);
void print_messages(const Programs& programs, const Server& real, std::vector<std::string> body_sizes);
void print_scaling(const Programs& programs, const std::string& word_in_name);
void print_soak(const Programs& programs, double seconds);

// A pcap file of gRPC sends, receives and acks, with the proxy on port 8081.
void write_grpc_capture(const std::string& path, size_t bytes);

}  // namespace rmqconform::bench
