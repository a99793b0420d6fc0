// RocketMQ's proxy and its broker's replication port listen on every interface, and no setting changes that.
// real-cluster preloads this library to keep them on loopback when it cannot give them a network of their own.
#include <dlfcn.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <cstring>

extern "C" int bind(int socket, const sockaddr* address, socklen_t size) noexcept {
  static const auto real_bind = reinterpret_cast<decltype(&bind)>(dlsym(RTLD_NEXT, "bind"));
  if (address->sa_family == AF_INET) {
    sockaddr_in local{};
    std::memcpy(&local, address, sizeof local);
    local.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    return real_bind(socket, reinterpret_cast<const sockaddr*>(&local), sizeof local);
  }
  if (address->sa_family == AF_INET6) {
    sockaddr_in6 local{};
    std::memcpy(&local, address, sizeof local);
    local.sin6_addr = in6addr_loopback;
    return real_bind(socket, reinterpret_cast<const sockaddr*>(&local), sizeof local);
  }
  return real_bind(socket, address, size);
}
