#include "base/errors.hpp"
#include "captures/dialogue.hpp"
#include "captures/frame_search.hpp"
#include "captures/http2.hpp"
#include "fakes/wire/remoting.hpp"

namespace rmqconform::captures {
namespace {

// A connection is another protocol's once it has gone this far without a frame.
constexpr size_t longest_search = 2 * wire::max_frame_bytes;
constexpr size_t longest_search_from_start = 65536;
constexpr size_t longest_greeting = 256;
constexpr size_t largest_idle_buffer = 4096;

class Framer final : public ByteSink {
 public:
  Framer(const Flow& flow, bool from_start, Ledger& ledger) : ledger_(ledger), from_start_(from_start) {
    link_->ends = {flow.from.address(), flow.to.address()};
    link_->whole = from_start;
    if (from_start || ledger.directory().is_server(link_->ends[1])) {
      link_->orient(0);
    } else if (ledger.directory().is_server(link_->ends[0])) {
      link_->orient(1);
    }
    for (Stream& stream : streams_) {
      stream.untouched = from_start;
    }
  }

  void bytes(Side side, std::string_view bytes) override {
    Stream& stream = streams_.at(side);
    if (!link_->speaks_rocketmq && !stream.in_step && looks_like_tls(bytes)) {
      ignored_ = Skip::tls_bytes;
    }
    if (ignored_) {
      unclaimed_ += bytes.size();
      return;
    }
    const size_t passed = std::min(stream.to_pass, bytes.size());
    stream.to_pass -= passed;
    unclaimed_ += passed;
    bytes.remove_prefix(passed);
    if (stream.buffer.empty()) {
      stream.buffer = bytes.substr(consume(side, bytes, false));
    } else {
      stream.buffer += bytes;
      consume_buffer(side, false);
    }
    if (!dialogue_ && unclaimed_ > (from_start_ && !saw_hole_ ? longest_search_from_start : longest_search)) {
      ignored_ = Skip::foreign_bytes;
    }
  }

  void hole(Side side, size_t size) override {
    Stream& stream = streams_.at(side);
    saw_hole_ = true;
    cut(side);
    ledger_.lose_bytes(*link_);
    if (size > stream.to_pass) {
      lose_place(side);
    }
    stream.to_pass -= std::min(size, stream.to_pass);
  }

  void end(bool closed) override {
    for (const Side side : {0, 1}) {
      // A peer that hangs up in the middle of a frame never sent it, but a capture that stops there has lost it.
      if (!closed && !streams_.at(side).buffer.empty()) {
        cut(side);
        ledger_.lose_bytes(*link_);
      }
      consume_buffer(side, true);
      unclaimed_ += streams_.at(side).buffer.size();
    }
    if (dialogue_) {
      dialogue_->end(closed);
    }
    ledger_.end_connection(*link_, closed);
    ledger_.skipped().add(ignored_.value_or(dialogue_ ? Skip::unframed_bytes : Skip::foreign_bytes), unclaimed_);
  }

 private:
  struct Stream {
    std::string buffer;
    size_t to_pass = 0;     // What is left of a frame that was cut.
    bool in_step = false;   // The buffer starts at a frame.
    bool untouched = true;  // It starts at the connection's first byte.
  };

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
    while (!rest.empty() && (stream.in_step || find_step(side, rest, last))) {
      try {
        const auto size = dialogue_->frame_size(rest);
        if (!size || *size > rest.size()) {
          break;
        }
        dialogue_->frame(side, rest.substr(0, *size));
        rest.remove_prefix(*size);
      } catch (const DecodeError& error) {
        if (link_->whole) {
          dialogue_->garbage(side, rest, error.what());
        }
        pass_over(side, rest, 1);
      }
    }
    return bytes.size() - rest.size();
  }

  bool find_step(Side side, std::string_view& rest, bool last) {
    Stream& stream = streams_.at(side);
    if (stream.untouched && side == 0 && http2::preface.starts_with(rest.substr(0, http2::preface.size()))) {
      if (rest.size() < http2::preface.size()) {
        return false;
      }
      rest.remove_prefix(http2::preface.size());
      return take_step(side, wire::Protocol::grpc);
    }
    if (stream.untouched && protocol_) {
      return take_step(side, *protocol_);
    }
    if (stream.untouched && side == 1 && !last && rest.size() < longest_greeting) {
      return false;  // An HTTP/2 server may speak first, but the client's first bytes tell the protocol for certain.
    }
    const FrameSearch found = find_frame(rest, link_->speaks_rocketmq ? protocol_ : std::nullopt, last);
    pass_over(side, rest, found.offset);
    return found.protocol && take_step(side, *found.protocol);
  }

  bool take_step(Side side, wire::Protocol protocol) {
    if (protocol_ != protocol) {
      streams_.at(1 - side).in_step = false;
      protocol_ = protocol;
      dialogue_ = (protocol == wire::Protocol::grpc ? grpc_dialogue : remoting_dialogue)(link_, ledger_);
    }
    Stream& stream = streams_.at(side);
    if (!std::exchange(stream.untouched, false)) {
      dialogue_->lost_frames(side);
    }
    return stream.in_step = true;
  }

  void pass_over(Side side, std::string_view& rest, size_t size) {
    if (size > 0) {
      rest.remove_prefix(size);
      unclaimed_ += size;
      ledger_.lose_bytes(*link_);
      lose_place(side);
    }
  }

  void lose_place(Side side) {
    Stream& stream = streams_.at(side);
    if (stream.in_step) {
      dialogue_->lost_frames(side);
    }
    stream.in_step = false;
    stream.untouched = false;
  }

  // Nothing more will join the buffer, so it gives up what it has.
  void cut(Side side) {
    Stream& stream = streams_.at(side);
    consume_buffer(side, true);
    if (stream.buffer.empty()) {
      return;
    }
    if (const auto size = stream.in_step ? dialogue_->frame_size(stream.buffer) : std::nullopt) {
      stream.to_pass = *size - stream.buffer.size();
      dialogue_->cut_frame(side, stream.buffer);
    }
    unclaimed_ += stream.buffer.size();
    stream.buffer = std::string();
  }

  Ledger& ledger_;
  bool from_start_;
  bool saw_hole_ = false;
  std::shared_ptr<Link> link_ = std::make_shared<Link>();
  std::array<Stream, 2> streams_;
  std::optional<wire::Protocol> protocol_;
  std::unique_ptr<Dialogue> dialogue_;
  std::optional<Skip> ignored_;
  uint64_t unclaimed_ = 0;  // Bytes in no whole frame. Why is known only at the end.
};

}  // namespace

std::unique_ptr<ByteSink> make_framer(const Flow& flow, bool from_start, Ledger& ledger) {
  return std::make_unique<Framer>(flow, from_start, ledger);
}

}  // namespace rmqconform::captures
