#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/message.hpp"

namespace rmqconform {

// Of a message, or of those that a topic takes.
enum class MessageType : uint8_t { unspecified, normal, fifo, delay, transaction, priority, lite, mixed };

std::string_view name_of(MessageType type);                            // In upper case.
std::optional<MessageType> message_type_named(std::string_view name);  // In any letter case.

bool is_transactional(const Properties& properties);
// Tests in the broker's order, which makes the types exclude each other.
MessageType type_of(const Properties& properties);

}  // namespace rmqconform
