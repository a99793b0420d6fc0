#include "harness/clients/line_link.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <system_error>

#include "base/errors.hpp"
#include "harness/process/interrupt.hpp"

namespace rmqconform {

void LineBuffer::add(std::string_view bytes) {
  pending_.erase(0, start_);
  searched_ -= std::exchange(start_, 0);
  if (searched_ > longest_line) {
    throw DecodeError("a line is longer than 64 MiB");
  }
  pending_ += bytes;
}

std::optional<std::string> LineBuffer::next() {
  const size_t end = pending_.find('\n', searched_);
  if (end == std::string::npos) {
    searched_ = pending_.size();
    return std::nullopt;
  }
  std::string line = pending_.substr(start_, end - start_);
  start_ = searched_ = end + 1;
  return line;
}

LineLink::LineLink() : listener_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  if (!listener_ || bind(listener_.get(), generic, size) != 0 || listen(listener_.get(), 1) != 0 ||
      getsockname(listener_.get(), generic, &size) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot listen for the driver");
  }
  port_ = ntohs(address.sin_port);
}

bool LineLink::accept() {
  pollfd ready{listener_.get(), POLLIN, 0};
  if (poll(&ready, 1, interrupt_poll.count()) > 0) {
    connection_ = Descriptor(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
    const int on = 1;
    setsockopt(connection_.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  }
  return static_cast<bool>(connection_);
}

std::optional<std::string> LineLink::read_line() {
  std::array<char, 16384> buffer{};
  while (true) {
    if (auto line = lines_.next()) {
      return line;
    }
    const ssize_t size = TEMP_FAILURE_RETRY(read(connection_.get(), buffer.data(), buffer.size()));
    if (size <= 0) {
      return std::nullopt;
    }
    lines_.add({buffer.data(), static_cast<size_t>(size)});
  }
}

void LineLink::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t size = TEMP_FAILURE_RETRY(send(connection_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL));
    bytes.remove_prefix(size < 0 ? bytes.size() : static_cast<size_t>(size));
  }
}

}  // namespace rmqconform
