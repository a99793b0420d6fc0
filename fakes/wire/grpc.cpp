#include "fakes/wire/grpc.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "fakes/wire/binary.hpp"

namespace rmqconform::wire {
namespace {

constexpr auto grpc_status_names = std::to_array<std::string_view>(
    {"OK", "CANCELLED", "UNKNOWN", "INVALID_ARGUMENT", "DEADLINE_EXCEEDED", "NOT_FOUND", "ALREADY_EXISTS",
     "PERMISSION_DENIED", "RESOURCE_EXHAUSTED", "FAILED_PRECONDITION", "ABORTED", "OUT_OF_RANGE", "UNIMPLEMENTED",
     "INTERNAL", "UNAVAILABLE", "DATA_LOSS", "UNAUTHENTICATED"});

}  // namespace

std::string_view metadata_value(const Metadata& metadata, std::string_view key) {
  const auto found = std::ranges::find_if(metadata, [&](const auto& entry) { return entry.first == key; });
  return found == metadata.end() ? std::string_view() : found->second;
}

std::optional<int64_t> grpc_timeout_ms(std::string_view header) {
  constexpr size_t longest = 10;
  constexpr std::string_view units = "HMSmun";
  constexpr std::array<int64_t, 6> times = {3'600'000, 60'000, 1000, 1, 1, 1};
  constexpr std::array<int64_t, 6> over = {1, 1, 1, 1, 1000, 1'000'000};
  const size_t unit = header.empty() || header.size() > longest ? std::string_view::npos : units.find(header.back());
  const auto count = to_integer(header.substr(0, header.size() - 1));
  if (unit == std::string_view::npos || !count) {
    return std::nullopt;
  }
  return (*count * times.at(unit) + over.at(unit) - 1) / over.at(unit);
}

std::optional<size_t> grpc_message_size(std::string_view bytes) {
  if (bytes.size() < grpc_prefix_bytes) {
    return std::nullopt;
  }
  return grpc_prefix_bytes + Reader(bytes.substr(1)).read<uint32_t>();
}

void append_grpc_message(std::string& out, std::string_view message) {
  out += '\0';  // Not compressed.
  append_sized<uint32_t>(out, message);
}

std::string_view grpc_status_name(int code) {
  const auto index = static_cast<size_t>(code);
  return index < grpc_status_names.size() ? grpc_status_names.at(index) : "UNKNOWN";
}

std::optional<int> grpc_status_named(std::string_view name) {
  const auto* found = std::ranges::find(grpc_status_names, upper(name));
  return found == grpc_status_names.end() ? std::nullopt : std::optional<int>(found - grpc_status_names.begin());
}

}  // namespace rmqconform::wire
