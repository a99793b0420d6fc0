#pragma once

#include <array>
#include <boost/container_hash/hash.hpp>
#include <boost/unordered/unordered_map.hpp>
#include <functional>
#include <map>
#include <string>
#include <string_view>

namespace rmqconform::model {

struct NameHash {
  using is_transparent = void;
  size_t operator()(std::string_view name) const { return boost::hash<std::string_view>{}(name); }
};
template <class Value>
using ByName = boost::unordered_map<std::string, Value, NameHash, std::equal_to<>>;
template <class Value>
using SortedByName = std::map<std::string, Value, std::less<>>;

// The value under `name`, or null.
template <class Table>
auto* find_named(Table& table, std::string_view name) {
  const auto found = table.find(name);
  return found == table.end() ? nullptr : &found->second;
}

// Like operator[], but makes no string when the name is there.
template <class Table>
auto& entry_named(Table& table, std::string_view name) {
  auto* found = find_named(table, name);
  return found != nullptr ? *found : table[std::string(name)];
}

constexpr std::string_view retry_prefix = "%RETRY%";
constexpr std::string_view dead_letter_prefix = "%DLQ%";
constexpr std::string_view lite_queue_prefix = "%LMQ%";
constexpr std::string_view auto_create_topic = "TBW102";
constexpr std::string_view half_topic = "RMQ_SYS_TRANS_HALF_TOPIC";
constexpr std::string_view abandoned_transaction_topic = "TRANS_CHECK_MAX_TIME_TOPIC";
constexpr std::string_view schedule_topic = "SCHEDULE_TOPIC_XXXX";
constexpr std::string_view timer_topic = "rmq_sys_wheel_timer";

// The groups that every broker has.
inline constexpr auto system_groups = std::to_array<std::string_view>(
    {"TOOLS_CONSUMER", "FILTERSRV_CONSUMER", "SELF_TEST_C_GROUP", "CID_ONS-HTTP-PROXY", "CID_ONSAPI_PULL",
     "CID_ONSAPI_PERMISSION", "CID_ONSAPI_OWNER", "CID_RMQ_SYS_TRANS"});
bool is_system_group(std::string_view group);

std::string retry_topic(std::string_view group);
std::string dead_letter_topic(std::string_view group);
// The store's name for a lite topic, whose one queue is 0.
std::string lite_queue_name(std::string_view parent, std::string_view lite_topic);

// Whether a topic or group may have it in its name.
bool is_name_character(char character);
// Both throw a Refusal with invalid_parameter.
void check_topic_name(std::string_view topic);
void check_group_name(std::string_view group);

}  // namespace rmqconform::model
