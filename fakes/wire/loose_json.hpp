#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/json.hpp"

namespace rmqconform::wire {

// Remoting bodies may have bare numbers and whole objects as keys. Such a key becomes a string that holds its JSON
// text. Throws DecodeError.
Json parse_loose_json(std::string_view source);
// The keys of `brokerAddrs` in a route or a list of brokers.
enum class BrokerIds : uint8_t { quoted, bare };
// The reverse: a key that holds the text of an object is written bare.
std::string write_loose_json(const Json& value, BrokerIds broker_ids = BrokerIds::quoted);
// How `source` writes them, so that an edited route can keep its form.
BrokerIds broker_ids_in(std::string_view source);

// A number, which the real server also takes as text.
int64_t loose_integer(const Json& object, std::string_view key, int64_t fallback = 0);

}  // namespace rmqconform::wire
