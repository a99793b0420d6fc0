#pragma once

#include <cstddef>
#include <string_view>

namespace rmqconform::wire {

constexpr size_t max_request_fields = 250'000;

// Throws DecodeError if a gRPC request has more fields than that, at all depths together. Parsing makes an object of
// each, so two bytes on the wire, which compress to nothing, can cost a kilobyte. Other faults are left to the parser.
void limit_request_fields(std::string_view method, std::string_view message);

}  // namespace rmqconform::wire
