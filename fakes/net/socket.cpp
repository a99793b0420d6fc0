#include "fakes/net/socket.hpp"

#include <fmt/format.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>

#include "base/errors.hpp"
#include "fakes/net/proxy_header.hpp"
#include "fakes/net/wiretap.hpp"

namespace rmqconform::net {
namespace {

using boost::system::error_code;

constexpr char tls_handshake_byte = 0x16;
constexpr size_t progress_step_bytes = 1024;
constexpr size_t kept_capacity_bytes = size_t{64} << 10U;
// Without a pause the peer would read the pieces as one. Only the first ones wait, so that a large reply still ends.
constexpr std::chrono::milliseconds piece_pause{1};
constexpr size_t paused_pieces = 256;
constexpr size_t early_send_bytes = size_t{192} << 10U;

bool would_block() {
  return errno == EAGAIN || errno == EINTR;
}

void empty_buffer(std::string& buffer) {
  buffer.clear();
  if (buffer.capacity() > kept_capacity_bytes) {
    buffer.shrink_to_fit();
  }
}

}  // namespace

Socket::Socket(Loop::State& loop, int descriptor, Address client, Address server)
    : loop_(loop),
      descriptor_(loop.context, descriptor),
      client_(std::move(client)),
      server_(std::move(server)),
      piece_timer_(loop.context),
      watchdog_(loop.context) {}

void Socket::record_to(Wiretap* wiretap) {
  wiretap_ = wiretap;
  if (wiretap_ != nullptr) {
    wiretap_->opened(*this);
  }
}

void Socket::start(std::shared_ptr<Codec> codec) {
  codec_ = std::move(codec);
  loop_.sockets.insert(this);
  await_input();
}

void Socket::await_input() {
  if (awaiting_input_ || !open_ || backed_up()) {
    return;
  }
  awaiting_input_ = true;
  descriptor_.async_wait(Descriptor::wait_read, [self = shared_from_this()](error_code /*cancelled*/) {
    self->awaiting_input_ = false;
    if (self->open_) {
      self->read();
    }
  });
}

void Socket::read() {
  auto& buffer = *loop_.read_buffer;
  const ssize_t size = recv(descriptor_.native_handle(), buffer.data(), buffer.size(), 0);
  if (size == 0 || (size < 0 && !would_block())) {
    release(true);
    return;
  }
  flush_due_ = true;
  try {
    if (size > 0) {
      progress_bytes_ += static_cast<size_t>(size);
      const std::string_view bytes(buffer.data(), static_cast<size_t>(size));
      first_bytes_ ? decode_first(bytes) : decode(bytes);
    }
  } catch (const DecodeError& error) {
    report_refusal(error.what());
    close_now();
  } catch (const std::exception&) {
    close_now();
    throw;
  }
  flush();
}

void Socket::decode_first(std::string_view bytes) {
  has_input_ = true;
  const auto header = read_proxy_header(*first_bytes_ += bytes);
  if (!header) {
    return;
  }
  client_ = header->client.value_or(client_);
  const std::string first = *std::exchange(first_bytes_, std::nullopt);
  if (first.size() > header->size) {
    decode(std::string_view(first).substr(header->size));
  }
}

void Socket::decode(std::string_view bytes) {
  if (!std::exchange(heard_, true) && bytes.front() == tls_handshake_byte) {
    tls_ = std::make_unique<TlsSession>();
  }
  if (!tls_) {
    deliver(bytes);
  } else if (const std::string plain = tls_->decrypt(bytes); !plain.empty()) {
    deliver(plain);
  }
}

void Socket::deliver(std::string_view plain) {
  if (wiretap_ != nullptr) {
    wiretap_->carried(*this, true, plain);
  }
  codec_->received(plain);
}

std::string_view Socket::send_early(std::string_view bytes) {
  if (tls_ || piece_bytes_ > 0 || unsent_bytes() + bytes.size() < early_send_bytes) {
    return bytes;
  }
  send_output();
  if (unsent_bytes() == 0) {
    // An error shows again when the rest is sent.
    const ssize_t size = send(descriptor_.native_handle(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    bytes.remove_prefix(static_cast<size_t>(std::max<ssize_t>(size, 0)));
  }
  return bytes;
}

void Socket::write(std::string_view bytes) {
  if (open_ && !silent_) {
    if (wiretap_ != nullptr) {
      wiretap_->carried(*this, false, bytes);
    }
    (tls_ ? plain_output_ : output_) += send_early(bytes);
    flush_soon();
  }
}

void Socket::flush_soon() {
  account();
  if (open_ && !std::exchange(flush_due_, true)) {
    asio::post(loop_.context, [self = shared_from_this()] { self->flush(); });
  }
}

void Socket::gather_output() {
  if (!open_) {
    return;
  }
  // A server's HTTP/2 settings are ready from the start, but must wait for the handshake, if there is one.
  if (tls_ ? tls_->is_established() : heard_ || !has_input_) {
    codec_->produce();
  }
  if (tls_) {
    const std::string records = tls_->encrypt(plain_output_);
    empty_buffer(plain_output_);
    if (!silent_) {
      output_ += records;
    }
  }
}

void Socket::flush() {
  gather_output();
  flush_due_ = false;
  send_output();
  if (!open_ && unsent_bytes() == 0) {
    release(false);
  }
  account();
  watch();
  await_input();
}

void Socket::send_output() {
  const auto resume = [this] {
    awaiting_output_ = true;
    return [self = shared_from_this()](error_code cancelled) { self->resume_sending(cancelled); };
  };
  while (!awaiting_output_ && sent_ < output_.size() && descriptor_.is_open()) {
    const std::string_view piece = std::string_view(output_).substr(sent_, piece_bytes_ > 0 ? piece_bytes_ : SIZE_MAX);
    const ssize_t size = send(descriptor_.native_handle(), piece.data(), piece.size(), MSG_NOSIGNAL);
    if (size < 0 && !would_block()) {
      // The peer has gone, but its last requests may still be unread. Reading finds the end.
      silent_ = true;
      sent_ = output_.size();
    } else if (size < 0) {
      descriptor_.async_wait(Descriptor::wait_write, resume());
    } else {
      sent_ += static_cast<size_t>(size);
      progress_bytes_ += static_cast<size_t>(size);
      if (piece_bytes_ > 0 && sent_ < output_.size()) {
        piece_timer_.expires_after(pauses_left_ > 0 ? piece_pause : Clock::duration::zero());
        pauses_left_ -= std::min<size_t>(pauses_left_, 1);
        piece_timer_.async_wait(resume());
      }
    }
  }
  if (sent_ == output_.size()) {
    empty_buffer(output_);
    sent_ = piece_bytes_ = 0;
  } else if (sent_ > output_.size() / 2) {
    output_.erase(0, std::exchange(sent_, 0));
  }
}

void Socket::resume_sending(error_code cancelled) {
  awaiting_output_ = false;
  if (!cancelled) {
    flush_due_ = true;
    flush();
  }
}

void Socket::split(size_t piece_bytes) {
  piece_bytes_ = piece_bytes;
  pauses_left_ = paused_pieces;
}

void Socket::silence() {
  gather_output();
  silent_ = true;
}

void Socket::account() {
  const size_t buffered = unsent_bytes() + (open_ ? codec_->buffered_bytes() : 0);
  loop_.buffered_bytes += buffered - std::exchange(accounted_bytes_, buffered);
  if (loop_.buffered_bytes > loop_.limits.buffered_bytes && !loop_.sockets.empty()) {
    Socket* largest = std::ranges::max(loop_.sockets, {}, &Socket::accounted_bytes_);
    largest->refuse(fmt::format("its unfinished requests and unread replies hold {} bytes; all peers may hold {}",
                                largest->accounted_bytes_, loop_.limits.buffered_bytes));
  }
}

bool Socket::is_stalled() const {
  if (!open_) {
    return descriptor_.is_open();
  }
  // A silenced peer may be waiting for us.
  return !silent_ && (backed_up() || !codec_->unfinished().empty() || (first_bytes_ && !first_bytes_->empty()) ||
                      (tls_ && tls_->is_midway()));
}

void Socket::watch() {
  if (!is_stalled()) {
    stalled_since_.reset();
    return;
  }
  if (!stalled_since_ || progress_bytes_ >= progress_step_bytes) {
    stalled_since_ = Clock::now();
    progress_bytes_ = 0;
  }
  const Clock::time_point deadline = *stalled_since_ + loop_.limits.patience;
  if (Clock::now() >= deadline) {
    refuse(fmt::format("the peer {} less than 1 KiB in {} ms", backed_up() ? "read" : "began a request and then sent",
                       loop_.limits.patience.count()));
  } else if (!std::exchange(watching_, true)) {
    watchdog_.expires_at(deadline);
    watchdog_.async_wait([self = shared_from_this()](error_code /*cancelled*/) {
      self->watching_ = false;
      self->watch();
    });
  }
}

void Socket::report_refusal(std::string_view reason) {
  if (open_) {
    codec_->observer().refused(codec_->unfinished(), reason);
  }
}

void Socket::refuse(std::string_view reason) {
  report_refusal(reason);
  release(false);
}

void Socket::close() {
  if (open_) {
    gather_output();
    announce_close(false);
    flush();
  }
}

void Socket::close_now() {
  close();
  release(false);
}

void Socket::reset() {
  gather_output();
  send_output();
  if (descriptor_.is_open()) {
    const linger abort{.l_onoff = 1, .l_linger = 0};
    setsockopt(descriptor_.native_handle(), SOL_SOCKET, SO_LINGER, &abort, sizeof abort);
  }
  release(false);
}

void Socket::announce_close(bool by_client) {
  if (std::exchange(open_, false)) {
    if (wiretap_ != nullptr) {
      wiretap_->closed(*this, by_client);
    }
    asio::post(loop_.context, [self = shared_from_this(), by_client] {
      const auto codec = std::move(self->codec_);
      codec->observer().closed(by_client);
      codec->detach();
    });
  }
}

void Socket::release(bool by_client) {
  announce_close(by_client);
  if (!descriptor_.is_open()) {
    return;
  }
  // Unread input would turn the close into a reset. MSG_TRUNC discards it without a copy.
  auto& buffer = *loop_.read_buffer;
  recv(descriptor_.native_handle(), buffer.data(), buffer.size(), MSG_TRUNC);
  error_code ignored;
  std::ignore = descriptor_.close(ignored);
  piece_timer_.cancel();
  watchdog_.cancel();
  empty_buffer(output_);
  empty_buffer(plain_output_);
  sent_ = 0;
  loop_.buffered_bytes -= std::exchange(accounted_bytes_, 0);
  loop_.sockets.erase(this);
}

}  // namespace rmqconform::net
