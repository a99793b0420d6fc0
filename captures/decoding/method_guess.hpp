#pragma once

#include <string_view>

// When a capture begins mid-connection, a call's path is often an index into a header table that it lacks. The shape
// of the message then tells the method.
namespace rmqconform::captures {

// Empty if it fits no request. Requests that are nearly empty count only on a connection `known` to be RocketMQ's.
std::string_view guess_method(std::string_view request, bool known);

// Whether a server's message can only be a Telemetry command.
bool is_server_command(std::string_view message);

}  // namespace rmqconform::captures
