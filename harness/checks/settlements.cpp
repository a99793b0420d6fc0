#include "harness/checks/settlements.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace rmqconform {

Settlements::Settlements(const Records& records) {
  std::multimap<std::string, std::string> edited_ids_by_body;
  for (const EventRecord& event : records.events) {
    if (event.kind == EventKind::processed && event.ok) {
      settle("id " + event.message_id, event.group, event.seq);
    } else if (event.kind == EventKind::delivered && !has_listener(event.client_kind.value_or(ClientKind::pull))) {
      // Such a client may commit while the driver is still telling us of the poll.
      settle("id " + event.message_id, event.group, 0);
    } else if (event.is_call(ApiCall::edit) && has(event.fields, "body")) {
      edited_ids_by_body.emplace(text(event.fields, "body"), event.message_id);
    }
  }
  for (const Json& exchange : records.exchanges) {
    const std::string topic = text(exchange, "topic");
    if (granted(exchange) && is(exchange, "op", "send_back")) {
      settle(fmt::format("at {} {}", text(exchange, "broker"), integer(exchange, "log_offset")),
             text(exchange, "group"), seq_of(exchange));
    } else if (granted(exchange) && is(exchange, "op", "dead_letter")) {
      settle("id " + text(exchange, "message_id"), text(exchange, "group"), seq_of(exchange));
    } else if (is(exchange, "op", "send") && topic.starts_with('%') && is(exchange, "outcome", "answered") &&
               means_stored(exchange)) {
      // The client's own send to its retry or dead-letter topic.
      const std::string group = topic.substr(topic.find('%', 1) + 1);
      for (const Json& message : items(exchange, "messages")) {
        settle("body " + text(message, "body_hash"), group, seq_of(exchange));
        for (auto [edited, end] = edited_ids_by_body.equal_range(text(message, "body")); edited != end; ++edited) {
          settle("id " + edited->second, group, seq_of(exchange));
        }
      }
    }
  }
}

void Settlements::settle(std::string key, std::string group, int64_t seq) {
  settlements_.emplace(std::move(key), Settlement{std::move(group), seq});
}

bool Settlements::settled_before(int64_t seq, const Json& message, const Json& request) const {
  const auto keys = {"id " + text(message, "message_id"), "body " + text(message, "body_hash"),
                     fmt::format("at {} {}", text(request, "broker"), integer(message, "log_offset", -1))};
  return std::ranges::any_of(keys, [&](const std::string& key) {
    const auto [first, end] = settlements_.equal_range(key);
    return std::any_of(first, end, [&](const auto& entry) {
      return entry.second.seq < seq && same_resource(entry.second.group, text(request, "group"));
    });
  });
}

}  // namespace rmqconform
