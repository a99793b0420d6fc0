#pragma once

#include <cstdint>
#include <string>

#include "base/message.hpp"
#include "fakes/model/config.hpp"
#include "fakes/wire/rocketmq.pb.h"

// A stored message as gRPC clients get it.
namespace rmqconform::proxy {

void describe_message(v2::Message& described, const Message& stored, int64_t now_ms);
// Splits "namespace%name", which is how a remoting client with a namespace names its topics.
void describe_topic(v2::Resource& described, std::string_view topic);
// The producer's id for the message, or else the broker's.
std::string message_id_of(const Message& stored);
v2::MessageType grpc_type_of(MessageType type);

}  // namespace rmqconform::proxy
