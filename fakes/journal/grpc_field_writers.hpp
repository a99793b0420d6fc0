#pragma once

#include "fakes/journal/field_writers.hpp"
#include "fakes/wire/rocketmq.pb.h"

// The parts that several gRPC messages are made of.
namespace rmqconform::field_writers {

// For a Duration or a Timestamp. Unsigned arithmetic lets nonsense wrap.
template <class Time>
int64_t milliseconds_of(const Time& time) {
  return static_cast<int64_t>(static_cast<uint64_t>(time.seconds()) * 1000 +
                              static_cast<uint64_t>(time.nanos() / 1'000'000));
}

void put_resource(JsonObject& fields, std::string_view key, const v2::Resource& resource);
void put_queue(JsonObject& fields, const v2::MessageQueue& queue);
void put_filter(JsonObject& fields, const v2::FilterExpression& filter);
void put_kind(JsonObject& fields, v2::ClientType type);
JsonObject routed_queue(const v2::MessageQueue& queue);
JsonObject sent_message(const v2::Message& message, const boost::json::storage_ptr& memory);
JsonObject delivered_message(const v2::Message& message, const boost::json::storage_ptr& memory);

void put_command(JsonObject& fields, const v2::TelemetryCommand& command);

}  // namespace rmqconform::field_writers
