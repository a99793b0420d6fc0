#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "harness/checks/invariants.hpp"

namespace rmqconform {
namespace {

// Calls `visit` with each exchange and message that a server delivered, or may have.
template <class Visit>
void for_each_delivery(const Evidence& evidence, Visit visit) {
  for (const Json& exchange : evidence.exchanges) {
    if (is(exchange, "op", "receive") || is(exchange, "op", "verify_message")) {
      for (const Json& message : items(exchange, "messages")) {
        visit(exchange, message);
      }
    }
  }
}

// Calls `visit` with each exchange and entry that names a delivered message by its handle.
template <class Visit>
void for_each_handle_use(const Evidence& evidence, Visit visit) {
  for (const Json& exchange : evidence.exchanges) {
    if (lacks_request(exchange)) {
      continue;
    }
    if (is(exchange, "op", "ack")) {
      for (const Json& entry : items(exchange, "entries")) {
        visit(exchange, entry);
      }
    } else if (is(exchange, "op", "change_invisible") || is(exchange, "op", "dead_letter")) {
      visit(exchange, exchange);
    }
  }
}

std::string delivered_difference(Json application, const Json& wire) {
  // Clients round a delivery time, and some report none; scenarios about delay judge it.
  for (const char* field : {"deliver_at_ms", "delay_level"}) {
    application.as_object().erase(field);
  }
  for (const auto& property : members(wire, "properties")) {
    // Brokers add properties of their own under this prefix, which clients may hide.
    if (!property.key().starts_with("__") &&
        member(member(application, "properties"), property.key()) != property.value()) {
      return fmt::format("property {} is missing or changed", std::string_view(property.key()));
    }
  }
  if (integer(application, "priority") < 0) {
    application.as_object().erase("priority");
  }
  constexpr std::array<std::string_view, 1> always = {"tag"};
  return message_difference(application, wire, always);
}

}  // namespace

void find_changed_deliveries(const Evidence& evidence, Findings& findings) {
  std::multimap<std::string, const Json*> on_wire;
  for_each_delivery(evidence,
                    [&](const Json&, const Json& message) { on_wire.emplace(text(message, "message_id"), &message); });
  for (const Json& event : evidence.events) {
    // A client that says a message is corrupted makes no claim about it.
    if (!is(event, "event", "delivered") || flag(event, "corrupted")) {
      continue;
    }
    findings.judged();
    std::string difference = "the server delivered no message with the id " + text(event, "message_id");
    auto [candidate, end] = on_wire.equal_range(text(event, "message_id"));
    for (; candidate != end && !difference.empty(); ++candidate) {
      difference = delivered_difference(event, *candidate->second);
    }
    if (!difference.empty()) {
      findings.blame(event, difference);
    }
  }
}

void find_missing_lite_topics(const Evidence& evidence, Findings& findings) {
  std::unordered_map<std::string, std::string> lite_topic_by_handle;
  for_each_delivery(evidence, [&](const Json&, const Json& message) {
    if (has(message, "lite_topic") && has(message, "receipt_handle")) {
      lite_topic_by_handle[text(message, "message_id") + text(message, "receipt_handle")] = text(message, "lite_topic");
    }
  });
  // A plain group may read the parent topic, and then names no lite topic.
  std::unordered_set<std::string> plain_groups;
  std::unordered_set<std::string> lite_groups;
  for (const Json& exchange : evidence.exchanges) {
    // Where the group's Settings were missed, the server's refusal of an ack also gives it away.
    if (text(exchange, "kind").starts_with("lite") || is(exchange, "op", "sync_lite") ||
        (is(exchange, "op", "ack") && (has(exchange, "lite_topic") || is(exchange, "status", "SYSTEM_ERROR")))) {
      lite_groups.insert(text(exchange, "group"));
    }
    if (has(exchange, "kind") && !text(exchange, "kind").starts_with("lite")) {
      plain_groups.insert(text(exchange, "group"));
    }
  }
  for_each_handle_use(evidence, [&](const Json& exchange, const Json& entry) {
    const std::string id = text(entry, "message_id");
    const auto delivered = lite_topic_by_handle.find(id + text(entry, "receipt_handle"));
    if (delivered == lite_topic_by_handle.end() || !is(exchange, "protocol", "grpc") ||
        plain_groups.contains(text(exchange, "group")) ||
        (!evidence.whole && !lite_groups.contains(text(exchange, "group")))) {
      return;
    }
    const std::string wanted = delivered->second;
    findings.judged();
    if (!is(entry, "lite_topic", wanted)) {
      findings.blame(exchange,
                     fmt::format("lite_topic is {}, but the message came from lite topic \"{}\"",
                                 has(entry, "lite_topic") ? compact(member(entry, "lite_topic")) : "missing", wanted));
    }
    if (has(entry, "new_receipt_handle")) {
      lite_topic_by_handle[id + text(entry, "new_receipt_handle")] = wanted;
    }
  });
}

void find_stale_handles(const Evidence& evidence, Findings& findings) {
  std::unordered_set<std::string> given;
  for_each_delivery(evidence, [&](const Json&, const Json& message) { given.insert(text(message, "receipt_handle")); });
  // A request that was already under way when its handle was replaced is not at fault. A driver makes one call at a
  // time; of any other program we ask only that it notices within a few seconds.
  const double grace_ms = evidence.has_application ? 0 : 5000;
  std::unordered_map<std::string, double> replaced_at_ms;
  for_each_handle_use(evidence, [&](const Json& exchange, const Json& entry) {
    if (!is(exchange, "protocol", "grpc") || has(exchange, "malformed")) {
      return;
    }
    const std::string handle = text(entry, "receipt_handle");
    const auto replaced = replaced_at_ms.find(handle);
    findings.judged(handle.empty() || given.contains(handle) || evidence.has_application ? 1 : 0);
    if (handle.empty()) {
      findings.blame(exchange, "receipt_handle is empty");
    } else if (replaced != replaced_at_ms.end() && real(exchange, "time_ms") > replaced->second + grace_ms) {
      findings.blame(exchange, "receipt_handle was replaced by an earlier change of invisibility");
    } else if (!given.contains(handle) && evidence.has_application) {
      findings.blame(exchange, "receipt_handle is not one that the server gave");
    }
    if (const std::string next = text(entry, "new_receipt_handle");
        granted(exchange) && !next.empty() && next != handle) {
      given.insert(next);
      replaced_at_ms.emplace(handle, real(exchange, "time_ms") + real(exchange, "latency_ms"));
    }
  });
}

}  // namespace rmqconform
