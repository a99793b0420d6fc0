#include "base/errors.hpp"
#include "captures/decoding/frame_search.hpp"
#include "captures/decoding/http2.hpp"
#include "captures/decoding/other_services.hpp"
#include "captures/decoding/protocol_decoder.hpp"
#include "fakes/wire/remoting.hpp"

namespace rmqconform::captures {
namespace {

// A connection is another protocol's once it has gone this far without a frame.
constexpr size_t longest_search = 2 * wire::max_frame_bytes;
constexpr size_t longest_search_from_start = 65536;
constexpr size_t longest_greeting = 256;
constexpr size_t largest_idle_buffer = 4096;

class FrameSplitter final : public ByteSink {
 public:
  FrameSplitter(const Flow& flow, bool from_start, ExchangeTracker& tracker)
      : tracker_(tracker), from_start_(from_start), other_service_(flow, from_start) {
    connection_->ends = {flow.from.address(), flow.to.address()};
    connection_->whole = from_start;
    if (from_start || tracker.names().is_server(connection_->ends[1])) {
      connection_->orient(0);
    } else if (tracker.names().is_server(connection_->ends[0])) {
      connection_->orient(1);
    }
    for (Stream& stream : streams_) {
      stream.at_start = from_start;
    }
  }

  void bytes(Side side, std::string_view bytes) override {
    Stream& stream = streams_.at(side);
    seen_bytes_ += bytes.size();
    if (!connection_->speaks_rocketmq) {
      other_service_.bytes(side, bytes);
      bytes.remove_prefix(side == 0 && stream.at_start && stream.buffer.empty() ? proxy_header_size(bytes) : 0);
    }
    if (!connection_->speaks_rocketmq && !stream.synced && looks_like_tls(bytes)) {
      ignored_ = Skip::tls_bytes;
    }
    if (ignored_) {
      unread_ += bytes.size();
      return;
    }
    const size_t passed = std::min(stream.to_skip, bytes.size());
    stream.to_skip -= passed;
    unread_ += passed;
    bytes.remove_prefix(passed);
    if (stream.buffer.empty()) {
      stream.buffer = bytes.substr(consume(side, bytes, false));
    } else {
      stream.buffer += bytes;
      consume_buffer(side, false);
    }
    if (!decoder_ && unread_ > (from_start_ && !saw_hole_ ? longest_search_from_start : longest_search)) {
      ignored_ = Skip::unrecognised_bytes;
    }
  }

  void hole(Side side, size_t size, Skip reason) override {
    connection_->skipped.add_bytes(reason, size);
    other_service_.hole(side);
    Stream& stream = streams_.at(side);
    saw_hole_ = true;
    cut(side);
    tracker_.lose_bytes(*connection_);
    if (size > stream.to_skip) {
      lose_sync(side);
    }
    stream.to_skip -= std::min(size, stream.to_skip);
  }

  void end(bool closed) override {
    for (const Side side : {0, 1}) {
      // A peer that hangs up in the middle of a frame never sent it, but a capture that stops there has lost it.
      if (!closed && !streams_.at(side).buffer.empty()) {
        cut(side);
        tracker_.lose_bytes(*connection_);
      }
      consume_buffer(side, true);
      unread_ += streams_.at(side).buffer.size();
    }
    if (decoder_) {
      decoder_->end(closed);
    }
    tracker_.end_connection(*connection_, closed);
    if (is_other_service()) {
      tracker_.skipped().add_bytes(Skip::foreign_bytes, seen_bytes_);
    } else {
      tracker_.skipped().add(connection_->skipped);
      tracker_.skipped().add_bytes(ignored_.value_or(decoder_ ? Skip::unframed_bytes : Skip::unrecognised_bytes),
                                   unread_);
    }
  }

 private:
  struct Stream {
    std::string buffer;
    size_t to_skip = 0;    // What is left of a frame that was cut.
    bool synced = false;   // The buffer starts at a frame.
    bool at_start = true;  // It starts at the connection's first byte.
  };

  bool is_other_service() {
    if (connection_->speaks_rocketmq || protocol_ == wire::Protocol::remoting) {
      return false;
    }
    const auto& [first, second] = connection_->ends;
    const bool has_known_server = tracker_.names().is_server(first) || tracker_.names().is_server(second);
    if (decoder_ && (connection_->whole || connection_->calls_other_service)) {
      return connection_->calls_other_service && !has_known_server;
    }
    // One byte alone is a keep-alive probe.
    return (seen_bytes_ == 1 && !saw_hole_) || other_service_.is_other_service(has_known_server, decoder_ != nullptr);
  }

  void consume_buffer(Side side, bool last) {
    std::string& buffer = streams_.at(side).buffer;
    buffer.erase(0, consume(side, buffer, last));
    if (buffer.empty() && buffer.capacity() > largest_idle_buffer) {
      buffer.shrink_to_fit();
    }
  }

  // Returns how many bytes it is done with.
  size_t consume(Side side, std::string_view bytes, bool last) {
    Stream& stream = streams_.at(side);
    std::string_view rest = bytes;
    while (!rest.empty() && (stream.synced || find_frame_start(side, rest, last))) {
      try {
        const auto size = decoder_->frame_size(rest);
        if (!size || *size > rest.size()) {
          break;
        }
        decoder_->frame(side, rest.substr(0, *size));
        rest.remove_prefix(*size);
      } catch (const DecodeError& error) {
        if (connection_->whole) {
          decoder_->garbage(side, rest, error.what());
        }
        skip(side, rest, 1);
      }
    }
    return bytes.size() - rest.size();
  }

  bool find_frame_start(Side side, std::string_view& rest, bool last) {
    Stream& stream = streams_.at(side);
    if (stream.at_start && side == 0 && http2::preface.starts_with(rest.substr(0, http2::preface.size()))) {
      if (rest.size() < http2::preface.size()) {
        return false;
      }
      rest.remove_prefix(http2::preface.size());
      return sync(side, wire::Protocol::grpc);
    }
    if (stream.at_start && protocol_) {
      return sync(side, *protocol_);
    }
    if (stream.at_start && side == 1 && !last && rest.size() < longest_greeting) {
      return false;  // An HTTP/2 server may speak first, but the client's first bytes tell the protocol for certain.
    }
    const FrameSearch found = find_frame(rest, connection_->speaks_rocketmq ? protocol_ : std::nullopt, last);
    skip(side, rest, found.offset);
    return found.protocol && sync(side, *found.protocol);
  }

  bool sync(Side side, wire::Protocol protocol) {
    if (protocol_ != protocol) {
      streams_.at(1 - side).synced = false;
      protocol_ = protocol;
      decoder_ = (protocol == wire::Protocol::grpc ? grpc_decoder : remoting_decoder)(connection_, tracker_);
    }
    Stream& stream = streams_.at(side);
    if (!std::exchange(stream.at_start, false)) {
      decoder_->lost_frames(side);
    }
    return stream.synced = true;
  }

  void skip(Side side, std::string_view& rest, size_t size) {
    if (size > 0) {
      rest.remove_prefix(size);
      unread_ += size;
      tracker_.lose_bytes(*connection_);
      lose_sync(side);
    }
  }

  void lose_sync(Side side) {
    Stream& stream = streams_.at(side);
    if (stream.synced) {
      decoder_->lost_frames(side);
    }
    stream.synced = false;
    stream.at_start = false;
  }

  // Nothing more will join the buffer, so it gives up what it has.
  void cut(Side side) {
    Stream& stream = streams_.at(side);
    consume_buffer(side, true);
    if (stream.buffer.empty()) {
      return;
    }
    if (const auto size = stream.synced ? decoder_->frame_size(stream.buffer) : std::nullopt) {
      stream.to_skip = *size - stream.buffer.size();
      decoder_->cut_frame(side, stream.buffer);
    }
    unread_ += stream.buffer.size();
    stream.buffer = std::string();
  }

  ExchangeTracker& tracker_;
  bool from_start_;
  OtherServiceTest other_service_;
  uint64_t seen_bytes_ = 0;
  bool saw_hole_ = false;
  std::shared_ptr<TrackedConnection> connection_ = std::make_shared<TrackedConnection>();
  std::array<Stream, 2> streams_;
  std::optional<wire::Protocol> protocol_;
  std::unique_ptr<ProtocolDecoder> decoder_;
  std::optional<Skip> ignored_;
  uint64_t unread_ = 0;  // Bytes in no whole frame. Why is known only at the end.
};

}  // namespace

std::unique_ptr<ByteSink> make_frame_splitter(const Flow& flow, bool from_start, ExchangeTracker& tracker) {
  return std::make_unique<FrameSplitter>(flow, from_start, tracker);
}

}  // namespace rmqconform::captures
