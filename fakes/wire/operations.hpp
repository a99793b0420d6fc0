#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/server_version.hpp"

// Scenarios speak of operations, such as "send". This table maps them to both protocols.
namespace rmqconform::wire {

enum class Protocol : uint8_t { remoting, grpc };
std::string_view name_of(Protocol protocol);

// Both give "unknown" for what the table lacks.
std::string_view operation_of(int32_t request_code);
// `method` is a gRPC method such as "SendMessage", or a Telemetry command's field name such as "settings".
std::string_view operation_of(std::string_view method);

std::string_view request_name(int32_t request_code);  // Such as "SEND_MESSAGE_V2"; empty if unknown.
bool server_has_operation(ServerVersion server, std::string_view operation);
// Whether a reply of the fake says "not supported" to a request that the real server may well serve.
bool is_gap(int32_t request_code, int32_t reply_code, int32_t reply_version);
const std::vector<std::string>& operation_names();

}  // namespace rmqconform::wire
