#pragma once

#include <nghttp2/nghttp2.h>

#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>

#include "fakes/net/reassembler.hpp"
#include "fakes/wire/grpc.hpp"

namespace rmqconform::net {

// gRPC's use of HTTP/2, for either end of a connection, with no I/O. Events are queued instead of called back, so
// whoever handles one may do anything to the session.
class Http2 {
 public:
  enum class Side : uint8_t { client, server };

  struct Event {
    enum class Kind : uint8_t { headers, message, half_closed, reset, go_away };
    Kind kind = Kind::headers;
    int32_t stream = 0;
    wire::Metadata headers;  // Or trailers.
    Bytes message;           // Without its prefix, and inflated.
    uint32_t error = 0;
  };

  explicit Http2(Side side);
  Http2(const Http2&) = delete;
  Http2& operator=(const Http2&) = delete;
  ~Http2() = default;

  void receive(std::string_view bytes);
  // Throws DecodeError in the place of the events that a broken peer's bytes would have given.
  std::optional<Event> next_event();
  // The next bytes for the peer, valid until the next call; empty when there are none.
  std::string_view next_output();

  int32_t request(const wire::Metadata& headers);
  // For a server, the first write sends the reply's headers.
  void write(int32_t stream, std::string_view bytes);
  // Ends our side once what was written has left. A client has no trailers.
  void end(int32_t stream, wire::Metadata trailers = {});
  void reset(int32_t stream, uint32_t error);
  void go_away(uint32_t error);

  bool is_over() const;
  // True at once, even if the events before it have not been taken.
  bool has_heard_go_away() const { return heard_go_away_; }
  size_t buffered_bytes() const { return buffered_bytes_; }
  // The start of a greeting, header block or message that has not all come.
  std::string_view unfinished() const;

 private:
  struct Stream {
    Reassembler input;
    std::string output;
    size_t sent = 0;
    size_t header_bytes = 0;  // Whoever takes the headers keeps them while the stream is open.
    bool headers_sent = false;
    bool ending = false;
    wire::Metadata trailers;
  };
  struct Callbacks;

  Stream& open_stream(int32_t stream);
  Stream* find_stream(int32_t stream);
  void take_header(std::string_view name, std::string_view value);
  void take_data(int32_t stream, std::string_view bytes);
  void take_frame(const nghttp2_frame& frame);
  void drop_stream(int32_t stream);
  ssize_t give_data(int32_t stream, char* buffer, size_t size, uint32_t& flags);

  Side side_;
  std::unordered_map<int32_t, Stream> streams_;
  std::unordered_map<int32_t, const Reassembler*> half_read_;
  std::deque<Event> events_;
  wire::Metadata headers_;  // Header blocks do not interleave, so one is enough.
  size_t last_header_count_ = 0;
  size_t header_bytes_ = 0;
  size_t header_bytes_this_read_ = 0;
  size_t buffered_bytes_ = 0;
  std::string greeting_;  // The peer's first bytes, until its settings have come.
  bool greeted_ = false;
  bool heard_go_away_ = false;
  std::string failure_;
  std::unique_ptr<nghttp2_session, void (*)(nghttp2_session*)> session_{nullptr, nghttp2_session_del};
};

}  // namespace rmqconform::net
