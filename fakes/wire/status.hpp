#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/server_version.hpp"
#include "fakes/wire/operations.hpp"

// One name for each outcome, whichever protocol carries it.
namespace rmqconform::wire {

struct Status {
  std::string_view name;
  int32_t remoting_code;  // For a status that only gRPC has, the nearest.
  int32_t grpc_code;      // For a status that only remoting has, what the proxy turns it into.
};

// By either protocol's name, in any letter case: "SEND_OK" is "OK", and "TOO_MANY_REQUESTS" is "SYSTEM_BUSY".
const Status* find_status(std::string_view name);
// Throws a ValueError that suggests the nearest name.
const Status& status_named(std::string_view name);
// One that only gRPC has counts as the remoting code that is nearest to it.
bool server_has_status(ServerVersion server, const Status& status);
// The code as digits if the table lacks it.
std::string status_name(Protocol protocol, int32_t code);

}  // namespace rmqconform::wire
