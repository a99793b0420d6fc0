#include "fakes/journal/grpc_field_writers.hpp"

#include <array>
#include <map>

#include "base/text.hpp"

namespace rmqconform::field_writers {
namespace {

void put_settings(JsonObject& fields, const v2::Settings& settings) {
  put_kind(fields, settings.client_type());
  JsonArray topics;
  for (const auto& topic : settings.publishing().topics()) {
    topics.emplace_back(topic.name());
  }
  JsonArray subscriptions;
  for (const auto& entry : settings.subscription().subscriptions()) {
    JsonObject& subscription = subscriptions.emplace_back(JsonObject()).get_object();
    subscription["topic"] = entry.topic().name();
    put_filter(subscription, entry.expression());
  }
  put_resource(fields, "group", settings.subscription().group());
  put_filled(fields, "topics", std::move(topics));
  put_filled(fields, "subscriptions", std::move(subscriptions));
  if (settings.has_request_timeout()) {
    fields["request_timeout_ms"] = milliseconds_of(settings.request_timeout());
  }
}

void put_pushed_message(JsonObject& fields, const v2::Message& message) {
  put_resource(fields, "topic", message.topic());
  put_text(fields, "message_id", message.system_properties().message_id());
  fields["messages"].emplace_array().push_back(delivered_message(message, fields.storage()));
}

}  // namespace

void put_resource(JsonObject& fields, std::string_view key, const v2::Resource& resource) {
  put_text(fields, key, resource.name());
  put_text(fields, "namespace", resource.resource_namespace());
}

void put_queue(JsonObject& fields, const v2::MessageQueue& queue) {
  put_resource(fields, "topic", queue.topic());
  put_text(fields, "broker", queue.broker().name());
  fields["queue"] = queue.id();
}

void put_filter(JsonObject& fields, const v2::FilterExpression& filter) {
  put_filter(fields, filter.expression(), filter.type() == v2::SQL);
}

void put_kind(JsonObject& fields, v2::ClientType type) {
  constexpr std::array<std::string_view, 7> kinds = {"",     "producer",  "push",       "simple",
                                                     "pull", "lite_push", "lite_simple"};
  if (const auto index = static_cast<size_t>(type); index < kinds.size()) {
    put_text(fields, "kind", kinds.at(index));
  }
}

JsonObject routed_queue(const v2::MessageQueue& queue) {
  const v2::Permission permission = queue.permission();
  JsonObject fields = {{"broker", queue.broker().name()},
                       {"queue", queue.id()},
                       {"readable", permission == v2::READ || permission == v2::READ_WRITE},
                       {"writable", permission == v2::WRITE || permission == v2::READ_WRITE},
                       {"master", queue.broker().id() == 0}};
  if (const auto& addresses = queue.broker().endpoints().addresses(); !addresses.empty()) {
    fields["address"] = Address{addresses[0].host(), static_cast<uint16_t>(addresses[0].port())}.to_string();
  }
  JsonArray types;
  for (const int type : queue.accept_message_types()) {
    types.emplace_back(type == v2::MESSAGE_TYPE_UNSPECIFIED ? "UNSPECIFIED" : v2::MessageType_Name(type));
  }
  put_filled(fields, "types", std::move(types));
  return fields;
}

JsonObject sent_message(const v2::Message& message, const boost::json::storage_ptr& memory) {
  const v2::SystemProperties& system = message.system_properties();
  constexpr size_t usual_count = 16;
  JsonObject fields(usual_count, memory);
  put_text(fields, "message_id", system.message_id());
  fields["topic"] = message.topic().name();
  put_body(fields, message.body(), system.body_encoding() == v2::GZIP);
  put_text(fields, "tag", system.tag());
  put_filled(fields, "keys", JsonArray(system.keys().begin(), system.keys().end()));
  // Protobuf's maps have another order in each process.
  const std::map<std::string_view, std::string_view> sorted(message.user_properties().begin(),
                                                            message.user_properties().end());
  put_filled(fields, "properties", object_of(sorted));
  if (system.message_type() != v2::MESSAGE_TYPE_UNSPECIFIED) {
    put_text(fields, "type", v2::MessageType_Name(system.message_type()));
  }
  fields["transactional"] = system.message_type() == v2::TRANSACTION;
  put_text(fields, "message_group", system.message_group());
  put_text(fields, "lite_topic", system.lite_topic());
  if (system.has_delivery_timestamp()) {
    fields["deliver_at_ms"] = milliseconds_of(system.delivery_timestamp());
  }
  if (system.has_priority()) {
    fields["priority"] = system.priority();
  }
  if (system.has_born_timestamp()) {
    fields["born_ms"] = milliseconds_of(system.born_timestamp());
  }
  return fields;
}

JsonObject delivered_message(const v2::Message& message, const boost::json::storage_ptr& memory) {
  constexpr size_t log_offset_part = 8;
  const v2::SystemProperties& system = message.system_properties();
  JsonObject fields = sent_message(message, memory);
  fields["queue"] = system.queue_id();
  if (system.has_queue_offset()) {
    fields["queue_offset"] = system.queue_offset();
  }
  if (system.has_delivery_attempt()) {
    fields["attempt"] = system.delivery_attempt();
  }
  put_text(fields, "receipt_handle", system.receipt_handle());
  if (const auto parts = split(system.receipt_handle(), ' '); parts.size() > log_offset_part) {
    put_number(fields, "log_offset", parts[log_offset_part]);
  }
  return fields;
}

void put_command(JsonObject& fields, const v2::TelemetryCommand& command) {
  using Command = v2::TelemetryCommand;
  if (const auto* field = Command::descriptor()->FindFieldByNumber(command.command_case())) {
    fields["command"] = field->name();
    fields["op"] = wire::operation_of(field->name());
  }
  switch (command.command_case()) {
    case Command::kSettings:
      return put_settings(fields, command.settings());
    case Command::kThreadStackTrace:
      return put_text(fields, "nonce", command.thread_stack_trace().nonce());
    case Command::kVerifyMessageResult:
      return put_text(fields, "nonce", command.verify_message_result().nonce());
    case Command::kRecoverOrphanedTransactionCommand:
      put_pushed_message(fields, command.recover_orphaned_transaction_command().message());
      return put_text(fields, "transaction_id", command.recover_orphaned_transaction_command().transaction_id());
    case Command::kPrintThreadStackTraceCommand:
      return put_text(fields, "nonce", command.print_thread_stack_trace_command().nonce());
    case Command::kVerifyMessageCommand:
      put_pushed_message(fields, command.verify_message_command().message());
      return put_text(fields, "nonce", command.verify_message_command().nonce());
    case Command::kReconnectEndpointsCommand:
      return put_text(fields, "nonce", command.reconnect_endpoints_command().nonce());
    case Command::kNotifyUnsubscribeLiteCommand:
      return put_text(fields, "lite_topic", command.notify_unsubscribe_lite_command().lite_topic());
    case Command::COMMAND_NOT_SET:
      return;
  }
}

}  // namespace rmqconform::field_writers
