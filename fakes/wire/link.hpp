#pragma once

#include <cstdint>
#include <string_view>

#include "base/address.hpp"
#include "base/bytes.hpp"
#include "fakes/wire/grpc.hpp"

// What the transport offers for each accepted connection, and what it reports. Everything runs on the cluster's one
// thread, and using a link that has closed does nothing.
namespace rmqconform::wire {

class Link {
 public:
  virtual ~Link() = default;
  virtual const Address& client() const = 0;
  virtual const Address& server() const = 0;
  virtual bool uses_tls() const = 0;  // Known from the first byte.
  virtual bool is_open() const = 0;

  virtual void write(std::string_view bytes) = 0;
  // What is written but has not left yet leaves in pieces of this size.
  virtual void split(size_t piece_bytes) = 0;
  // Input is still read, but nothing more is written.
  virtual void silence() = 0;
  virtual void close() = 0;  // After what was written has left.
  virtual void reset() = 0;  // With a TCP reset.
};

// The server's side of the gRPC calls on one link.
class Streams {
 public:
  virtual ~Streams() = default;
  // `bytes` are length-prefixed messages. The first write, even of nothing, sends the reply's headers.
  virtual void write(int32_t stream, std::string_view bytes) = 0;
  virtual void finish(int32_t stream, int grpc_status, std::string_view message) = 0;
  virtual void reset(int32_t stream, uint32_t http2_error) = 0;
  virtual void go_away(uint32_t http2_error) = 0;
};

class LinkObserver {
 public:
  virtual ~LinkObserver() = default;
  // The peer broke the protocol or passed a limit, and the link is about to close.
  virtual void refused(std::string_view bytes, std::string_view reason) = 0;
  // Comes once, last, and never from inside a call to the link.
  virtual void closed(bool by_client) = 0;
};

class FrameObserver : public LinkObserver {
 public:
  // One whole remoting frame. A DecodeError refuses the peer.
  virtual void frame(Bytes bytes) = 0;
};

class CallObserver : public LinkObserver {
 public:
  virtual void call_began(int32_t stream, std::string_view path, Metadata metadata) = 0;
  virtual void message(int32_t stream, Bytes message) = 0;
  virtual void half_closed(int32_t stream) = 0;
  virtual void cancelled(int32_t stream) = 0;
};

}  // namespace rmqconform::wire
