#include "connection.hpp"

#include <boost/asio/connect.hpp>
#include <boost/asio/read_until.hpp>
#include <boost/asio/write.hpp>

namespace driver {

namespace asio = boost::asio;

Connection::Connection(const std::string& address) {
  const size_t colon = address.rfind(':');
  asio::connect(socket_,
                asio::ip::tcp::resolver(context_).resolve(address.substr(0, colon), address.substr(colon + 1)));
  socket_.set_option(asio::ip::tcp::no_delay(true));
}

std::optional<std::string> Connection::read_line() {
  boost::system::error_code error;
  const size_t length = asio::read_until(socket_, asio::dynamic_buffer(unread_), '\n', error);
  if (error) {
    return std::nullopt;
  }
  std::string line = unread_.substr(0, length);
  unread_.erase(0, length);
  return line;
}

void Connection::write(const Json& line) {
  // A client's text need not be UTF-8. The harness then sees that the text differs from what it expects.
  const std::string text = line.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
  const std::scoped_lock lock(writing_);
  // A write fails only when the connection has ended, which the reader sees too.
  boost::system::error_code ignored;
  asio::write(socket_, asio::buffer(text), ignored);
}

void Connection::close() {
  const std::scoped_lock lock(writing_);
  socket_.close();
}

}  // namespace driver
