#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/message.hpp"

// The record format of pull replies and check-backs, and the shorter one of batch sends. Decoders throw DecodeError,
// and their bodies share the input's buffer.
namespace rmqconform::wire {

void append_stored_message(std::string& out, const Message& message);
// What a record has before and after its body.
void append_record_head(std::string& out, const Message& message, uint32_t body_crc);
void append_record_tail(std::string& out, const Message& message);
std::vector<Message> decode_stored_messages(const Bytes& bytes);

// A batch carries only each message's flag, body and properties.
void append_batched_message(std::string& out, const Message& message);
std::vector<Message> decode_batched_messages(const Bytes& bytes);

struct OffsetId {
  Address store_host;
  int64_t log_offset = 0;
};
std::string encode_offset_id(const Address& store_host, int64_t log_offset);
std::optional<OffsetId> decode_offset_id(std::string_view id);

}  // namespace rmqconform::wire
