#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/address.hpp"
#include "fakes/net/channel.hpp"
#include "fakes/net/loop.hpp"

namespace rmqconform::net {

// A TCP port that is ours for as long as this object lives, whether or not it listens.
class Port {
 public:
  using Accept = std::function<std::shared_ptr<Codec>(const std::shared_ptr<Channel>&)>;

  // Binds the port of `address` (any free one for 0) plus each of `offsets`, of which the first must be 0. The host is
  // an IP literal or "localhost". Throws a UserError that names the address and the cause.
  Port(Loop& loop, const Address& address, const std::vector<int>& offsets = {0});
  ~Port();  // On the loop, or after it has stopped.
  Port(const Port&) = delete;
  Port& operator=(const Port&) = delete;

  const Address& address() const { return address_; }
  bool is_listening() const;
  // Both run on the loop, and do nothing the second time. Stopping leaves accepted connections alone.
  void listen(const Accept& accept, bool takes_proxy_protocol = false);
  void stop();

 private:
  class Listener;
  Address address_;
  std::vector<std::shared_ptr<Listener>> listeners_;
};

// Starts a connection to `server`, whose host is an IP literal, and does not wait for it. One that cannot be made is
// reported as closed by its peer. Runs on the loop.
void connect_to(Loop& loop, const Address& server, const Port::Accept& make_codec);

// Keeps others from a port that no Port has any more, for as long as the result lives. Null if it is taken.
std::shared_ptr<void> hold_port(const Address& address);

// A close-on-exec socket that listens on `address`, whose port is filled in if it was 0. Throws as Port does.
int listening_socket(Address& address);
// Takes a waiting connection as a close-on-exec socket. Gives -1 with errno set if there is none, or if there are no
// descriptors left, in which case the connection has been closed.
int accept_connection(int listener);

// The host itself if it is an IP address. For a name, its first IPv4 address, or else its first.
std::optional<std::string> resolve(const std::string& host);
bool is_loopback(const std::string& host);
// The host itself, or loopback if it stands for every address.
std::string host_to_connect_to(const std::string& listen_host);

}  // namespace rmqconform::net
