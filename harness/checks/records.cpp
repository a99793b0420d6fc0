#include "harness/checks/records.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/counted.hpp"
#include "base/text.hpp"
#include "fakes/journal/fields.hpp"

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

EventRecord::EventRecord(Json event_fields)
    : fields(std::move(event_fields)),
      kind(event_kinds.find(text(fields, "event")).value_or(EventKind::step)),
      seq(seq_of(fields)),
      time_ms(time_of(fields)),
      step(text(fields, "step")),
      client(text(fields, "client")),
      group(text(fields, "group")),
      message_id(text(fields, "message_id")),
      client_kind(client_kinds.find(text(fields, "kind"))),
      call(api_calls.find(text(fields, "call"))),
      mode(send_modes.find(text(fields, "mode"))),
      call_seq(integer(fields, "call_seq")),
      ok(flag(fields, "ok") || is(fields, "answer", "ok")) {}

bool moves_its_group(const Json& exchange) {
  return is(exchange, "op", "reset_offset") || is(exchange, "op", "request_offset_reset") ||
         is(exchange, "status", "PULL_OFFSET_MOVED");
}

bool same_resource(std::string_view application, std::string_view wire) {
  return wire == application || wire.ends_with("%" + std::string(application));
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
  if (event == "usage") {
    std::vector<std::string> figures;
    for (const char* name : {"cpu_percent", "threads", "tasks", "descriptors", "heap_bytes"}) {
      figures.insert(figures.end(), has(record, name) ? 1 : 0, fmt::format("{} {:.0f}", name, real(record, name)));
    }
    return "the process uses: " + join(figures, ", ");
  }
  return event + " " + text(record, event == "step" ? "step" : "node");
}

}  // namespace rmqconform
