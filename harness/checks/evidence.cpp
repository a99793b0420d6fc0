#include "harness/checks/evidence.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/counted.hpp"
#include "base/text.hpp"

namespace rmqconform {
namespace {

std::string summarize_result(const Json& result) {
  constexpr size_t longest_error = 300;
  if (!flag(result, "ok")) {
    return fmt::format("{} failed: {}", text(result, "call"), text(result, "error").substr(0, longest_error));
  }
  if (is(result, "call", "receive")) {
    return "receive returned " + counted(items(result, "messages").size(), "message");
  }
  return fmt::format("{} returned {}", text(result, "call"), text(result, "status", "normally"));
}

}  // namespace

void Evidence::catch_up(const Journal& journal, Detail detail) {
  Journal::Changes changes = journal.since(last_seq);
  for (const Exchange& exchange : changes.exchanges) {
    const auto place = std::ranges::lower_bound(exchanges, static_cast<int64_t>(exchange.seq), {}, seq_of);
    (place == exchanges.end() ? exchanges.emplace_back() : *place) = describe(exchange, detail);
  }
  for (Event& event : changes.events) {
    event.fields["seq"] = static_cast<int64_t>(event.seq);
    event.fields["time_ms"] = static_cast<double>(event.time_us) / 1000;
    events.emplace_back(std::move(event.fields));
  }
  last_seq = changes.last_seq;
  lost = changes.lost;
}

const std::vector<std::string>& event_field_names() {
  static const std::vector<std::string> names = {
      "answer", "by",   "call", "call_seq", "client", "corrupted", "error", "error_code", "error_type",
      "event",  "kind", "mode", "ok",       "ref",    "sent",      "step",  "batch_size"};
  return names;
}

std::string queue_key(const Json& exchange) {
  return fmt::format("{} {} {} {}", text(exchange, "group"), text(exchange, "topic"), text(exchange, "broker"),
                     integer(exchange, "queue"));
}

bool wholly_granted(const Json& exchange) {
  const auto is_refused = [](const Json& entry) { return text(entry, "status", "OK") != "OK"; };
  return granted(exchange) && std::ranges::none_of(items(exchange, "receipts"), is_refused) &&
         std::ranges::none_of(items(exchange, "entries"), is_refused);
}

bool means_stored(const Json& send) {
  return granted(send) || is(send, "status", "FLUSH_DISK_TIMEOUT") || is(send, "status", "FLUSH_SLAVE_TIMEOUT") ||
         is(send, "status", "SLAVE_NOT_AVAILABLE");
}

std::string message_label(const Json& message) {
  constexpr size_t longest_body = 40;
  const std::string body = text(message, "body");
  if (!body.empty() && body.size() <= longest_body) {
    return fmt::format("message \"{}\"", body);
  }
  return "message " + text(message, "message_id", "of " + counted(integer(message, "body_size"), "byte"));
}

std::string summarize_record(const Json& record) {
  const std::string event = text(record, "event");
  if (event.empty()) {
    return summarize(record);
  }
  if (event == "result") {
    return summarize_result(record);
  }
  if (event == "call") {
    const JsonArray& sent = items(record, "sent");
    return text(record, "call") + (sent.size() == 1 ? " " + message_label(sent[0]) : "");
  }
  if (event == "delivered") {
    return fmt::format("{} delivered, attempt {}", message_label(record), integer(record, "attempt", 1));
  }
  if (has(record, "answer")) {
    return fmt::format("{} {}: {}", event, has(record, "body_size") ? message_label(record) : "",
                       text(record, "answer"));
  }
  return event + " " + text(record, event == "step" ? "step" : "node");
}

}  // namespace rmqconform
