#include <fmt/format.h>

#include <algorithm>

#include "base/errors.hpp"
#include "fakes/net/codecs.hpp"
#include "fakes/net/http2.hpp"

namespace rmqconform::net {
namespace {

// Clients refuse trailers past 8 KiB.
std::string status_message_header(std::string_view message) {
  constexpr size_t longest_message = 1024;
  std::string encoded;
  message = message.substr(0, longest_message);
  for (const char& character : message) {
    // HTTP/2 allows no space at either end of a value.
    const bool is_at_an_end = &character == &message.front() || &character == &message.back();
    if ((character > ' ' && character <= '~' && character != '%') || (character == ' ' && !is_at_an_end)) {
      encoded += character;
    } else {
      encoded += fmt::format("%{:02X}", static_cast<uint8_t>(character));
    }
  }
  return encoded;
}

class GrpcCodec final : public Codec, public wire::Streams {
 public:
  explicit GrpcCodec(std::shared_ptr<Channel> channel) : channel_(std::move(channel)) {}
  void attach(std::shared_ptr<wire::CallObserver> observer) { observer_ = std::move(observer); }

  wire::LinkObserver& observer() override { return *observer_; }
  size_t buffered_bytes() const override { return http2_->buffered_bytes(); }
  std::string_view unfinished() const override { return http2_->unfinished(); }

  void detach() override {
    observer_.reset();
    http2_.reset();
  }

  void received(std::string_view bytes) override {
    http2_->receive(bytes);
    while (channel_->is_open()) {
      auto event = http2_->next_event();
      if (!event) {
        return;
      }
      report(*event);
    }
  }

  void produce() override {
    for (auto bytes = http2_->next_output(); !bytes.empty(); bytes = http2_->next_output()) {
      channel_->write(bytes);
    }
    // Closing comes back here for the last bytes. A client that said GOAWAY closes the connection itself.
    if (channel_->is_open() && http2_->is_over() && !http2_->has_heard_go_away() && !std::exchange(closing_, true)) {
      if (!sent_away_) {
        observer_->refused({}, "HTTP/2: the client broke the framing rules");
      }
      channel_->close();
    }
  }

  void write(int32_t stream, std::string_view bytes) override {
    act([&] { http2_->write(stream, bytes); });
  }

  void finish(int32_t stream, int grpc_status, std::string_view message) override {
    wire::Metadata trailers = {{"grpc-status", std::to_string(grpc_status)}};
    if (!message.empty()) {
      trailers.emplace_back("grpc-message", status_message_header(message));
    }
    act([&] { http2_->end(stream, std::move(trailers)); });
  }

  void reset(int32_t stream, uint32_t http2_error) override {
    act([&] { http2_->reset(stream, http2_error); });
  }

  void go_away(uint32_t http2_error) override {
    sent_away_ = true;
    act([&] { http2_->go_away(http2_error); });
  }

 private:
  template <class Action>
  void act(Action action) {
    if (channel_->is_open()) {
      action();
      channel_->flush_soon();
    }
  }

  void report(Http2::Event& event) {
    switch (event.kind) {
      case Http2::Event::Kind::headers:
        begin_call(event.stream, std::move(event.headers));
        break;
      case Http2::Event::Kind::message:
        observer_->message(event.stream, std::move(event.message));
        break;
      case Http2::Event::Kind::half_closed:
        observer_->half_closed(event.stream);
        break;
      case Http2::Event::Kind::reset:
        observer_->cancelled(event.stream);
        break;
      case Http2::Event::Kind::go_away:
        break;
    }
  }

  void begin_call(int32_t stream, wire::Metadata headers) {
    const std::string path(wire::metadata_value(headers, ":path"));
    if (path.empty() || !wire::metadata_value(headers, "content-type").starts_with("application/grpc")) {
      throw DecodeError("the request is HTTP/2 but not gRPC: it needs a path and the content type application/grpc");
    }
    observer_->call_began(stream, path, std::move(headers));
  }

  std::shared_ptr<Channel> channel_;
  std::shared_ptr<wire::CallObserver> observer_;
  std::unique_ptr<Http2> http2_ = std::make_unique<Http2>(Http2::Side::server);
  bool sent_away_ = false;
  bool closing_ = false;
};

}  // namespace

std::shared_ptr<Codec> grpc_codec(std::shared_ptr<Channel> channel, const ObserveCalls& observe) {
  auto codec = std::make_shared<GrpcCodec>(std::move(channel));
  codec->attach(observe(codec));
  return codec;
}

}  // namespace rmqconform::net
