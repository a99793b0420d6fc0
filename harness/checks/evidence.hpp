#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/json.hpp"
#include "fakes/journal/fields.hpp"
#include "fakes/journal/journal.hpp"

namespace rmqconform {

// A journal as checks read it: decoded records, each list in the order of `seq`.
struct Evidence {
  std::vector<Json> exchanges;
  std::vector<Json> events;
  bool has_application = false;  // A driver said what the application did and saw.
  bool whole = true;             // It holds every connection from its start.
  uint64_t lost = 0;             // Entries that the journal had to forget.
  uint64_t last_seq = 0;
  // Well-formed requests that went well and that no check reads, which a large capture only counts.
  struct {
    size_t requests = 0;
    size_t sends = 0;       // Of those.
    size_t deliveries = 0;  // Likewise.
  } left_out;

  // Takes in what the journal has gained since the last call.
  void catch_up(const Journal& journal, Detail detail);
};

// The fields of events, which patterns may name besides those of exchanges.
const std::vector<std::string>& event_field_names();

inline int64_t seq_of(const Json& record) {
  return integer(record, "seq");
}
inline bool is(const Json& record, std::string_view field, std::string_view value) {
  return as_text(member(record, field)) == value;
}
// Whether the client was told OK.
inline bool granted(const Json& exchange) {
  return is(exchange, "outcome", "answered") && is(exchange, "status", "OK");
}
// Also in each entry of the reply.
bool wholly_granted(const Json& exchange);
// Whether a send's status says that the broker has the message.
bool means_stored(const Json& send);
// Whether a poll came back empty, which is an answer and no refusal.
inline bool found_nothing(const Json& exchange) {
  return is(exchange, "status", "MESSAGE_NOT_FOUND") || is(exchange, "status", "PULL_RETRY_IMMEDIATELY");
}
// Whether a capture lacks the part of the exchange that has its status.
inline bool lacks_status(const Json& exchange) {
  return has(exchange, "incomplete") && !has(exchange, "status");
}
// Whether a capture lacks the part of the request that has its fields.
inline bool lacks_request(const Json& exchange) {
  return is(exchange, "incomplete", "request");
}
// Names the group's queue that an exchange is about.
std::string queue_key(const Json& exchange);

// One line for people, such as `the application's send returned FLUSH_DISK_TIMEOUT`.
std::string summarize_record(const Json& record);
// Such as `message "one"`, or its id where the body is not short text.
std::string message_label(const Json& message);

}  // namespace rmqconform
