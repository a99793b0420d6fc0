#pragma once

#include <string>
#include <string_view>

#include "base/json.hpp"
#include "captures/decoding/reader.hpp"

// A capture as text for people. All of it is safe for a terminal.
namespace rmqconform::captures {

// An exchange's line, and under it a line for each thing that it carries. `fields` is from describe().
std::string transcribe(const Json& fields);

// How much was read, which clients it holds, and what was skipped and why.
std::string transcribe(const ReadSummary& summary);

std::string time_of_day(double time_ms);  // In UTC.

// What a message id or an offset id is made of, such as "made by 10.0.0.5, process 4242"; empty if it is neither.
std::string explain_id(std::string_view id);

}  // namespace rmqconform::captures
