#pragma once

#include <span>
#include <string>
#include <vector>

#include "fakes/journal/field_table.hpp"
#include "fakes/wire/grpc.hpp"

// What the gRPC schema says about the raw parts of an exchange.
namespace rmqconform {

std::vector<std::string> grpc_method_names();
std::vector<std::string> telemetry_command_names();
bool protocol_has(wire::Protocol protocol, std::string_view operation);

// The field at `path` in a message of one of these operations, or of any if there are none. Throws ValueError.
Field grpc_raw_field(const std::vector<std::string>& operations, wire::Direction direction,
                     std::span<const std::string_view> path);

}  // namespace rmqconform
