#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"
#include "base/message.hpp"
#include "fakes/journal/exchange.hpp"

namespace rmqconform {

enum class Detail : uint8_t {
  outline,  // For text that people read: `fields` without the bodies' hashes, which cost the most.
  fields,   // The fields that both protocols share.
  raw,      // Also `request`, `reply` and `metadata`, in the protocol's own terms.
};

// An exchange as rules, checks and reports see it; docs/reference/fields.md lists the fields. Never throws: what
// cannot be decoded is named in `malformed`. The result and every copy of its parts need `memory` to outlive them.
Json describe(const Exchange& exchange, Detail detail = Detail::fields, boost::json::storage_ptr memory = {});

constexpr size_t longest_shown_body = 256;
// Sets `body`, `body_size` and `body_hash`, so that the wire and the drivers describe a body in the same way.
void describe_body(JsonObject& message, std::string_view body);

// A stored message in the fields of a delivered one.
JsonObject describe_stored(const Message& message);

// One printable line for people, from what describe() gave: "send Orders broker-a/2 -> FLUSH_DISK_TIMEOUT (10)".
std::string summarize(const Json& fields);

}  // namespace rmqconform
