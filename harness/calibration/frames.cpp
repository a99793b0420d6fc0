#include "harness/calibration/frames.hpp"

#include "base/text.hpp"
#include "fakes/wire/loose_json.hpp"
#include "fakes/wire/stored_message.hpp"

namespace rmqconform::calibration {
namespace {

std::string unquoted(const Json& value) {
  return value.is_string() ? std::string(as_text(value)) : compact(value);
}

Properties properties_of(const JsonObject& given) {
  Properties properties;
  for (const auto& [key, value] : given) {
    properties.set(key, unquoted(value));
  }
  return properties;
}

JsonObject describe_properties(const Properties& properties) {
  JsonObject described;
  for (const auto& [key, value] : properties.entries()) {
    described[key] = value;
  }
  return described;
}

Json describe_record(const Message& message) {
  return JsonObject{{"topic", message.topic},
                    {"body", message.body.view()},
                    {"properties", describe_properties(message.properties)},
                    {"ends with a separator", message.properties.encoded().ends_with('\x02')},
                    {"flag", message.flag},
                    {"sys_flag", message.sys_flag},
                    {"queue_id", message.queue_id},
                    {"reconsume_times", message.reconsume_times},
                    {"queue_offset", message.queue_offset},
                    {"log_offset", message.log_offset},
                    {"prepared_offset", message.prepared_offset},
                    {"born_ms", message.born_ms},
                    {"stored_ms", message.stored_ms},
                    {"born_host", message.born_host.to_string()},
                    {"store_host", message.store_host.to_string()}};
}

Json describe_body(const Bytes& body) {
  const std::string_view bytes = body.view();
  if (bytes.starts_with('{') || bytes.starts_with("[{")) {
    Json parsed = wire::parse_loose_json(bytes);
    if (parsed.is_object() && bytes.find("\"brokerAddrs\"") != std::string_view::npos) {
      parsed.get_object()["quotes broker ids"] = wire::broker_ids_in(bytes) == wire::BrokerIds::quoted;
    }
    return parsed;
  }
  if (bytes.find("\xDA\xA3\x20") == sizeof(int32_t)) {
    JsonArray records;
    std::ranges::transform(wire::decode_stored_messages(body), std::back_inserter(records), describe_record);
    return records;
  }
  if (!bytes.ends_with('\n')) {
    return Json(bytes);
  }
  JsonObject settings;
  for (const std::string_view line : split(bytes, '\n')) {
    settings[line.substr(0, line.find('='))] = line.substr(line.find('=') + 1);
  }
  return settings;
}

}  // namespace

wire::Frame frame_of(const Json& request) {
  wire::Frame frame{.code = static_cast<int32_t>(integer(request, "code")),
                    .version = static_cast<int32_t>(integer(request, "version", wire::server_version)),
                    .codec = flag(request, "binary") ? wire::HeaderCodec::binary : wire::HeaderCodec::json};
  for (const auto& [key, value] : members(request, "fields")) {
    frame.set(key, value.is_object() ? properties_of(value.get_object()).encoded() : unquoted(value));
  }
  std::string body = has(request, "body") ? unquoted(member(request, "body")) : "";
  for (const Json& part : items(request, "batch")) {
    wire::append_batched_message(
        body, {.body = Bytes(text(part, "body")), .properties = properties_of(members(part, "properties"))});
  }
  frame.body = Bytes(std::move(body));
  return frame;
}

Json describe_frame(const wire::Frame& frame) {
  JsonObject fields;
  for (const auto& [key, value] : frame.fields) {
    fields[key] = key == "properties" ? Json(describe_properties(Properties(value))) : Json(value);
  }
  JsonObject described{{"code", frame.code},         {"remark", frame.remark},
                       {"version", frame.version},   {"language", frame.language},
                       {"oneway", frame.oneway},     {"binary", frame.codec == wire::HeaderCodec::binary},
                       {"fields", std::move(fields)}};
  if (!frame.body.empty()) {
    described["body"] = describe_body(frame.body);
  }
  if (const auto place =
          frame.find("queueOffset") != nullptr ? wire::decode_offset_id(frame.get("msgId")) : std::nullopt) {
    described["log_offset"] = place->log_offset;
    described["store_host"] = place->store_host.to_string();
  }
  return described;
}

}  // namespace rmqconform::calibration
