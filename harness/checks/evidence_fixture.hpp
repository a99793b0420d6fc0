#pragma once

#include <boost/algorithm/string/replace.hpp>
#include <string>

#include "harness/checks/evidence.hpp"

namespace rmqconform {

// JSON written with single quotes, which reads better inside a C++ string.
inline Json quoted_json(const std::string& source) {
  return parse_json(boost::replace_all_copy(source, "'", "\""));
}

// The records in order, numbered from 1 and a second apart. Exchanges are answered OK unless they say otherwise.
// The call of a start may say that its client is `ordered` or `traced`.
inline Evidence evidence_of(const std::string& records) {
  Evidence evidence;
  evidence.origin = Evidence::Origin::scenario;
  int64_t seq = 0;
  Json list = quoted_json("[" + records + "]");
  for (Json& record : list.as_array()) {
    JsonObject& fields = record.as_object();
    fields.emplace("seq", ++seq);
    fields.emplace("time_ms", seq * 1000);
    fields.emplace("group", "G");
    if (!fields.contains("event")) {
      fields.insert(
          {{"reply_seq", seq}, {"outcome", "answered"}, {"status", "OK"}, {"protocol", "grpc"}, {"from", "client"}});
    }
    evidence.ended_ms = time_of(record);
    if (!fields.contains("event")) {
      evidence.exchanges.push_back(record);
      evidence.traffic.add(record);
    } else if (const EventRecord& event = evidence.events.emplace_back(record); event.is_call(ApiCall::start)) {
      evidence.clients.push_back({event.client, event.seq, "main", flag(record, "ordered"), flag(record, "traced")});
    }
  }
  return evidence;
}

}  // namespace rmqconform
