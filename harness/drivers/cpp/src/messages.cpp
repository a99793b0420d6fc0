#include "clients.hpp"

namespace cpp {
namespace {

using Time = std::chrono::system_clock::time_point;

int64_t milliseconds_of(Time time) {
  return std::chrono::duration_cast<driver::Milliseconds>(time.time_since_epoch()).count();
}

void set_priority(auto& builder, int32_t priority) {
  if constexpr (requires { builder.withPriority(priority); }) {
    builder.withPriority(priority);
  } else {
    throw driver::Unsupported("priority");
  }
}

template <typename Message>
void add_priority(Json& fields, const Message& message) {
  if constexpr (has_priority<Message>) {
    if (message.priority() >= 0) {
      fields["priority"] = message.priority();
    }
  }
}

}  // namespace

rocketmq::MessageConstPtr build_message(const Json& fields) {
  using driver::if_given;
  using Properties = std::unordered_map<std::string, std::string>;
  driver::accept_only(
      fields, {"topic", "body_base64", "tag", "keys", "properties", "message_group", "deliver_at_ms", "priority"});
  rocketmq::MessageBuilder builder = rocketmq::Message::newBuilder();
  builder.withTopic(fields.at("topic")).withBody(driver::from_base64(fields.at("body_base64")));
  if_given<std::string>(fields, "tag", [&](const auto& tag) { builder.withTag(tag); });
  if_given<driver::Names>(fields, "keys", [&](const auto& keys) { builder.withKeys(keys); });
  if_given<Properties>(fields, "properties", [&](const auto& properties) { builder.withProperties(properties); });
  if_given<std::string>(fields, "message_group", [&](const auto& group) { builder.withGroup(group); });
  if_given<int64_t>(fields, "deliver_at_ms", [&](auto ms) { builder.availableAfter(Time(driver::Milliseconds(ms))); });
  if_given<int32_t>(fields, "priority", [&](auto priority) { set_priority(builder, priority); });
  return builder.build();
}

Json describe(const rocketmq::Message& message) {
  Json fields = {{"topic", message.topic()},
                 {"body_base64", driver::to_base64(message.body())},
                 {"keys", message.keys()},
                 {"properties", message.properties()},
                 {"attempt", message.extension().delivery_attempt},
                 {"born_ms", milliseconds_of(message.bornTime())},
                 {"deliver_at_ms", milliseconds_of(message.extension().delivery_timepoint)},
                 {"queue", message.extension().queue_id},
                 {"queue_offset", message.extension().offset}};
  driver::add_text(fields, "message_id", message.id());
  driver::add_text(fields, "tag", message.tag());
  driver::add_text(fields, "message_group", message.group());
  add_priority(fields, message);
  return fields;
}

}  // namespace cpp
