#pragma once

#include <array>
#include <memory>

#include "captures/decoding/exchange_tracker.hpp"
#include "captures/decoding/http2.hpp"

namespace rmqconform::captures {

// One HTTP/2 stream in a capture. It makes one exchange, or for Telemetry one for each command.
class CapturedCall {
 public:
  CapturedCall(const std::shared_ptr<TrackedConnection>& connection, ExchangeTracker& tracker, uint32_t stream)
      : connection_(connection), tracker_(tracker), stream_(stream) {}

  void request_headers(http2::HeaderReader::Block block);
  void data(Sender sender, std::string_view bytes);
  // Some of the sender's data may be missing, so what follows may start inside a message.
  void lose_data(Sender sender);
  void end_request();
  void trailers(const http2::HeaderReader::Block& block);
  // `open` leaves its exchanges to end with the connection.
  void end(Outcome outcome);

 private:
  struct Half {
    std::string buffer;
    bool damaged = false;
  };

  void message(Sender sender, std::string_view framed);
  void client_message(Bytes message);
  void server_message(Bytes message);
  void begin(Exchange exchange);

  const std::shared_ptr<TrackedConnection>& connection_;
  ExchangeTracker& tracker_;
  uint32_t stream_;
  std::string method_;
  std::shared_ptr<const wire::Metadata> metadata_;
  std::string_view note_ = "the capture lacks this call's headers";
  std::array<Half, 2> halves_;
  std::vector<uint64_t> waiting_;  // Its open exchanges, oldest first.
  uint32_t exchanges_ = 0;
  bool saw_headers_ = false;
  bool foreign_ = false;  // Its method is none of RocketMQ's, or cannot be guessed.
  bool names_other_service_ = false;
  size_t message_bytes_ = 0;
};

}  // namespace rmqconform::captures
