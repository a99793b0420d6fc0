#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/json.hpp"
#include "fakes/journal/event_kinds.hpp"

namespace rmqconform {

// An event of the journal, read once. Patterns match its `fields`.
struct EventRecord {
  explicit EventRecord(Json event_fields);

  bool is_call(ApiCall wanted) const { return kind == EventKind::call && call == wanted; }
  bool is_result(ApiCall wanted) const { return kind == EventKind::result && call == wanted; }
  // The message's id as the client shows it.
  std::string shown_id() const { return text(fields, "batch_id", message_id); }

  Json fields;
  EventKind kind;
  int64_t seq;
  double time_ms;
  std::string step;
  std::string client;
  std::string group;
  std::string message_id;
  std::optional<ClientKind> client_kind;
  std::optional<ApiCall> call;
  std::optional<SendMode> mode;
  int64_t call_seq;  // Of a result.
  bool ok;           // A call returned normally, or a listener accepted its message.
};

// What a scenario's own checks select from. Each list is in the order of `seq`.
struct Records {
  std::vector<Json> exchanges;
  std::vector<EventRecord> events;
};

inline int64_t seq_of(const Json& record) {
  return integer(record, "seq");
}
inline double time_of(const Json& record) {
  return real(record, "time_ms");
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
// Whether the exchange shows that an administrator or the server moved its group's position.
bool moves_its_group(const Json& exchange);
// Names the group's queue that an exchange is about.
std::string queue_key(const Json& exchange);
// A remoting namespace is a prefix of the name on the wire.
bool same_resource(std::string_view application, std::string_view wire);

// One line for people, such as `send returned FLUSH_DISK_TIMEOUT`.
std::string summarize_record(const Json& record);
// Such as `message "one"`, or its id where the body is not short text.
std::string message_label(const Json& message);

}  // namespace rmqconform
