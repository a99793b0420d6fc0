#pragma once

#include <string_view>

#include "base/json.hpp"
#include "fakes/journal/exchange.hpp"

namespace rmqconform {

// Where remoting clients send their message trace by default.
constexpr std::string_view trace_topic = "RMQ_SYS_TRACE_TOPIC";

// Adds `traces` to the fields of a send to the trace topic.
void describe_traces(JsonObject& fields, const Exchange& exchange);

}  // namespace rmqconform
