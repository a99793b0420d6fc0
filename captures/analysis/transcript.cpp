#include "captures/analysis/transcript.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/counted.hpp"
#include "base/text.hpp"
#include "fakes/journal/fields.hpp"
#include "fakes/wire/binary.hpp"
#include "fakes/wire/stored_message.hpp"

namespace rmqconform::captures {
namespace {

using Keys = std::initializer_list<std::string_view>;

constexpr std::string_view detail_indent = "                ";

void append_fields(std::string& line, const Json& fields, Keys keys) {
  for (const std::string_view key : keys) {
    if (const Json& value = member(fields, key); !value.is_null() && value != false) {
      const std::string_view word = as_text(value);
      const bool bare = key != "body" && !word.empty() && word.find_first_of(" \"") == std::string_view::npos;
      line.append(1, ' ').append(key).append(1, '=').append(bare ? std::string(word) : compact(value));
    }
  }
}

void append_detail(std::string& out, std::string_view label, const Json& fields, Keys keys) {
  std::string line;
  append_fields(line, fields, keys);
  if (!line.empty()) {
    out.append(detail_indent).append(label).append(printable(line)).append(1, '\n');
  }
}

void append_details(std::string& out, const Json& fields) {
  for (const Json& message : items(fields, "messages")) {
    append_detail(out, "message", message,
                  {"message_id", "queue", "queue_offset", "attempt", "original_topic", "lite_topic", "message_group",
                   "tag", "keys", "properties", "delay_level", "deliver_at_ms", "priority", "transactional",
                   "compression", has(message, "body") ? "body" : "body_size", "malformed"});
  }
  for (const Json& receipt : items(fields, "receipts")) {
    if (has(receipt, "queue_offset")) {
      append_detail(out, "stored", receipt, {"queue", "queue_offset", "log_offset", "offset_message_id"});
    }
  }
  if (const JsonArray& entries = items(fields, "entries"); entries.size() > 1) {
    for (const Json& entry : entries) {
      append_detail(out, "entry", entry, {"message_id", "lite_topic", "queue", "queue_offset", "status"});
    }
  }
  for (const Json& consumer : items(fields, "consumers")) {
    append_detail(out, "consumer", consumer, {"group", "broadcast", "start_from"});
    for (const Json& subscription : items(consumer, "subscriptions")) {
      append_detail(out, "  subscribes to", subscription, {"topic", "expression"});
    }
  }
  for (const Json& subscription : items(fields, "subscriptions")) {
    append_detail(out, "subscribes to", subscription, {"topic", "expression"});
  }
  for (const std::string_view key : {"remark", "note"}) {
    if (has(fields, key) && (key != "remark" || text(fields, "status") != "OK")) {
      out += fmt::format("{}{}: {}\n", detail_indent, key, printable(text(fields, key)));
    }
  }
}

}  // namespace

std::string time_of_day(double time_ms) {
  const auto of_day = static_cast<int64_t>(std::fmod(time_ms, 86'400'000.0));
  return fmt::format("{:02}:{:02}:{:02}.{:03}", of_day / 3'600'000, of_day / 60'000 % 60, of_day / 1000 % 60,
                     of_day % 1000);
}

std::string transcribe(const Json& fields) {
  std::string extras;
  append_fields(extras, fields, {"group", "kind", "offset", "next_offset", "lite_topics", "topics", "producers"});
  if (!has(fields, "messages") && items(fields, "entries").size() <= 1) {
    append_fields(extras, fields, {"message_id"});
  }
  if (has(fields, "queues")) {
    extras += fmt::format(" queues={}", items(fields, "queues").size());
  }
  const std::string latency = has(fields, "latency_ms") ? fmt::format(" {:.1f} ms", real(fields, "latency_ms")) : "";
  const std::string name = text(fields, "name", text(fields, "method", text(fields, "command")));
  std::string out =
      fmt::format("{} #{} {} {}: {}{} [{}]{}\n", time_of_day(real(fields, "time_ms")), integer(fields, "connection"),
                  text(fields, "from") == "server" ? "from" : "to", printable(text(fields, "node")), summarize(fields),
                  latency, printable(name), printable(extras));
  append_details(out, fields);
  return out;
}

std::string transcribe(const ReadSummary& summary) {
  constexpr size_t most_clients_shown = 20;
  std::string out = fmt::format("{} on {}, in {}", counted(summary.exchanges, "exchange"),
                                counted(summary.connections, "connection"), counted(summary.packets, "packet"));
  if (summary.partial_connections > 0) {
    out += fmt::format("; the capture has only a part of {}", counted(summary.partial_connections, "connection"));
  }
  out += '\n';
  for (size_t i = 0; i < std::min(summary.clients.size(), most_clients_shown); ++i) {
    out += printable(fmt::format("client {} on {}", summary.clients[i].id, summary.clients[i].host)) + '\n';
  }
  if (summary.clients.size() > most_clients_shown) {
    out += fmt::format("and {}\n", counted(summary.clients.size() - most_clients_shown, "more client"));
  }
  for (const std::string& line : summary.skipped.explain()) {
    out += "skipped " + printable(line) + '\n';
  }
  return out;
}

std::string explain_id(std::string_view id) {
  constexpr size_t grpc_id_bytes = 17;
  constexpr size_t mac_bytes = 6;
  constexpr size_t bytes_after_ip = 12;
  const std::string bytes = from_hex(id).value_or("");
  wire::Reader reader(bytes);
  if (bytes.size() == grpc_id_bytes && bytes.front() == 1) {
    const std::string mac = to_hex(reader.take(1 + mac_bytes).substr(1));
    return fmt::format("made by the host with MAC {}, process {}", mac, reader.read<uint16_t>());
  }
  const auto offset_id = wire::decode_offset_id(id);
  if (!offset_id) {
    return {};
  }
  // The two kinds have the same length. Where an offset id has the empty top half of its port, a client's has a pid.
  reader.take(bytes.size() - bytes_after_ip);
  if (const auto process = reader.read<uint16_t>(); process != 0) {
    return fmt::format("made by {}, process {}", offset_id->store_host.host, process);
  }
  return fmt::format("stored by {} at log offset {}", offset_id->store_host.to_string(), offset_id->log_offset);
}

}  // namespace rmqconform::captures
