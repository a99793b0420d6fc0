#include "fakes/journal/field_writers.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "fakes/wire/compression.hpp"
#include "fakes/wire/status.hpp"

namespace rmqconform::field_writers {
namespace {

// One request can hold thousands of small bodies that each inflate to the limit.
constexpr size_t inflated_bytes_per_exchange = size_t{256} << 20U;
thread_local size_t inflated_bytes = 0;
thread_local Detail body_detail = Detail::fields;

std::string inflate_within_allowance(std::string_view body) {
  if (inflated_bytes >= inflated_bytes_per_exchange) {
    throw DecodeError("the bodies before it inflate to more than 256 MiB");
  }
  // A body that fails is charged the most that it can have cost.
  constexpr size_t best_ratio = 32'768;
  const size_t before = inflated_bytes;
  inflated_bytes += std::min(body.size() * best_ratio, wire::max_inflated_bytes);
  std::string inflated = wire::decompress(body);
  inflated_bytes = before + inflated.size();
  return inflated;
}

void lend_first(JsonObject& fields, const JsonArray& list, std::initializer_list<std::string_view> keys) {
  for (const std::string_view key : keys) {
    if (!list.empty() && has(list.front(), key)) {
      fields[key] = member(list.front(), key);
    }
  }
}

}  // namespace

void put_text(JsonObject& fields, std::string_view key, std::string_view value) {
  if (!value.empty()) {
    fields[key] = value;
  }
}

void put_number(JsonObject& fields, std::string_view key, std::string_view digits) {
  if (const auto number = to_integer(digits)) {
    fields[key] = *number;
  }
}

void put_filled(JsonObject& fields, std::string_view key, Json container) {
  if (container.is_array() ? !container.get_array().empty() : !container.get_object().empty()) {
    fields[key] = std::move(container);
  }
}

void put_status(JsonObject& fields, wire::Protocol protocol, int32_t code, std::string_view remark) {
  fields["status"] = wire::status_name(protocol, code);
  fields["status_code"] = code;
  put_text(fields, "remark", remark);
}

void put_filter(JsonObject& fields, std::string_view expression, bool sql) {
  fields["expression"] = expression;
  fields["filter"] = sql ? "sql" : "tag";
}

void put_handle(JsonObject& fields, std::string_view handle) {
  enum Part : uint8_t { broker = 5, queue, queue_offset };
  put_text(fields, "receipt_handle", handle);
  if (const auto parts = split(handle, ' '); parts.size() > queue_offset) {
    fields["broker"] = parts[broker];
    put_number(fields, "queue", parts[queue]);
    put_number(fields, "queue_offset", parts[queue_offset]);
  }
}

void begin_exchange(Detail detail) {
  inflated_bytes = 0;
  body_detail = detail;
}

void put_plain_body(JsonObject& message, std::string_view body, Detail detail) {
  if (body.size() <= longest_shown_body && is_utf8(body)) {
    message["body"] = body;
  }
  message["body_size"] = static_cast<int64_t>(body.size());
  if (detail != Detail::outline) {
    message["body_hash"] = short_hash(body);
  }
}

void put_body(JsonObject& message, std::string_view body, bool compressed) {
  if (!compressed) {
    put_plain_body(message, body, body_detail);
    return;
  }
  if (const auto codec = wire::detect_codec(body)) {
    message["compression"] = wire::name_of(*codec);
  }
  decode_part(message, "body", [&] { put_plain_body(message, inflate_within_allowance(body), body_detail); });
}

void put_sent(JsonObject& fields, JsonArray messages) {
  lend_first(fields, messages, {"message_id", "body", "tag", "lite_topic"});
  put_filled(fields, "messages", std::move(messages));
}

void put_entries(JsonObject& fields, JsonArray entries) {
  lend_first(fields, entries, {"message_id", "receipt_handle", "lite_topic", "broker", "queue", "queue_offset"});
  fields["entries"] = std::move(entries);
}

void note_malformed(JsonObject& fields, std::string_view part, std::string_view cause) {
  fields.emplace("malformed", fmt::format("{}: {}", part, cause));
}

}  // namespace rmqconform::field_writers
