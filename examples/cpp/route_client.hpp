#pragma once

#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <cstdint>
#include <string>
#include <thread>

// Stands for your code under test: just enough of a remoting client to ask a NameServer for a route.

// The reply's frame, or nothing if the connection failed.
inline std::string ask_nameserver(const std::string& address, const std::string& header) {
  const size_t colon = address.rfind(':');
  sockaddr_in server{};
  server.sin_family = AF_INET;
  server.sin_port = htons(static_cast<uint16_t>(std::stoi(address.substr(colon + 1))));
  inet_pton(AF_INET, address.substr(0, colon).c_str(), &server.sin_addr);

  const auto header_size = static_cast<uint32_t>(header.size());
  const std::array<uint32_t, 2> sizes = {htonl(header_size + 4), htonl(header_size)};
  const std::string request = std::string(reinterpret_cast<const char*>(sizes.data()), sizeof sizes) + header;

  std::string reply;
  uint32_t reply_size = 0;
  const int connection = socket(AF_INET, SOCK_STREAM, 0);
  if (connect(connection, reinterpret_cast<const sockaddr*>(&server), sizeof server) == 0 &&
      send(connection, request.data(), request.size(), MSG_NOSIGNAL) > 0 &&
      recv(connection, &reply_size, sizeof reply_size, MSG_WAITALL) == sizeof reply_size) {
    reply.resize(ntohl(reply_size));
    recv(connection, reply.data(), reply.size(), MSG_WAITALL);
  }
  close(connection);
  return reply;
}

// Tries three times.
inline bool find_route(const std::string& nameserver, const std::string& topic) {
  const std::string header = R"({"code": 105, "opaque": 1, "flag": 0, "extFields": {"topic": ")" + topic + R"("}})";
  for (int attempt = 0; attempt < 3; ++attempt) {
    if (ask_nameserver(nameserver, header).find("brokerDatas") != std::string::npos) {
      return true;
    }
    // A server that restarts refuses connections for a moment.
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
  }
  return false;
}
