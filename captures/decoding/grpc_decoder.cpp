#include <map>

#include "base/errors.hpp"
#include "captures/decoding/grpc_call.hpp"
#include "captures/decoding/protocol_decoder.hpp"

namespace rmqconform::captures {
namespace {

constexpr size_t most_open_calls = 4096;
constexpr size_t largest_header_block = size_t{1} << 17U;

class GrpcDecoder final : public ProtocolDecoder {
 public:
  GrpcDecoder(std::shared_ptr<TrackedConnection> connection, ExchangeTracker& tracker)
      : connection_(std::move(connection)), tracker_(tracker) {}

  std::optional<size_t> frame_size(std::string_view bytes) const override {
    if (bytes.size() < http2::head_bytes) {
      return std::nullopt;
    }
    const http2::Head head = http2::read_head(bytes);
    // After lost bytes, what we took for the first frame may have been a likeness.
    if (!connection_->whole && head.type != http2::Type::continuation && !http2::is_plausible(head)) {
      throw DecodeError("not an HTTP/2 frame");
    }
    return http2::head_bytes + head.size;
  }

  void frame(Side side, std::string_view frame) override {
    const http2::Head head = http2::read_head(frame);
    const std::string_view payload = frame.substr(http2::head_bytes);
    if (head.type == http2::Type::headers || head.type == http2::Type::continuation) {
      header_fragment(side, head, http2::content_of(head, payload));
    } else if (head.type == http2::Type::data) {
      data(side, head, http2::content_of(head, payload));
    } else if (head.type == http2::Type::reset && calls_.contains(head.stream)) {
      calls_.at(head.stream).end(side == connection_->client_side ? Outcome::cancelled : Outcome::reset);
      calls_.erase(head.stream);
    }
  }

  void cut_frame(Side side, std::string_view start) override {
    const http2::Head head = http2::read_head(start);
    if (head.type == http2::Type::headers || head.type == http2::Type::continuation) {
      lost_frames(side);
    } else if (head.type == http2::Type::data && calls_.contains(head.stream)) {
      calls_.at(head.stream).lose_data(sender_of(side));
    }
  }

  void lost_frames(Side side) override {
    sides_.at(side).reader.lose_table();
    sides_.at(side).block.clear();
    sides_.at(side).first.reset();
    for (auto& [stream, call] : calls_) {
      call.lose_data(sender_of(side));
    }
  }

  void garbage(Side /*side*/, std::string_view /*bytes*/, std::string_view /*cause*/) override {}

  void end(bool /*closed*/) override {
    for (auto& [stream, call] : calls_) {
      call.end(Outcome::open);
    }
  }

 private:
  struct HeaderState {
    http2::HeaderReader reader;
    std::optional<http2::Head> first;  // Of the block that is being gathered.
    std::string block;
  };

  Sender sender_of(Side side) const { return side == connection_->client_side ? Sender::client : Sender::server; }

  CapturedCall& call_on(uint32_t stream) {
    if (calls_.size() == most_open_calls && !calls_.contains(stream)) {
      connection_->skipped.add_one(Skip::forgotten_requests);
      tracker_.lose_bytes(*connection_);
      calls_.begin()->second.end(Outcome::open);
      calls_.erase(calls_.begin());
    }
    return calls_.try_emplace(stream, connection_, tracker_, stream).first->second;
  }

  // On a whole connection, a frame of a stream that we do not know crossed that stream's end on the wire.
  bool is_stale(uint32_t stream) const { return connection_->whole && !calls_.contains(stream); }

  void header_fragment(Side side, const http2::Head& head, std::string_view fragment) {
    HeaderState& state = sides_.at(side);
    if (head.type == http2::Type::headers) {
      state.first = head;
      state.block.clear();
    }
    if (!state.first || state.block.size() + fragment.size() > largest_header_block) {
      throw DecodeError("a header block has no start, or is too large");
    }
    state.block += fragment;
    if (head.has(http2::end_headers)) {
      headers(side, *std::exchange(state.first, std::nullopt), state.reader.read(state.block));
    }
  }

  void headers(Side side, const http2::Head& head, http2::HeaderReader::Block block) {
    // These two come from HPACK's static table, which no capture can lack.
    const bool request = !wire::metadata_value(block.headers, ":method").empty();
    if (!connection_->client_side && (request || !wire::metadata_value(block.headers, ":status").empty())) {
      connection_->orient(request ? side : 1 - side);
    }
    if (side == connection_->client_side) {
      CapturedCall& call = call_on(head.stream);
      call.request_headers(std::move(block));
      if (head.has(http2::end_stream)) {
        call.end_request();
      }
    } else if (head.has(http2::end_stream) && !is_stale(head.stream)) {
      call_on(head.stream).trailers(block);
      calls_.erase(head.stream);
    }
  }

  void data(Side side, const http2::Head& head, std::string_view bytes) {
    if (!connection_->client_side) {
      connection_->skipped.add_bytes(Skip::unframed_bytes, bytes.size());
    } else if (!is_stale(head.stream) && (!bytes.empty() || calls_.contains(head.stream))) {
      CapturedCall& call = call_on(head.stream);
      call.data(sender_of(side), bytes);
      if (head.has(http2::end_stream) && sender_of(side) == Sender::client) {
        call.end_request();
      }
    }
  }

  std::shared_ptr<TrackedConnection> connection_;
  ExchangeTracker& tracker_;
  std::array<HeaderState, 2> sides_;
  std::map<uint32_t, CapturedCall> calls_;
};

}  // namespace

std::unique_ptr<ProtocolDecoder> grpc_decoder(std::shared_ptr<TrackedConnection> connection, ExchangeTracker& tracker) {
  return std::make_unique<GrpcDecoder>(std::move(connection), tracker);
}

}  // namespace rmqconform::captures
