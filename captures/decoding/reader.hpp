#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "captures/decoding/time_range.hpp"
#include "captures/packets/packet.hpp"
#include "captures/packets/skipped.hpp"
#include "fakes/journal/exchange.hpp"

// Packets in, exchanges out, in bounded memory. docs/reference/captures.md states the limits.
namespace rmqconform::captures {

// How one TCP connection, or one attempt at it, began and ended. It may be any service's.
struct ConnectionEnd {
  Address client;
  Address server;
  bool from_start = false;
  bool carried_data = false;
  std::optional<Sender> ended_by;
  bool was_reset = false;
  double start_ms = 0;  // Since 1970.
  std::optional<double> accepted_ms;
  double end_ms = 0;
};

// The name by which a report hides a client's id or its host, such as "client-3" or "host-1". They are numbered in the
// order in which the capture shows them, so every command gives them the same number.
struct StandIn {
  std::string real;
  std::string stand_in;
};

struct ReadOptions {
  // Keeps one client's connections: a glob on the client id, or the client's host or host:port. Remoting clients do
  // not name themselves to a NameServer, so an id also keeps the NameServer connections from that client's host.
  // A stand-in will do too.
  std::string client;
  TimeRange times;
  // Called for every client's connections, and sooner than their exchanges are handed on.
  std::function<void(const ConnectionEnd&)> on_connection_end;
  std::function<void(const StandIn&)> on_stand_in;  // Likewise.
  std::function<void(int64_t)> on_start;            // With the time of the first packet.
};

struct SeenClient {
  std::string id;
  std::string host;
};

struct ReadSummary {
  uint64_t packets = 0;
  uint64_t connections = 0;  // Those that spoke RocketMQ.
  uint64_t partial_connections = 0;
  uint64_t exchanges = 0;  // Before the choice of a client.
  std::vector<SeenClient> clients;
  std::map<std::string, std::string> nodes;  // The servers' names, by host:port.
  int64_t start_us = 0;                      // Of the first and the last packet.
  int64_t end_us = 0;
  Skipped skipped;

  // Whether exchanges may be missing from the middle of a connection.
  bool has_gaps() const;
};

// Called once for each exchange, when it has ended or the capture has. Calls come in the order of `seq`, except that a
// request that waits long for its reply may come after later ones. Its Connection goes on learning: `whole` turns
// false at the first lost byte, and `node` changes when the server's name shows up. An open exchange has the
// `reply_time_us` at which the wait for it ended.
using ExchangeSink = std::function<void(Exchange)>;

ReadSummary read_packets(const PacketSource& packets, const ReadOptions& options, const ExchangeSink& sink);

// Merges the files by time; "-" is standard input. Throws UserError if one is no capture.
ReadSummary read_capture(const std::vector<std::filesystem::path>& files, const ReadOptions& options,
                         const ExchangeSink& sink);

struct Capture {
  std::vector<Exchange> exchanges;  // In the order of `seq`.
  ReadSummary summary;
};
// Holds everything in memory.
Capture load_capture(const std::vector<std::filesystem::path>& files, const ReadOptions& options = {});

}  // namespace rmqconform::captures
