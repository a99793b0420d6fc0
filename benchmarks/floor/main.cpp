// The floor of the benchmarks: a server that answers every remoting frame with the same success, and does nothing else.
// It serves one connection at a time.
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstring>
#include <string>
#include <string_view>

namespace {

using namespace std::string_view_literals;

constexpr auto success = "\0\0\0\x17\0\0\0\x13{\"code\":0,\"flag\":1}"sv;

// Consumes the whole frames at the start of `input`, and returns a reply for each.
std::string answer(std::string& input) {
  std::string replies;
  size_t start = 0;
  for (uint32_t size = 0; start + sizeof size <= input.size(); replies += success) {
    std::memcpy(&size, &input[start], sizeof size);
    const size_t end = start + sizeof size + ntohl(size);
    if (end > input.size()) {
      break;
    }
    start = end;
  }
  input.erase(0, start);
  return replies;
}

void serve(int client) {
  static std::array<char, size_t{256} << 10U> buffer;
  std::string input;
  for (ssize_t size = 0; (size = read(client, buffer.data(), buffer.size())) > 0;) {
    const std::string replies = answer(input.append(buffer.data(), static_cast<size_t>(size)));
    send(client, replies.data(), replies.size(), MSG_NOSIGNAL);
  }
  close(client);
}

}  // namespace

int main() {
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  const int on = 1;
  setsockopt(listener, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  if (bind(listener, generic, size) != 0 || listen(listener, 1) != 0 || getsockname(listener, generic, &size) != 0) {
    std::perror("cannot listen");
    return 2;
  }
  std::printf("{\"brokers\":[\"127.0.0.1:%d\"]}\n", ntohs(address.sin_port));
  std::fflush(stdout);
  for (;;) {
    serve(accept(listener, nullptr, nullptr));
  }
}
