#include "fakes/proxy/sent_message.hpp"

#include <fmt/format.h>

#include <utility>

#include "fakes/proxy/times.hpp"
#include "fakes/proxy/validation.hpp"

namespace rmqconform::proxy {
namespace {

constexpr size_t max_user_properties = 128;
constexpr size_t max_user_property_bytes = 16384;
constexpr size_t message_group_size_limit = 64;
constexpr int64_t max_delay_ms = 24 * hour_ms;
constexpr int64_t max_recovery_seconds = 3600;

// Properties::set() looks for an older value each time, which a message from a gRPC client never has.
class PropertyWriter {
 public:
  PropertyWriter() { encoded_.reserve(320); }

  // The broker would drop an empty value.
  void add(std::string_view key, std::string_view value) {
    if (!key.empty() && !value.empty()) {
      encoded_.append(key).append(1, '\x01').append(value).append(1, '\x02');
    }
  }
  void add(std::string_view key, int64_t value) { add(key, fmt::format_int(value).c_str()); }
  Properties finish() { return Properties(std::move(encoded_)); }

 private:
  std::string encoded_;
};

void validate_label(v2::Code code, std::string_view kind, std::string_view label) {
  if (!label.empty() && is_blank(label)) {
    throw Failure(code, fmt::format("{} cannot be the char sequence of whitespace", kind));
  }
  if (code == v2::ILLEGAL_MESSAGE_TAG && label.find('|') != std::string_view::npos) {
    throw Failure(code, "tag cannot contain '|'");
  }
  if (code == v2::ILLEGAL_MESSAGE_GROUP && label.size() >= message_group_size_limit) {
    throw Failure(code, fmt::format("message group exceed the max size {}", message_group_size_limit));
  }
  if (has_control_character(label)) {
    throw Failure(code, fmt::format("{} cannot contain control character", kind));
  }
}

void add_user_properties(PropertyWriter& properties, const v2::Message& sent) {
  if (sent.user_properties().size() > max_user_properties) {
    throw Failure(v2::MESSAGE_PROPERTIES_TOO_LARGE,
                  fmt::format("too many user properties, max is {}", max_user_properties));
  }
  const v2::SystemProperties& system = sent.system_properties();
  size_t bytes = system.tag().size();
  for (const auto& [key, value] : sent.user_properties()) {
    if (is_system_property(key)) {
      throw Failure(v2::ILLEGAL_MESSAGE_PROPERTY_KEY, "property is used by system: " + key);
    }
    if (has_control_character(key) || has_control_character(value)) {
      throw Failure(v2::ILLEGAL_MESSAGE_PROPERTY_KEY, fmt::format("the {} of property cannot contain control character",
                                                                  has_control_character(key) ? "key" : "value"));
    }
    bytes += key.size() + value.size();
    if (key != "TRACE_CONTEXT" || system.trace_context().empty()) {
      properties.add(key, value);
    }
  }
  validate_label(v2::ILLEGAL_MESSAGE_TAG, "tag", system.tag());
  properties.add("TAGS", system.tag());
  for (const std::string& key : system.keys()) {
    validate_label(v2::ILLEGAL_MESSAGE_KEY, "key", key);
    bytes += key.size();
  }
  properties.add("KEYS", fmt::to_string(fmt::join(system.keys(), " ")));
  if (bytes > max_user_property_bytes) {
    throw Failure(v2::MESSAGE_PROPERTIES_TOO_LARGE,
                  fmt::format("the total size of user property is too large, max is {}", max_user_property_bytes));
  }
}

void add_transaction_properties(PropertyWriter& properties, const v2::SystemProperties& system) {
  if (system.has_delivery_timestamp()) {
    throw Failure(v2::BAD_REQUEST, "transaction message cannot set delivery timestamp");
  }
  properties.add("TRAN_MSG", "true");
  if (system.has_orphaned_transaction_recovery_duration()) {
    const int64_t seconds = system.orphaned_transaction_recovery_duration().seconds();
    if (seconds > max_recovery_seconds) {
      throw Failure(v2::BAD_REQUEST, fmt::format("the max transaction recovery time of message is too large, max is {}",
                                                 max_recovery_seconds));
    }
    properties.add("CHECK_IMMUNITY_TIME_IN_SECONDS", seconds);
  }
}

// These decide the message's type, whatever type it claims.
void add_type_properties(PropertyWriter& properties, const model::Model& model, const v2::SystemProperties& system) {
  if (system.message_type() == v2::TRANSACTION) {
    add_transaction_properties(properties, system);
  }
  if (system.has_delivery_timestamp()) {
    const int64_t deliver_ms = milliseconds_of(system.delivery_timestamp());
    if (deliver_ms - model.now() > max_delay_ms) {
      throw Failure(v2::ILLEGAL_DELIVERY_TIME,
                    fmt::format("the max delay time of message is too large, max is {}", max_delay_ms));
    }
    properties.add("TIMER_DELIVER_MS", deliver_ms);
  }
  if (system.has_priority()) {
    if (system.priority() < 0) {
      throw Failure(v2::INTERNAL_SERVER_ERROR, "The priority must be greater than or equal to 0");
    }
    properties.add("_SYS_MSG_PRIORITY_", system.priority());
  }
  validate_label(v2::ILLEGAL_MESSAGE_GROUP, "message group", system.message_group());
  properties.add("__SHARDINGKEY", system.message_group());
  if (!system.lite_topic().empty()) {
    validate_lite_topic(model.settings.limits, system.lite_topic());
    properties.add("__LITE_TOPIC", system.lite_topic());
  }
}

Bytes take_body(const Call& call, const std::string& body) {
  if (body.empty()) {
    throw Failure(v2::MESSAGE_BODY_EMPTY, "message body cannot be empty");
  }
  if (const int64_t limit = call.state.settings.limits.max_body_size; std::cmp_greater(body.size(), limit)) {
    throw Failure(v2::MESSAGE_BODY_TOO_LARGE, fmt::format("message body cannot exceed the max {}", limit));
  }
  // Clients write the body last, and then the store can share the journal's copy.
  const std::string_view request = call.bytes.view();
  return request.ends_with(body) ? call.bytes.share(request.substr(request.size() - body.size())) : Bytes(body);
}

}  // namespace

Message to_stored_message(const Call& call, const v2::Message& sent) {
  const v2::SystemProperties& system = sent.system_properties();
  Message message{.topic = sent.topic().name(), .body = take_body(call, sent.body())};
  message.born_ms = milliseconds_of(system.born_timestamp());
  message.born_host = call.grpc->address();
  message.sys_flag = (system.body_encoding() == v2::GZIP ? sys_flag::compressed : 0) |
                     (system.message_type() == v2::TRANSACTION ? sys_flag::transaction_prepared : 0);

  PropertyWriter properties;
  add_user_properties(properties, sent);
  if (is_blank(system.message_id())) {
    throw Failure(v2::ILLEGAL_MESSAGE_ID, "message id cannot be empty");
  }
  properties.add("UNIQ_KEY", system.message_id());
  add_type_properties(properties, call.state, system);
  properties.add("RECONSUME_TIME", system.delivery_attempt());
  properties.add("PGROUP", message.topic);
  properties.add("TRACE_CONTEXT", system.trace_context());
  if (is_blank(system.born_host())) {
    properties.add("__BORNHOST", message.born_host.to_string());
  } else {
    properties.add("__BORNHOST", system.born_host());
  }
  properties.add("BORN_TIMESTAMP", message.born_ms);
  message.properties = properties.finish();
  return message;
}

}  // namespace rmqconform::proxy
