#include "captures/analysis/transcript.hpp"

#include <fmt/compile.h>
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

constexpr size_t usual_line_bytes = 256;
constexpr std::string_view detail_indent = "                ";

void append_fields(std::string& line, const Json& fields, Keys keys) {
  for (const std::string_view key : keys) {
    const Json& value = member(fields, key);
    if (value.is_null() || (value.is_bool() && !value.get_bool())) {
      continue;
    }
    line.append(1, ' ').append(key).append(1, '=');
    const std::string_view word = as_text(value);
    if (value.is_int64()) {
      line += fmt::format_int(value.get_int64()).c_str();
    } else if (key != "body" && !word.empty() && word.find(' ') == std::string_view::npos &&
               word.find('"') == std::string_view::npos) {
      line += word;
    } else {
      line += compact(value);
    }
  }
}

void append_detail(std::string& out, std::string_view label, const Json& fields, Keys keys) {
  std::string line;
  line.reserve(usual_line_bytes);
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
  const auto of_day = static_cast<int64_t>(time_ms) % 86'400'000;
  return fmt::format(FMT_COMPILE("{:02}:{:02}:{:02}.{:03}"), of_day / 3'600'000, of_day / 60'000 % 60,
                     of_day / 1000 % 60, of_day % 1000);
}

std::string transcribe(const Json& fields) {
  std::string extras;
  extras.reserve(usual_line_bytes);
  append_fields(extras, fields, {"group", "kind", "offset", "next_offset", "lite_topics", "topics", "producers"});
  if (!has(fields, "messages") && items(fields, "entries").size() <= 1) {
    append_fields(extras, fields, {"message_id"});
  }
  if (has(fields, "queues")) {
    extras += fmt::format(" queues={}", items(fields, "queues").size());
  }
  const auto field = [&](std::string_view key) { return as_text(member(fields, key)); };
  std::string out;
  out.reserve(2 * usual_line_bytes);
  out.append(time_of_day(real(fields, "time_ms")))
      .append(" #")
      .append(fmt::format_int(integer(fields, "connection")).c_str());
  out.append(field("from") == "server" ? " from " : " to ")
      .append(printable(field("node")))
      .append(": ")
      .append(summarize(fields));
  if (const double latency_ms = real(fields, "latency_ms", -1); latency_ms >= 0) {
    const int64_t tenths = std::llround(latency_ms * 10);
    out.append(1, ' ')
        .append(fmt::format_int(tenths / 10).c_str())
        .append(1, '.')
        .append(1, static_cast<char>('0' + tenths % 10))
        .append(" ms");
  }
  const std::string_view name =
      has(fields, "name") ? field("name") : as_text(member(fields, "method"), field("command"));
  out.append(" [").append(printable(name)).append(1, ']').append(printable(extras)).append(1, '\n');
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
