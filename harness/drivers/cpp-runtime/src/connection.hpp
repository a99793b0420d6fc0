#pragma once

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <mutex>

#include "driver.hpp"

namespace driver {

// The lines to and from the harness. One thread reads, and any thread may write.
class Connection {
 public:
  // `address` is host:port. Throws if it cannot connect.
  explicit Connection(const std::string& address);

  // Empty when the connection has ended.
  std::optional<std::string> read_line();
  void write(const Json& line);
  void close();

 private:
  boost::asio::io_context context_;
  boost::asio::ip::tcp::socket socket_{context_};
  std::string unread_;
  std::mutex writing_;
};

}  // namespace driver
