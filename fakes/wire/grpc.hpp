#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/bytes.hpp"
#include "base/json.hpp"

// gRPC framing, and protobuf messages as JSON. For the typed messages, include "fakes/wire/rocketmq.pb.h" from a
// source file; it is slow to compile, so it stays out of headers that other folders use.
namespace rmqconform::wire {

constexpr std::string_view grpc_service_path = "/apache.rocketmq.v2.MessagingService/";

// A method of another service is named by its whole path.
inline std::string grpc_path(std::string_view method) {
  return std::string(method.starts_with('/') ? "" : grpc_service_path).append(method);
}
constexpr size_t grpc_prefix_bytes = 5;

using Metadata = std::vector<std::pair<std::string, std::string>>;
std::string_view metadata_value(const Metadata& metadata, std::string_view key);
// Reads a grpc-timeout header, such as "2999m", and rounds up.
std::optional<int64_t> grpc_timeout_ms(std::string_view header);

// The size of the message that `bytes` starts with, its prefix included, once the prefix is there.
std::optional<size_t> grpc_message_size(std::string_view bytes);
void append_grpc_message(std::string& out, std::string_view message);

// The transport's own status codes, such as 14 for "UNAVAILABLE". Names are read in any letter case.
std::string_view grpc_status_name(int code);
std::optional<int> grpc_status_named(std::string_view name);

enum class Direction : uint8_t { request, reply };

// Keys are the schema's field names, enums are names, and bytes are base64. Throws DecodeError.
Json grpc_to_json(std::string_view method, Direction direction, std::string_view message);
// Throws ValueError if `value` does not fit the schema.
std::string grpc_from_json(std::string_view method, Direction direction, const Json& value);

// The field name of the command in a Telemetry message, such as "settings"; empty if it has none.
std::string_view telemetry_command(std::string_view message);

}  // namespace rmqconform::wire
