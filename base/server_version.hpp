#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace rmqconform {

// The RocketMQ releases that the fake can follow: 4.9.7 and 5.5.1.
enum class ServerVersion : uint8_t { v4_9, v5_5 };

// Which of them have something.
enum class Versions : uint8_t { all, only_4_9, only_5_5 };

constexpr bool includes(Versions versions, ServerVersion server) {
  return versions == Versions::all || (versions == Versions::only_4_9) == (server == ServerVersion::v4_9);
}

constexpr std::string_view name_of(ServerVersion server) {
  return server == ServerVersion::v4_9 ? "4.9" : "5.5";
}

constexpr std::optional<ServerVersion> server_version_named(std::string_view name) {
  for (const ServerVersion server : {ServerVersion::v4_9, ServerVersion::v5_5}) {
    if (name == name_of(server)) {
      return server;
    }
  }
  return std::nullopt;
}

// The `version` in the header of its remoting frames.
constexpr int32_t header_version_of(ServerVersion server) {
  return server == ServerVersion::v4_9 ? 407 : 515;
}

// The nearest to the `version` in the header of a server's remoting reply.
constexpr ServerVersion server_version_of_reply(int64_t header_version) {
  constexpr int64_t first_of_5 = 412;
  return header_version < first_of_5 ? ServerVersion::v4_9 : ServerVersion::v5_5;
}

}  // namespace rmqconform
