#include <sstream>

#include "clients.hpp"

namespace cpp_remoting {

void set_fields(rocketmq::MQMessage& message, const Json& fields) {
  using driver::if_given;
  driver::accept_only(fields, {"topic", "body_base64", "tag", "keys", "properties", "flag", "delay_level", "queue"});
  if_given<std::string>(fields, "topic", [&](const auto& topic) { message.setTopic(topic); });
  if_given<std::string>(fields, "body_base64", [&](const auto& text) { message.setBody(driver::from_base64(text)); });
  if_given<std::string>(fields, "tag", [&](const auto& tag) { message.setTags(tag); });
  if_given<driver::Names>(fields, "keys", [&](const auto& keys) { message.setKeys(keys); });
  if_given<int>(fields, "flag", [&](auto flag) { message.setFlag(flag); });
  if_given<int>(fields, "delay_level", [&](auto level) { message.setDelayTimeLevel(level); });
  for (const auto& [name, value] : fields.value("properties", std::map<std::string, std::string>())) {
    message.setProperty(name, value);
  }
}

driver::Received received(const rocketmq::MQMessageExt& message) {
  // The client gives the keys as one text, joined by spaces.
  std::istringstream keys(message.getKeys());
  Json fields = {{"topic", message.getTopic()},
                 {"body_base64", driver::to_base64(message.getBody())},
                 {"keys", driver::Names(std::istream_iterator<std::string>(keys), {})},
                 {"properties", message.getProperties()},
                 {"flag", message.getFlag()},
                 {"attempt", message.getReconsumeTimes() + 1},
                 {"born_ms", message.getBornTimestamp()},
                 {"queue", message.getQueueId()},
                 {"queue_offset", message.getQueueOffset()}};
  driver::add_text(fields, "message_id", message.getMsgId());
  driver::add_text(fields, "offset_message_id", message.getOffsetMsgId());
  driver::add_text(fields, "tag", message.getTags());
  return {fields, {}};
}

}  // namespace cpp_remoting
