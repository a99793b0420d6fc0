#include "base/message_type.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace rmqconform {
namespace {

constexpr std::array<std::string_view, 8> type_names = {"UNSPECIFIED", "NORMAL",   "FIFO", "DELAY",
                                                        "TRANSACTION", "PRIORITY", "LITE", "MIXED"};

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

}  // namespace rmqconform
