#include "fakes/proxy/delivery.hpp"

#include "base/digest.hpp"
#include "base/text.hpp"
#include "fakes/proxy/times.hpp"
#include "fakes/wire/stored_message.hpp"

namespace rmqconform::proxy {
namespace {

void describe_system_property(v2::SystemProperties& system, std::string_view key, std::string_view value,
                              int64_t now_ms) {
  const auto number = [&] { return to_integer(value).value_or(-1); };
  if (key == "UNIQ_KEY") {
    system.set_message_id(value.data(), value.size());
  } else if (key == "TAGS") {
    system.set_tag(value.data(), value.size());
  } else if (key == "KEYS") {
    for (const std::string_view one_key : split(value, ' ')) {
      system.add_keys(one_key.data(), one_key.size());
    }
  } else if (key == "__BORNHOST") {
    system.set_born_host(value.data(), value.size());
  } else if (key == "__SHARDINGKEY") {
    system.set_message_group(value.data(), value.size());
  } else if (key == "TRACE_CONTEXT") {
    system.set_trace_context(value.data(), value.size());
  } else if (key == "__LITE_TOPIC") {
    system.set_lite_topic(value.data(), value.size());
  } else if (key == "_SYS_MSG_PRIORITY_" && number() >= 0) {
    system.set_priority(static_cast<int32_t>(number()));
  } else if (key == "TIMER_DELIVER_MS" && !system.has_delivery_timestamp()) {
    set_milliseconds(*system.mutable_delivery_timestamp(), number());
  } else if (key == "TIMER_DELAY_SEC") {
    // The real proxy counts this delay from the time of delivery.
    set_milliseconds(*system.mutable_delivery_timestamp(),
                     now_ms + std::clamp<int64_t>(number(), 0, INT32_MAX) * second_ms);
  }
}

void describe_properties(v2::Message& described, const Properties& properties, int64_t now_ms) {
  v2::SystemProperties& system = *described.mutable_system_properties();
  for (const auto& [key, value] : properties.entries()) {
    if (key.empty() || value.empty()) {
      continue;
    }
    // A message group and a trace context reach the client both ways.
    describe_system_property(system, key, value, now_ms);
    if (!is_system_property(key)) {
      (*described.mutable_user_properties())[std::string(key)] = value;
    }
  }
  system.set_message_type(grpc_type_of(type_of(properties)));
  const auto origin_topic = properties.find("DLQ_ORIGIN_TOPIC");
  if (const auto origin_id = origin_topic ? properties.find("DLQ_ORIGIN_MESSAGE_ID") : std::nullopt) {
    system.mutable_dead_letter_queue()->set_topic(std::string(*origin_topic));
    system.mutable_dead_letter_queue()->set_message_id(std::string(*origin_id));
  }
}

}  // namespace

v2::MessageType grpc_type_of(MessageType type) {
  switch (type) {
    case MessageType::normal:
      return v2::NORMAL;
    case MessageType::fifo:
      return v2::FIFO;
    case MessageType::delay:
      return v2::DELAY;
    case MessageType::transaction:
      return v2::TRANSACTION;
    case MessageType::priority:
      return v2::PRIORITY;
    case MessageType::lite:
      return v2::LITE;
    default:
      return v2::MESSAGE_TYPE_UNSPECIFIED;
  }
}

std::string message_id_of(const Message& stored) {
  const std::string_view own = stored.properties.get("UNIQ_KEY");
  return own.empty() ? wire::encode_offset_id(stored.store_host, stored.log_offset) : valid_utf8(own);
}

void describe_topic(v2::Resource& described, std::string_view topic) {
  size_t start = 0;
  for (const std::string_view prefix : {model::retry_prefix, model::dead_letter_prefix}) {
    start = topic.starts_with(prefix) ? prefix.size() : start;
  }
  const size_t separator = topic.find('%', start);
  if (separator == std::string_view::npos || separator == start) {
    described.set_name(topic.data(), topic.size());
    return;
  }
  described.set_resource_namespace(std::string(topic.substr(start, separator - start)));
  described.set_name(std::string(topic.substr(0, start)).append(topic.substr(separator + 1)));
}

void describe_message(v2::Message& described, const Message& stored, int64_t now_ms) {
  describe_topic(*described.mutable_topic(), stored.topic);
  // A remoting producer may have sent any bytes, and a client cannot parse a message whose text is not UTF-8.
  if (is_utf8(stored.properties.encoded())) {
    describe_properties(described, stored.properties, now_ms);
  } else {
    describe_properties(described, Properties(valid_utf8(stored.properties.encoded())), now_ms);
  }
  const std::string_view body = stored.body.view();
  described.set_body(body.data(), body.size());

  v2::SystemProperties& system = *described.mutable_system_properties();
  if (system.message_id().empty()) {
    system.set_message_id(message_id_of(stored));
  }
  if (system.born_host().empty()) {
    system.set_born_host(stored.born_host.host);
  }
  system.mutable_body_digest()->set_type(v2::MD5);
  system.mutable_body_digest()->set_checksum(to_hex(md5(body)));
  // Whatever the codec is.
  system.set_body_encoding((stored.sys_flag & sys_flag::compressed) != 0 ? v2::GZIP : v2::IDENTITY);
  set_milliseconds(*system.mutable_born_timestamp(), stored.born_ms);
  set_milliseconds(*system.mutable_store_timestamp(), stored.stored_ms);
  system.set_store_host(stored.store_host.host + ":" + std::to_string(stored.store_host.port));
  system.set_queue_id(stored.queue_id);
  system.set_queue_offset(stored.queue_offset);
  system.set_delivery_attempt(std::min(stored.reconsume_times, INT32_MAX - 1) + 1);
}

}  // namespace rmqconform::proxy
