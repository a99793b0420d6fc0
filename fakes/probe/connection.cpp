#include "fakes/probe/connection.hpp"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <system_error>
#include <utility>

#include "base/address.hpp"

namespace rmqconform::probe {
namespace {

constexpr size_t first_buffer_bytes = 4096;
constexpr size_t largest_buffer_bytes = size_t{256} << 10U;

}  // namespace

void Connection::Descriptor::reset(int value) {
  if (const int old = std::exchange(value_, value); old >= 0) {
    ::close(old);
  }
}

Connection::Connection(const std::string& address, const Options& options)
    : address_(address), ssl_(nullptr, SSL_free), buffer_(first_buffer_bytes, '\0') {
  const auto parsed = Address::parse(address);
  const addrinfo wanted{.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (!parsed || getaddrinfo(parsed->host.c_str(), std::to_string(parsed->port).c_str(), &wanted, &found) != 0) {
    throw Failure(Failure::Kind::other, "\"" + address + "\" is not an IP address with a port");
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> target(found, freeaddrinfo);
  socket_.reset(socket(target->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (socket_.get() < 0) {
    fail(errno);
  }
  const int on = 1;
  setsockopt(socket_.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  set_timeout(options.timeout);
  if (connect(socket_.get(), target->ai_addr, target->ai_addrlen) != 0) {
    fail(errno);
  }
  if (options.tls) {
    start_tls(parsed->host, options.authority_pem);
  }
}

void Connection::start_tls(const std::string& host, const std::string& authority_pem) {
  // OpenSSL writes to the socket in a way that raises it.
  std::signal(SIGPIPE, SIG_IGN);
  const std::unique_ptr<SSL_CTX, void (*)(SSL_CTX*)> context(SSL_CTX_new(TLS_client_method()), SSL_CTX_free);
  SSL_CTX_set_options(context.get(), SSL_OP_IGNORE_UNEXPECTED_EOF);
  if (!authority_pem.empty()) {
    const std::unique_ptr<BIO, void (*)(BIO*)> pem(BIO_new_mem_buf(authority_pem.c_str(), -1), BIO_free_all);
    const std::unique_ptr<X509, void (*)(X509*)> authority(PEM_read_bio_X509(pem.get(), nullptr, nullptr, nullptr),
                                                           X509_free);
    X509_STORE_add_cert(SSL_CTX_get_cert_store(context.get()), authority.get());
    X509_VERIFY_PARAM_set1_ip_asc(SSL_CTX_get0_param(context.get()), host.c_str());
    SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER, nullptr);
  }
  ssl_.reset(SSL_new(context.get()));
  constexpr std::string_view offered = "\x02h2";
  SSL_set_alpn_protos(ssl_.get(), reinterpret_cast<const unsigned char*>(offered.data()), offered.size());
  SSL_set_fd(ssl_.get(), socket_.get());
  if (SSL_connect(ssl_.get()) != 1) {
    const char* reason = ERR_reason_error_string(ERR_get_error());
    throw Failure(Failure::Kind::other, address_ + ": TLS: " + (reason != nullptr ? reason : "the handshake failed"));
  }
}

void Connection::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const auto size = static_cast<int>(std::min(bytes.size(), largest_buffer_bytes));
    errno = 0;
    const ssize_t written = ssl_ ? SSL_write(ssl_.get(), bytes.data(), size)
                                 : send(socket_.get(), bytes.data(), static_cast<size_t>(size), MSG_NOSIGNAL);
    if (written > 0) {
      bytes.remove_prefix(static_cast<size_t>(written));
    } else if (errno != EINTR) {
      fail(errno);
    }
  }
}

std::string_view Connection::read() {
  ssize_t size = 0;
  do {
    errno = 0;
    size = ssl_ ? SSL_read(ssl_.get(), buffer_.data(), static_cast<int>(buffer_.size()))
                : recv(socket_.get(), buffer_.data(), buffer_.size(), 0);
  } while (size < 0 && errno == EINTR);
  if (size <= 0) {
    fail(errno);
  }
  if (static_cast<size_t>(size) == buffer_.size()) {
    buffer_.resize(std::min(2 * buffer_.size(), largest_buffer_bytes));
  }
  return {buffer_.data(), static_cast<size_t>(size)};
}

std::string Connection::read_to_end() {
  std::string all;
  try {
    for (;;) {
      all += read();
    }
  } catch (const Failure& failure) {
    if (failure.kind() != Failure::Kind::closed && failure.kind() != Failure::Kind::reset) {
      throw;
    }
  }
  return all;
}

void Connection::set_timeout(std::chrono::milliseconds timeout) {
  const timeval limit{.tv_sec = timeout.count() / 1000, .tv_usec = timeout.count() % 1000 * 1000};
  setsockopt(socket_.get(), SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
  setsockopt(socket_.get(), SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
}

void Connection::close() {
  ssl_.reset();
  socket_.reset(-1);
}

void Connection::fail(int error) const {
  switch (error) {
    case 0:
      throw Failure(Failure::Kind::closed, address_ + " closed the connection");
    case ECONNREFUSED:
      throw Failure(Failure::Kind::refused, address_ + " refused the connection");
    case EAGAIN:
    case EINPROGRESS:
      throw Failure(Failure::Kind::timed_out, address_ + " did not answer in time");
    case ECONNRESET:
    case EPIPE:
      throw Failure(Failure::Kind::reset, address_ + " reset the connection");
    default:
      throw Failure(Failure::Kind::other, address_ + ": " + std::generic_category().message(error));
  }
}

}  // namespace rmqconform::probe
