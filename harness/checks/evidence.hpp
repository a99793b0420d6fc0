#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "fakes/base/json.hpp"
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

// One line for people, such as `the application's send returned FLUSH_DISK_TIMEOUT`.
std::string summarize_record(const Json& record);
// Such as `message "one"`, or its id where the body is not short text.
std::string message_label(const Json& message);

}  // namespace rmqconform
