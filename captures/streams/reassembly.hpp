#pragma once

#include <functional>
#include <memory>

#include "captures/streams/segment_queue.hpp"

namespace rmqconform::captures {

// Which end of a connection sent something. Side 0 sent the capture's first packet of it, or opened it.
using Side = size_t;

// Gets one connection's bytes, each once and in order.
class ByteSink {
 public:
  virtual ~ByteSink() = default;
  virtual void bytes(Side side, std::string_view bytes) = 0;
  virtual void hole(Side side, size_t size, Skip reason) = 0;
  // `closed` is false when the capture ends first.
  virtual void end(bool closed) = 0;
};

// `flow` is that of side 0. `from_start` says that side 0 is the client and that the capture has its first byte.
using OpenSink = std::function<std::unique_ptr<ByteSink>(const Flow& flow, bool from_start)>;

// How one TCP connection, or one attempt at it, began and ended.
struct TcpLifetime {
  Flow flow;  // That of side 0.
  bool from_start = false;
  std::optional<int64_t> accepted_us;  // When side 1 first sent something other than a reset.
  bool carried_data = false;
  std::optional<Side> ended_by;  // Who sent the first FIN or reset.
  bool was_reset = false;
  int64_t start_us = 0;
  int64_t end_us = 0;  // Of that FIN or reset, or else of the last packet.
};
using LifetimeSink = std::function<void(const TcpLifetime&)>;

void reassemble(SegmentQueue& segments, const OpenSink& open_sink, const LifetimeSink& on_end, Skipped& skipped);

}  // namespace rmqconform::captures
