#include "fakes/net/port.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <mutex>
#include <system_error>

#include "base/errors.hpp"
#include "fakes/net/loop_state.hpp"
#include "fakes/net/socket.hpp"
// After loop_state.hpp, which adds an include that Asio lacks.
#include <boost/asio/ip/tcp.hpp>

namespace rmqconform::net {
namespace {

using Endpoint = asio::ip::tcp::endpoint;

constexpr int new_socket_flags = SOCK_CLOEXEC | SOCK_NONBLOCK;
constexpr int free_port_attempts = 200;

std::optional<asio::ip::address> parse_ip(const std::string& host) {
  boost::system::error_code error;
  const auto ip = asio::ip::make_address(host == "localhost" ? "127.0.0.1" : host, error);
  return error ? std::nullopt : std::optional(ip);
}

asio::ip::address ip_of(const std::string& host) {
  const auto ip = parse_ip(host);
  if (!ip) {
    throw UserError(fmt::format("cannot listen on \"{}\": it is not an IP address", host));
  }
  return *ip;
}

Address address_of(int socket, int (*query)(int, sockaddr*, socklen_t*)) {
  Endpoint endpoint;
  auto size = static_cast<socklen_t>(endpoint.capacity());
  query(socket, endpoint.data(), &size);
  const asio::ip::address ip = endpoint.address();
  const bool mapped = ip.is_v6() && ip.to_v6().is_v4_mapped();
  return {mapped ? make_address_v4(asio::ip::v4_mapped, ip.to_v6()).to_string() : ip.to_string(), endpoint.port()};
}

void set_option(int socket, int level, int option, bool on) {
  const int value = on ? 1 : 0;
  setsockopt(socket, level, option, &value, sizeof value);
}

[[noreturn]] void cannot_listen(const Address& address, int error) {
  throw UserError(fmt::format("cannot listen on {}: {}", address.to_string(), std::generic_category().message(error)));
}

// Gives -1 if the port is taken and `must` is false. A port that must be had may have connections in TIME_WAIT.
int bound_socket(const Address& address, bool must) {
  const Endpoint endpoint(ip_of(address.host), address.port);
  const int made = socket(endpoint.protocol().family(), SOCK_STREAM | new_socket_flags, 0);
  if (made < 0) {
    cannot_listen(address, errno);
  }
  set_option(made, SOL_SOCKET, SO_REUSEADDR, must && address.port != 0);
  if (bind(made, endpoint.data(), static_cast<socklen_t>(endpoint.size())) == 0) {
    return made;
  }
  const int error = errno;
  close(made);
  if (must || error != EADDRINUSE) {
    cannot_listen(address, error);
  }
  return -1;
}

// The kernel takes back a port that it chose itself as soon as listening stops, so we ask, and then bind by number.
uint16_t suggest_port(const std::string& host) {
  const int asking = bound_socket({host, 0}, true);
  const uint16_t port = address_of(asking, getsockname).port;
  close(asking);
  return port;
}

void start_listening(int socket) {
  set_option(socket, SOL_SOCKET, SO_REUSEADDR, true);
  set_option(socket, IPPROTO_TCP, TCP_NODELAY, true);  // Accepted sockets inherit it.
  if (listen(socket, SOMAXCONN) != 0) {
    const int error = errno;
    cannot_listen(address_of(socket, getsockname), error);
  }
}

// Held back so that, with no descriptors left, a connection can still be accepted and closed instead of hanging.
class SpareDescriptor {
 public:
  void refuse_one(int listener) {
    const std::lock_guard lock(mutex_);
    close(descriptor_);
    close(accept4(listener, nullptr, nullptr, new_socket_flags));
    descriptor_ = reserve();
  }

 private:
  static int reserve() { return open("/dev/null", O_RDONLY | O_CLOEXEC); }

  std::mutex mutex_;
  int descriptor_ = reserve();
};

SpareDescriptor& spare_descriptor() {
  static SpareDescriptor spare;
  return spare;
}

}  // namespace

std::shared_ptr<void> hold_port(const Address& address) {
  try {
    const int socket = bound_socket(address, true);
    set_option(socket, SOL_SOCKET, SO_REUSEADDR, false);
    return {nullptr, [socket](void*) { close(socket); }};
  } catch (const UserError&) {
    return nullptr;
  }
}

int listening_socket(Address& address) {
  spare_descriptor();
  const int made = bound_socket(address, true);
  address.port = address_of(made, getsockname).port;
  try {
    start_listening(made);
  } catch (const UserError&) {
    close(made);
    throw;
  }
  return made;
}

int accept_connection(int listener) {
  const int accepted = accept4(listener, nullptr, nullptr, new_socket_flags);
  if (accepted < 0 && (errno == EMFILE || errno == ENFILE)) {
    spare_descriptor().refuse_one(listener);
    errno = EMFILE;
  }
  return accepted;
}

void connect_to(Loop& loop, const Address& server, const Port::Accept& make_codec) {
  const Endpoint endpoint(ip_of(server.host), server.port);
  const int made = socket(endpoint.protocol().family(), SOCK_STREAM | new_socket_flags, 0);
  if (made < 0) {
    throw std::system_error(errno, std::generic_category(), "cannot connect to " + server.to_string());
  }
  set_option(made, IPPROTO_TCP, TCP_NODELAY, true);
  const bool begun =
      connect(made, endpoint.data(), static_cast<socklen_t>(endpoint.size())) == 0 || errno == EINPROGRESS;
  const auto socket = std::make_shared<Socket>(loop.state(), made, address_of(made, getsockname), server);
  socket->start(make_codec(socket));
  if (!begun) {
    socket->close_now();
  }
}

std::optional<std::string> resolve(const std::string& host) {
  if (const auto ip = parse_ip(host)) {
    return ip->to_string();
  }
  if (host.ends_with(".invalid")) {
    return std::nullopt;  // RFC 6761 asks us not to look it up.
  }
  asio::io_context context;
  boost::system::error_code ignored;
  std::optional<std::string> found;
  for (const auto& entry :
       asio::ip::tcp::resolver(context).resolve(host, "0", asio::ip::tcp::resolver::numeric_service, ignored)) {
    if (!found || (found->find(':') != std::string::npos && entry.endpoint().address().is_v4())) {
      found = entry.endpoint().address().to_string();
    }
  }
  return found;
}

bool is_loopback(const std::string& host) {
  const auto ip = parse_ip(host);
  return ip && ip->is_loopback();
}

std::string host_to_connect_to(const std::string& listen_host) {
  const asio::ip::address ip = ip_of(listen_host);
  if (ip.is_unspecified()) {
    return ip.is_v6() ? "::1" : "127.0.0.1";
  }
  return ip.to_string();
}

class Port::Listener : public std::enable_shared_from_this<Listener> {
 public:
  Listener(Loop::State& loop, int socket) : loop_(loop), descriptor_(loop.context, socket) {}

  bool is_listening() const { return accept_ != nullptr; }

  void listen(const Accept& accept, bool takes_proxy_protocol) {
    takes_proxy_protocol_ = takes_proxy_protocol;
    if (!accept_) {
      start_listening(descriptor_.native_handle());
      accept_ = accept;
      await_client();
    }
  }

  void stop() {
    if (std::exchange(accept_, nullptr)) {
      descriptor_.cancel();
      // Without this, another socket that sets the option could bind the port meanwhile.
      set_option(descriptor_.native_handle(), SOL_SOCKET, SO_REUSEADDR, false);
      shutdown(descriptor_.native_handle(), SHUT_RD);
    }
  }

  void close() {
    accept_ = nullptr;
    boost::system::error_code ignored;
    std::ignore = descriptor_.close(ignored);
  }

 private:
  void await_client() {
    descriptor_.async_wait(Descriptor::wait_read, [self = shared_from_this()](boost::system::error_code cancelled) {
      if (!cancelled && self->accept_) {
        self->await_client();
        self->accept_client();
      }
    });
  }

  void accept_client() {
    const int accepted = accept_connection(descriptor_.native_handle());
    if (accepted >= 0) {
      const auto socket = std::make_shared<Socket>(loop_, accepted, address_of(accepted, getpeername),
                                                   address_of(accepted, getsockname));
      socket->record_to(loop_.wiretap);
      if (takes_proxy_protocol_) {
        socket->allow_proxy_header();
      }
      socket->start(accept_(socket));
    } else if (errno == EMFILE) {
      loop_.on_error("a connection was refused, because the process has no file descriptors left");
    }
  }

  Loop::State& loop_;
  Descriptor descriptor_;
  Accept accept_;
  bool takes_proxy_protocol_ = false;
};

Port::Port(Loop& loop, const Address& address, const std::vector<int>& offsets) : address_(address) {
  spare_descriptor();
  const bool fixed = address.port != 0;
  for (int attempt = 0; listeners_.size() < offsets.size(); ++attempt) {
    if (attempt == free_port_attempts) {
      cannot_listen(address, EADDRINUSE);
    }
    listeners_.clear();
    address_.port = fixed ? address.port : suggest_port(address.host);
    for (const int offset : offsets) {
      if (const int bound = bound_socket({address.host, static_cast<uint16_t>(address_.port + offset)}, fixed);
          bound >= 0) {
        listeners_.push_back(std::make_shared<Listener>(loop.state(), bound));
      }
    }
  }
}

Port::~Port() {
  for (const auto& listener : listeners_) {
    listener->close();
  }
}

bool Port::is_listening() const {
  return listeners_.front()->is_listening();
}

void Port::listen(const Accept& accept, bool takes_proxy_protocol) {
  for (const auto& listener : listeners_) {
    listener->listen(accept, takes_proxy_protocol);
  }
}

void Port::stop() {
  for (const auto& listener : listeners_) {
    listener->stop();
  }
}

}  // namespace rmqconform::net
