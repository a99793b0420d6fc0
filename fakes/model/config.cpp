#include "fakes/model/config.hpp"

#include <algorithm>
#include <array>

#include "fakes/base/text.hpp"

namespace rmqconform::model {
namespace {

constexpr std::array<std::string_view, 8> type_names = {"UNSPECIFIED", "NORMAL",   "FIFO", "DELAY",
                                                        "TRANSACTION", "PRIORITY", "LITE", "MIXED"};

std::string_view attribute(const Attributes& attributes, std::string_view name) {
  const std::string* value = find_named(attributes, name);
  return value != nullptr ? std::string_view(*value) : std::string_view();
}

// An empty value removes it.
void set_attribute(Attributes& attributes, const std::string& name, std::string_view value) {
  if (value.empty()) {
    attributes.erase(name);
  } else {
    attributes[name] = value;
  }
}

}  // namespace

std::string_view name_of(MessageType type) {
  return type_names.at(static_cast<size_t>(type));
}

std::optional<MessageType> message_type_named(std::string_view name) {
  const auto* found = std::ranges::find(type_names, upper(name));
  if (found == type_names.end()) {
    return std::nullopt;
  }
  return static_cast<MessageType>(found - type_names.begin());
}

bool is_transactional(const Properties& properties) {
  const auto value = properties.find("TRAN_MSG");
  return value && lower(*value) == "true";
}

MessageType type_of(const Properties& properties) {
  if (is_transactional(properties)) {
    return MessageType::transaction;
  }
  for (const char* key : {"DELAY", "TIMER_DELIVER_MS", "TIMER_DELAY_SEC", "TIMER_DELAY_MS"}) {
    if (properties.find(key)) {
      return MessageType::delay;
    }
  }
  if (properties.find("__SHARDINGKEY")) {
    return MessageType::fifo;
  }
  if (properties.find("_SYS_MSG_PRIORITY_")) {
    return MessageType::priority;
  }
  return properties.find("__LITE_TOPIC") ? MessageType::lite : MessageType::normal;
}

MessageType TopicConfig::type() const {
  return message_type_named(attribute(attributes, "message.type")).value_or(MessageType::unspecified);
}

void TopicConfig::set_type(MessageType type) {
  set_attribute(attributes, "message.type", name_of(type));
}

std::string_view GroupConfig::lite_parent() const {
  return attribute(attributes, "lite.bind.topic");
}

void GroupConfig::set_lite_parent(std::string_view topic) {
  set_attribute(attributes, "lite.bind.topic", topic);
}

bool GroupConfig::exclusive() const {
  return attribute(attributes, "lite.sub.model") == "Exclusive";
}

void GroupConfig::set_exclusive(bool exclusive) {
  set_attribute(attributes, "lite.sub.model", exclusive ? "Exclusive" : "");
}

}  // namespace rmqconform::model
