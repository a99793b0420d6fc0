#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/address.hpp"
#include "base/bytes.hpp"
#include "fakes/wire/grpc.hpp"
#include "fakes/wire/operations.hpp"

namespace rmqconform {

struct Connection {
  uint64_t id = 0;
  std::string node;  // "nameserver", "broker-a", "proxy-2" and so on.
  Address client;
  Address server;
  bool tls = false;
  bool whole = true;  // False when a capture lacks its start or some of its bytes.
};

enum class Outcome : uint8_t {
  open,       // No reply yet.
  answered,   // The whole reply was written.
  oneway,     // No reply is due.
  dropped,    // A fault withheld or damaged the reply.
  closed,     // The connection ended first.
  reset,      // The server reset the stream.
  cancelled,  // The client gave up on the call.
  malformed,  // The request broke the protocol; `note` says how.
};

// A request with its reply, as raw bytes. The live fake, the recorder and the capture reader all produce these.
// Each Telemetry command is an exchange of its own, and Settings from the server answer Settings from the client.
struct Exchange {
  uint64_t seq = 0;        // The request's place among all requests, replies and events, from 1.
  uint64_t reply_seq = 0;  // The place of its end; 0 while open.
  int64_t time_us = 0;     // Since 1970, on the cluster's clock.
  int64_t reply_time_us = 0;
  std::shared_ptr<const Connection> connection;
  wire::Protocol protocol = wire::Protocol::remoting;
  Outcome outcome = Outcome::open;
  bool from_server = false;
  bool gap = false;     // We do not implement this request.
  std::string_view op;  // From wire::operation_of.

  Bytes request;               // A whole remoting frame, or one protobuf message.
  std::vector<Bytes> replies;  // Likewise; only gRPC streams have several.
  // Only inside the journal: the rest of a large reply, which shares its bytes with the store. Readers get it whole.
  std::vector<Bytes> reply_rest;
  // A capture lacks some of it. What is left of a remoting frame is its header, and of a gRPC message nothing.
  bool request_cut = false;
  bool reply_cut = false;

  std::string method;
  std::shared_ptr<const wire::Metadata> metadata;
  bool later_command = false;  // On a Telemetry stream, every exchange but the one that opened it.
  int32_t stream = 0;
  int32_t grpc_status = 0;

  std::vector<std::string> faults;  // Ids of the rules that acted on it.
  std::string note;
};

}  // namespace rmqconform
