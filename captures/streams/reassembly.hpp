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
  virtual void hole(Side side, size_t size) = 0;
  // `closed` is false when the capture ends first.
  virtual void end(bool closed) = 0;
};

// `flow` is that of side 0. `from_start` says that side 0 is the client and that the capture has its first byte.
using OpenSink = std::function<std::unique_ptr<ByteSink>(const Flow& flow, bool from_start)>;

void reassemble(SegmentQueue& segments, const OpenSink& open_sink, Skipped& skipped);

}  // namespace rmqconform::captures
