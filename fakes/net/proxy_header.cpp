#include "fakes/net/proxy_header.hpp"

#include <arpa/inet.h>

#include <array>

#include "base/text.hpp"
#include "fakes/wire/binary.hpp"

namespace rmqconform::net {
namespace {

constexpr std::string_view text_signature = "PROXY ";
constexpr std::string_view binary_signature("\r\n\r\n\0\r\nQUIT\n", 12);

// "PROXY TCP4 CLIENT SERVER CLIENT_PORT SERVER_PORT\r\n"
std::optional<ProxyHeader> read_text_header(std::string_view bytes) {
  constexpr size_t longest_line = 107;
  const size_t end = bytes.substr(0, longest_line).find("\r\n");
  if (end == std::string_view::npos && bytes.size() < longest_line) {
    return std::nullopt;
  }
  const std::vector<std::string_view> words = split(bytes.substr(0, end == std::string_view::npos ? 0 : end), ' ');
  if (words.size() >= 2 && words[1] == "UNKNOWN") {
    return ProxyHeader{end + 2};
  }
  in6_addr ignored{};
  const auto client =
      words.size() == 6 ? Address::parse(std::string(words[2]) + ":" + std::string(words[4])) : std::nullopt;
  if (!client || words[1] != (client->is_ipv6() ? "TCP6" : "TCP4") ||
      inet_pton(client->is_ipv6() ? AF_INET6 : AF_INET, client->host.c_str(), &ignored) != 1) {
    throw DecodeError("the PROXY protocol's line is not PROXY TCP4|TCP6 CLIENT SERVER CLIENT_PORT SERVER_PORT");
  }
  return ProxyHeader{end + 2, client};
}

std::optional<ProxyHeader> read_binary_proxy_header(std::string_view bytes) {
  constexpr size_t fixed_size = 16;
  constexpr uint8_t local_command = 0x20;
  constexpr uint8_t proxy_command = 0x21;
  if (bytes.size() < fixed_size) {
    return std::nullopt;
  }
  wire::Reader reader(bytes.substr(binary_signature.size()));
  const auto command = reader.read<uint8_t>();
  const int family = reader.read<uint8_t>() >> 4U;
  const size_t size = reader.read<uint16_t>();
  if (command != local_command && command != proxy_command) {
    throw DecodeError("the PROXY protocol's header has an unknown version or command");
  }
  if (reader.rest().size() < size) {
    return std::nullopt;
  }
  ProxyHeader header{fixed_size + size};
  if (command == proxy_command && (family == 1 || family == 2)) {
    wire::Reader addresses(reader.take(size));
    const std::string_view both = addresses.take(2 * (family == 1 ? sizeof(in_addr) : sizeof(in6_addr)));
    std::array<char, INET6_ADDRSTRLEN> host{};
    inet_ntop(family == 1 ? AF_INET : AF_INET6, both.data(), host.data(), host.size());
    header.client = Address{host.data(), addresses.read<uint16_t>()};
  }
  return header;
}

}  // namespace

std::optional<ProxyHeader> read_proxy_header(std::string_view bytes) {
  if (bytes.starts_with(text_signature)) {
    return read_text_header(bytes);
  }
  if (bytes.starts_with(binary_signature)) {
    return read_binary_proxy_header(bytes);
  }
  const bool may_become_one = text_signature.starts_with(bytes) || binary_signature.starts_with(bytes);
  return may_become_one ? std::nullopt : std::optional(ProxyHeader{});
}

}  // namespace rmqconform::net
