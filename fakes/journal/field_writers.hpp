#pragma once

#include <cstdint>
#include <string_view>

#include "base/errors.hpp"
#include "base/json.hpp"
#include "base/message.hpp"
#include "fakes/journal/fields.hpp"
#include "fakes/wire/remoting.hpp"

// What the files behind describe() share.
namespace rmqconform::field_writers {

// These leave the key out for empty text, for what is not a whole number, and for a container with nothing in it.
void put_text(JsonObject& fields, std::string_view key, std::string_view value);
void put_number(JsonObject& fields, std::string_view key, std::string_view digits);
void put_filled(JsonObject& fields, std::string_view key, Json container);

template <class Pairs>
JsonObject object_of(const Pairs& pairs) {
  JsonObject object(pairs.size());
  for (const auto& [key, value] : pairs) {
    object[key] = value;
  }
  return object;
}

void put_status(JsonObject& fields, wire::Protocol protocol, int32_t code, std::string_view remark);
void put_filter(JsonObject& fields, std::string_view expression, bool sql);
// The handle, with the `broker`, `queue` and `queue_offset` that it names.
void put_handle(JsonObject& fields, std::string_view handle);
// A body that does not inflate gets `malformed`, so that the messages around it are still described.
void put_body(JsonObject& message, std::string_view body, bool compressed);
void put_plain_body(JsonObject& message, std::string_view body, Detail detail);
// Sets put_body()'s detail on this thread, and renews how much it may inflate.
void begin_exchange(Detail detail);
std::string short_hash(std::string_view bytes);
// The lists, with the fields that their first item lends to the exchange.
void put_sent(JsonObject& fields, JsonArray messages);
void put_entries(JsonObject& fields, JsonArray entries);

void note_malformed(JsonObject& fields, std::string_view part, std::string_view cause);

template <class Decode>
bool decode_part(JsonObject& fields, std::string_view part, Decode decode) {
  try {
    decode();
    return true;
  } catch (const DecodeError& error) {
    note_malformed(fields, part, error.what());
    return false;
  }
}

void describe_remoting(JsonObject& fields, const Exchange& exchange, Detail detail);
void describe_grpc(JsonObject& fields, const Exchange& exchange, Detail detail);

// The remoting operations that carry messages or their handles. Each throws DecodeError.
void remoting_send(JsonObject& fields, const wire::Frame& request);
void remoting_receipts(JsonObject& fields, const wire::Frame& request, const wire::Frame& reply);
void remoting_receive(JsonObject& fields, const wire::Frame& request);
void remoting_deliveries(JsonObject& fields, const wire::Frame& request, const wire::Frame& reply);
void remoting_ack(JsonObject& fields, const wire::Frame& request);
void remoting_ack_results(JsonObject& fields, const wire::Frame& request, const wire::Frame& reply);
void remoting_change_invisible(JsonObject& fields, const wire::Frame& request);
void remoting_new_handle(JsonObject& fields, const wire::Frame& request, const wire::Frame& reply);
void remoting_pushed_messages(JsonObject& fields, const wire::Frame& request);

}  // namespace rmqconform::field_writers
