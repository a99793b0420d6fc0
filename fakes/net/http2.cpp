#include "fakes/net/http2.hpp"

#include <fmt/format.h>

#include <array>
#include <cstring>
#include <new>
#include <vector>

#include "base/errors.hpp"
#include "fakes/wire/compression.hpp"

namespace rmqconform::net {
namespace {

constexpr size_t max_message_bytes = size_t{130} << 20U;  // The real proxy's cap.
constexpr size_t max_header_bytes = size_t{64} << 10U;
// One byte can name a header of 4 KiB that was sent before.
constexpr size_t max_header_bytes_per_read = size_t{32} << 20U;
constexpr size_t kept_greeting_bytes = 64;
constexpr uint32_t max_streams = 10'000;
constexpr int32_t window_bytes = 16 << 20;

std::optional<size_t> checked_message_size(std::string_view bytes) {
  const auto size = wire::grpc_message_size(bytes);
  if (size > max_message_bytes) {
    throw DecodeError(fmt::format("a message cannot be {} bytes long; the limit is {}", *size, max_message_bytes));
  }
  return size;
}

std::string_view chars_of(const uint8_t* bytes, size_t size) {
  return {reinterpret_cast<const char*>(bytes), size};
}

std::vector<nghttp2_nv> header_list(const wire::Metadata& headers) {
  // nghttp2 copies them, and only its declaration lacks the const.
  const auto bytes_of = [](const std::string& text) {
    return reinterpret_cast<uint8_t*>(const_cast<char*>(text.data()));  // NOLINT(cppcoreguidelines-pro-type-const-cast)
  };
  std::vector<nghttp2_nv> list;
  list.reserve(headers.size());
  for (const auto& [name, value] : headers) {
    list.push_back({bytes_of(name), bytes_of(value), name.size(), value.size(), NGHTTP2_NV_FLAG_NONE});
  }
  return list;
}

const wire::Metadata& reply_headers() {
  static const wire::Metadata headers = {
      {":status", "200"}, {"content-type", "application/grpc"}, {"grpc-accept-encoding", "gzip"}};
  return headers;
}

}  // namespace

// Exceptions must not cross nghttp2, which is C.
struct Http2::Callbacks {
  template <class Work>
  static int guarded(void* owner, Work work) {
    auto& self = *static_cast<Http2*>(owner);
    try {
      work(self);
      return 0;
    } catch (const std::exception& error) {
      self.failure_ = error.what();
      return NGHTTP2_ERR_CALLBACK_FAILURE;
    }
  }

  static int begin_headers(nghttp2_session* /*session*/, const nghttp2_frame* /*frame*/, void* owner) {
    return guarded(owner, [](Http2& self) {
      self.headers_.clear();
      // The journal keeps any slack, and a peer sends about as many each time.
      self.headers_.reserve(self.last_header_count_);
      self.header_bytes_ = 0;
    });
  }

  static int header(nghttp2_session* /*session*/, const nghttp2_frame* /*frame*/, const uint8_t* name, size_t name_size,
                    const uint8_t* value, size_t value_size, uint8_t /*flags*/, void* owner) {
    return guarded(owner,
                   [&](Http2& self) { self.take_header(chars_of(name, name_size), chars_of(value, value_size)); });
  }

  static int data(nghttp2_session* /*session*/, uint8_t /*flags*/, int32_t stream, const uint8_t* bytes, size_t size,
                  void* owner) {
    return guarded(owner, [&](Http2& self) { self.take_data(stream, chars_of(bytes, size)); });
  }

  static int frame(nghttp2_session* /*session*/, const nghttp2_frame* frame, void* owner) {
    return guarded(owner, [&](Http2& self) { self.take_frame(*frame); });
  }

  static int invalid_frame(nghttp2_session* /*session*/, const nghttp2_frame* frame, int error, void* owner) {
    // Frames that cross our reset or GOAWAY on the wire are nobody's fault.
    const bool late = error == NGHTTP2_ERR_STREAM_CLOSED || error == NGHTTP2_ERR_REFUSED_STREAM;
    // grpc-go closes with a GOAWAY that names its own last stream and not the peer's, which the real proxy accepts.
    const bool goodbye = frame->hd.type == NGHTTP2_GOAWAY;
    return guarded(owner, [&](Http2& self) {
      self.headers_.clear();
      if (goodbye) {
        self.take_frame(*frame);
      } else if (!late) {
        throw DecodeError(fmt::format("HTTP/2: {}", nghttp2_strerror(error)));
      }
    });
  }

  static int stream_closed(nghttp2_session* /*session*/, int32_t stream, uint32_t /*error*/, void* owner) {
    return guarded(owner, [&](Http2& self) { self.drop_stream(stream); });
  }

  static ssize_t read(nghttp2_session* /*session*/, int32_t stream, uint8_t* buffer, size_t size, uint32_t* flags,
                      nghttp2_data_source* /*source*/, void* owner) {
    return static_cast<Http2*>(owner)->give_data(stream, reinterpret_cast<char*>(buffer), size, *flags);
  }

  static constexpr nghttp2_data_provider provider{.source = {}, .read_callback = read};
};

Http2::Http2(Side side) : side_(side) {
  nghttp2_session_callbacks* callbacks = nullptr;
  nghttp2_option* options = nullptr;
  nghttp2_session* session = nullptr;
  if (nghttp2_session_callbacks_new(&callbacks) == 0 && nghttp2_option_new(&options) == 0) {
    nghttp2_session_callbacks_set_on_begin_headers_callback(callbacks, Callbacks::begin_headers);
    nghttp2_session_callbacks_set_on_header_callback(callbacks, Callbacks::header);
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, Callbacks::data);
    nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, Callbacks::frame);
    nghttp2_session_callbacks_set_on_invalid_frame_recv_callback(callbacks, Callbacks::invalid_frame);
    nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, Callbacks::stream_closed);
    nghttp2_option_set_no_closed_streams(options, 1);
    // The real proxy does not hold clients to HTTP's rules on header values, such as no space at either end.
    nghttp2_option_set_no_http_messaging(options, 1);
    // A client resets the stream of each call that times out. By default, 1,000 of those end the connection.
    nghttp2_option_set_stream_reset_rate_limit(options, UINT32_MAX, UINT32_MAX);
    (side == Side::server ? nghttp2_session_server_new2 : nghttp2_session_client_new2)(&session, callbacks, this,
                                                                                       options);
  }
  nghttp2_option_del(options);
  nghttp2_session_callbacks_del(callbacks);
  session_.reset(session);
  if (!session_) {
    throw std::bad_alloc();
  }
  const std::array<nghttp2_settings_entry, 2> settings = {
      {{NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, max_streams}, {NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, window_bytes}}};
  nghttp2_submit_settings(session, NGHTTP2_FLAG_NONE, settings.data(), settings.size());
  nghttp2_session_set_local_window_size(session, NGHTTP2_FLAG_NONE, 0, window_bytes);
}

void Http2::receive(std::string_view bytes) {
  header_bytes_this_read_ = 0;
  if (!greeted_) {
    greeting_ += bytes.substr(0, kept_greeting_bytes - greeting_.size());
  }
  const ssize_t result =
      nghttp2_session_mem_recv(session_.get(), reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
  if (result < 0 && failure_.empty()) {
    failure_ = fmt::format("HTTP/2: {}", nghttp2_strerror(static_cast<int>(result)));
  }
}

std::optional<Http2::Event> Http2::next_event() {
  if (events_.empty()) {
    if (!failure_.empty()) {
      throw DecodeError(failure_);
    }
    return std::nullopt;
  }
  Event event = std::move(events_.front());
  events_.pop_front();
  // Inflated only now, so that one read cannot hold many inflated messages at once.
  if (event.kind == Event::Kind::message) {
    const bool compressed = event.message.view().front() != 0;
    const std::string_view payload = event.message.view().substr(wire::grpc_prefix_bytes);
    event.message = compressed ? Bytes(wire::decompress(payload)) : event.message.share(payload);
  }
  return event;
}

std::string_view Http2::next_output() {
  const uint8_t* bytes = nullptr;
  const ssize_t size = nghttp2_session_mem_send(session_.get(), &bytes);
  return size > 0 ? chars_of(bytes, static_cast<size_t>(size)) : std::string_view();
}

Http2::Stream& Http2::open_stream(int32_t stream) {
  return streams_.try_emplace(stream, Stream{Reassembler(checked_message_size)}).first->second;
}

Http2::Stream* Http2::find_stream(int32_t stream) {
  const auto found = streams_.find(stream);
  return found == streams_.end() ? nullptr : &found->second;
}

void Http2::take_header(std::string_view name, std::string_view value) {
  constexpr size_t entry_overhead = 32;
  header_bytes_ += name.size() + value.size() + entry_overhead;
  if (header_bytes_ > max_header_bytes) {
    throw DecodeError(fmt::format("the headers are longer than {} bytes", max_header_bytes));
  }
  headers_.emplace_back(name, value);
}

void Http2::take_data(int32_t stream, std::string_view bytes) {
  Stream* found = find_stream(stream);
  if (found == nullptr) {
    return;
  }
  buffered_bytes_ += bytes.size();
  while (auto message = found->input.take(bytes)) {
    buffered_bytes_ -= message->size();
    events_.push_back({.kind = Event::Kind::message, .stream = stream, .message = std::move(*message)});
  }
  if (found->input.partial().empty()) {
    half_read_.erase(stream);
  } else {
    half_read_[stream] = &found->input;
  }
}

void Http2::take_frame(const nghttp2_frame& frame) {
  const int32_t stream = frame.hd.stream_id;
  greeted_ = true;
  switch (frame.hd.type) {
    case NGHTTP2_HEADERS:
      header_bytes_this_read_ += header_bytes_;
      if (header_bytes_this_read_ > max_header_bytes_per_read) {
        throw DecodeError(
            fmt::format("headers that came together inflate to more than {} bytes", max_header_bytes_per_read));
      }
      open_stream(stream).header_bytes += header_bytes_;
      buffered_bytes_ += header_bytes_;
      last_header_count_ = headers_.size();
      events_.push_back({.kind = Event::Kind::headers, .stream = stream, .headers = std::exchange(headers_, {})});
      [[fallthrough]];
    case NGHTTP2_DATA:
      if ((frame.hd.flags & NGHTTP2_FLAG_END_STREAM) != 0) {
        if (half_read_.contains(stream)) {
          throw DecodeError("the stream ended in the middle of a message");
        }
        events_.push_back({.kind = Event::Kind::half_closed, .stream = stream});
      }
      break;
    case NGHTTP2_RST_STREAM:
      events_.push_back({.kind = Event::Kind::reset, .stream = stream, .error = frame.rst_stream.error_code});
      break;
    case NGHTTP2_GOAWAY:
      heard_go_away_ = true;
      events_.push_back({.kind = Event::Kind::go_away, .error = frame.goaway.error_code});
      break;
    default:
      break;
  }
}

void Http2::drop_stream(int32_t stream) {
  if (const Stream* found = find_stream(stream)) {
    buffered_bytes_ -= found->header_bytes + found->input.partial().size() + found->output.size() - found->sent;
    half_read_.erase(stream);
    streams_.erase(stream);
  }
}

ssize_t Http2::give_data(int32_t stream, char* buffer, size_t size, uint32_t& flags) {
  Stream* found = find_stream(stream);
  if (found == nullptr) {
    return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
  }
  const size_t given = found->output.copy(buffer, size, found->sent);
  found->sent += given;
  buffered_bytes_ -= given;
  if (found->sent < found->output.size()) {
    return static_cast<ssize_t>(given);
  }
  std::string().swap(found->output);
  found->sent = 0;
  if (!found->ending) {
    return given > 0 ? static_cast<ssize_t>(given) : ssize_t{NGHTTP2_ERR_DEFERRED};
  }
  flags |= NGHTTP2_DATA_FLAG_EOF;
  if (!found->trailers.empty()) {
    flags |= NGHTTP2_DATA_FLAG_NO_END_STREAM;
    const auto list = header_list(found->trailers);
    nghttp2_submit_trailer(session_.get(), stream, list.data(), list.size());
  }
  return static_cast<ssize_t>(given);
}

int32_t Http2::request(const wire::Metadata& headers) {
  const auto list = header_list(headers);
  const int32_t stream =
      nghttp2_submit_request(session_.get(), nullptr, list.data(), list.size(), &Callbacks::provider, nullptr);
  if (stream < 0) {
    throw std::runtime_error(fmt::format("HTTP/2: {}", nghttp2_strerror(stream)));
  }
  open_stream(stream).headers_sent = true;
  return stream;
}

void Http2::write(int32_t stream, std::string_view bytes) {
  Stream* found = find_stream(stream);
  if (found == nullptr || found->ending) {
    return;
  }
  found->output += bytes;
  buffered_bytes_ += bytes.size();
  if (std::exchange(found->headers_sent, true)) {
    nghttp2_session_resume_data(session_.get(), stream);
  } else {
    static const auto list = header_list(reply_headers());
    nghttp2_submit_response(session_.get(), stream, list.data(), list.size(), &Callbacks::provider);
  }
}

void Http2::end(int32_t stream, wire::Metadata trailers) {
  Stream* found = find_stream(stream);
  if (found == nullptr || std::exchange(found->ending, true)) {
    return;
  }
  if (found->headers_sent) {
    found->trailers = std::move(trailers);
    nghttp2_session_resume_data(session_.get(), stream);
  } else {
    trailers.insert(trailers.begin(), reply_headers().begin(), reply_headers().end());
    const auto list = header_list(trailers);
    nghttp2_submit_response(session_.get(), stream, list.data(), list.size(), nullptr);
  }
}

void Http2::reset(int32_t stream, uint32_t error) {
  if (find_stream(stream) != nullptr) {
    nghttp2_submit_rst_stream(session_.get(), NGHTTP2_FLAG_NONE, stream, error);
  }
}

void Http2::go_away(uint32_t error) {
  const int32_t last_stream = nghttp2_session_get_last_proc_stream_id(session_.get());
  nghttp2_submit_goaway(session_.get(), NGHTTP2_FLAG_NONE, last_stream, error, nullptr, 0);
}

bool Http2::is_over() const {
  return nghttp2_session_want_read(session_.get()) == 0 && nghttp2_session_want_write(session_.get()) == 0;
}

std::string_view Http2::unfinished() const {
  if (!greeted_) {
    return greeting_;
  }
  if (!half_read_.empty()) {
    return half_read_.begin()->second->partial();
  }
  return headers_.empty() ? std::string_view() : headers_.front().first;
}

}  // namespace rmqconform::net
