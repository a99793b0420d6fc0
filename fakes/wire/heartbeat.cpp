#include "fakes/wire/heartbeat.hpp"

#include "fakes/wire/loose_json.hpp"

namespace rmqconform::wire {
namespace {

std::string enum_name(const Json& data, std::string_view key, const std::vector<std::string_view>& names) {
  const int64_t ordinal = loose_integer(data, key, -1);
  return ordinal >= 0 && ordinal < std::ssize(names) ? std::string(names[static_cast<size_t>(ordinal)])
                                                     : text(data, key);
}

}  // namespace

ConsumerData::ConsumerData(const Json& data)
    : group(text(data, "groupName")),
      consume_type(enum_name(data, "consumeType", {"CONSUME_ACTIVELY", "CONSUME_PASSIVELY", "CONSUME_POP"})),
      message_model(enum_name(data, "messageModel", {"BROADCASTING", "CLUSTERING", "LITE_SELECTIVE"})),
      start_from(enum_name(data, "consumeFromWhere",
                           {"CONSUME_FROM_LAST_OFFSET", "CONSUME_FROM_LAST_OFFSET_AND_FROM_MIN_WHEN_BOOT_FIRST",
                            "CONSUME_FROM_MIN_OFFSET", "CONSUME_FROM_MAX_OFFSET", "CONSUME_FROM_FIRST_OFFSET",
                            "CONSUME_FROM_TIMESTAMP"})) {
  for (const Json& entry : items(data, "subscriptionDataSet")) {
    subscriptions.push_back({text(entry, "topic"), text(entry, "subString"), text(entry, "expressionType", "TAG"),
                             loose_integer(entry, "subVersion")});
  }
}

}  // namespace rmqconform::wire
