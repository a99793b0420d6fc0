#pragma once

#include <memory>
#include <string_view>

#include "captures/decoding/exchange_tracker.hpp"

namespace rmqconform::captures {

// Turns one connection's frames into exchanges.
class ProtocolDecoder {
 public:
  virtual ~ProtocolDecoder() = default;
  // The size of the frame that `bytes` starts with, once they show it. This and frame() throw DecodeError.
  virtual std::optional<size_t> frame_size(std::string_view bytes) const = 0;
  virtual void frame(Side side, std::string_view frame) = 0;
  // The capture has only the start of this frame.
  virtual void cut_frame(Side side, std::string_view start) = 0;
  // Any number of frames went by unseen.
  virtual void lost_frames(Side side) = 0;
  // On a connection that was whole, the bytes that came next were no frame.
  virtual void garbage(Side side, std::string_view bytes, std::string_view cause) = 0;
  virtual void end(bool closed) = 0;
};

std::unique_ptr<ProtocolDecoder> remoting_decoder(std::shared_ptr<TrackedConnection> connection,
                                                  ExchangeTracker& tracker);
std::unique_ptr<ProtocolDecoder> grpc_decoder(std::shared_ptr<TrackedConnection> connection, ExchangeTracker& tracker);

// Recognises a connection's protocol by its content, and cuts its bytes into frames for a ProtocolDecoder.
std::unique_ptr<ByteSink> make_frame_splitter(const Flow& flow, bool from_start, ExchangeTracker& tracker);

}  // namespace rmqconform::captures
