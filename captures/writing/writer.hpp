#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/address.hpp"
#include "captures/packets/packet.hpp"
#include "fakes/journal/exchange.hpp"

namespace rmqconform::captures {

// Writes what two programs said to each other as a pcap file of made-up TCP packets. Not safe from several threads.
class TcpWriter {
 public:
  class Conversation {
    friend TcpWriter;
    struct End {
      std::string ip;
      uint16_t port = 0;
      uint32_t next_seq = 0;
    };
    std::array<End, 2> ends_;
  };

  // `sink` gets the file's header at once, and then each packet whole, so the file is valid between calls.
  explicit TcpWriter(std::function<void(std::string_view)> sink);

  // A host that is no IP literal is written as the loopback address.
  Conversation open(const Address& client, const Address& server, int64_t time_us);
  void write(Conversation& conversation, Sender sender, std::string_view bytes, int64_t time_us);
  void close(Conversation& conversation, Sender first, int64_t time_us);

 private:
  void write_packet(Conversation& conversation, Sender sender, uint8_t flags, std::string_view bytes, int64_t time_us);

  std::function<void(std::string_view)> sink_;
  std::string packet_;
  uint32_t conversations_ = 0;
};

// A pcap file of these exchanges as the client saw them, so without replies that were never sent. gRPC is written as
// HTTP/2 in the clear, even where the connection used TLS.
std::string write_capture(const std::vector<Exchange>& exchanges);

}  // namespace rmqconform::captures
