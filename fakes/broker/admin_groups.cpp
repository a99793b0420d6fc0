// Creating, changing (200, 225), deleting (207) and listing (201, 352) consumer groups.
// Differences: an exponential retry policy is kept as the list of its delays; the list of groups comes whole, never in
// pages; and no topic can be forbidden to a group.
#include <algorithm>
#include <array>

#include "fakes/broker/attributes.hpp"
#include "fakes/broker/handlers.hpp"

namespace rmqconform::broker {
namespace {

using model::GroupConfig;

constexpr auto group_flags = std::to_array<std::pair<std::string_view, bool GroupConfig::*>>({
    {"consumeBroadcastEnable", &GroupConfig::broadcast_enabled},
    {"consumeEnable", &GroupConfig::consume_enabled},
    {"consumeFromMinEnable", &GroupConfig::from_min_enabled},
    {"consumeMessageOrderly", &GroupConfig::fifo},
    {"notifyConsumerIdsChangedEnable", &GroupConfig::notify_members},
});

constexpr auto group_numbers = std::to_array<std::pair<std::string_view, int32_t GroupConfig::*>>({
    {"brokerId", &GroupConfig::broker_id},
    {"consumeTimeoutMinute", &GroupConfig::consume_timeout_minutes},
    {"groupSysFlag", &GroupConfig::sys_flag},
    {"retryMaxTimes", &GroupConfig::max_retries},
    {"retryQueueNums", &GroupConfig::retry_queues},
    {"whichBrokerWhenConsumeSlowly", &GroupConfig::broker_id_when_slow},
});

JsonObject group_as_json(const GroupConfig& group) {
  JsonObject policy{{"type", "CUSTOMIZED"}};
  if (!group.retry_delays_ms.empty()) {
    policy["customizedRetryPolicy"] =
        JsonObject{{"next", JsonArray(group.retry_delays_ms.begin(), group.retry_delays_ms.end())}};
  }
  JsonObject object{
      {"attributes", to_json(group.attributes)}, {"groupName", group.name}, {"groupRetryPolicy", std::move(policy)}};
  for (const auto& [key, field] : group_flags) {
    object[key] = group.*field;
  }
  for (const auto& [key, field] : group_numbers) {
    object[key] = group.*field;
  }
  return object;
}

std::vector<int64_t> delays_of_policy(const Json& policy) {
  const auto bounded = [](int64_t value) { return std::clamp<int64_t>(value, 0, INT32_MAX); };
  std::vector<int64_t> delays;
  if (text(policy, "type") != "EXPONENTIAL") {
    for (const Json& delay : items(member(policy, "customizedRetryPolicy"), "next")) {
      delays.push_back(bounded(as_integer(delay)));
    }
    return delays;
  }
  const Json& growth = member(policy, "exponentialRetryPolicy");
  const int64_t longest = bounded(integer(growth, "max", 7'200'000));
  delays.push_back(std::min(bounded(integer(growth, "initial", 5000)), longest));
  while (delays.back() < longest && delays.size() < 32) {
    delays.push_back(std::min(delays.back() * bounded(integer(growth, "multiplier", 2)), longest));
  }
  return delays;
}

Answer register_groups(Request& request, const JsonArray& wanted) {
  std::vector<GroupConfig> groups;
  for (const Json& item : wanted) {
    GroupConfig& group = groups.emplace_back(GroupConfig{.name = text(item, "groupName")});
    if (request.dialect().checks_group_names) {
      model::check_group_name(group.name);
    }
    for (const auto& [key, field] : group_flags) {
      group.*field = flag(item, key, group.*field);
    }
    for (const auto& [key, field] : group_numbers) {
      group.*field = static_cast<int32_t>(integer(item, key, group.*field));
    }
    group.retry_queues = std::clamp(group.retry_queues, 0, model::max_queues);
    group.retry_delays_ms = delays_of_policy(member(item, "groupRetryPolicy"));
    const GroupConfig* current = request.broker.find_group(group.name);
    group.pop = current != nullptr && current->pop;
    group.attributes = change_attributes(AttributeOwner::group, current != nullptr ? &current->attributes : nullptr,
                                         request.dialect().has_attributes ? members(item, "attributes") : JsonObject());
  }
  for (GroupConfig& group : groups) {
    request.broker.set_group(std::move(group));
  }
  return request.success();
}

Answer update_group(Request& request) {
  return register_groups(request, JsonArray(1, request.body()));
}

Answer update_groups(Request& request) {
  return register_groups(request, items(request.body(), "groupConfigList"));
}

Answer delete_group(Request& request) {
  const std::string_view name = request.text("groupName");
  const GroupConfig* group = request.broker.find_group(name);
  if (request.flag(request.dialect().has_fields_of_5 ? "cleanOffset" : "removeOffset") ||
      (group != nullptr && !group->lite_parent().empty())) {
    request.broker.store.forget_group(name);
  }
  request.broker.delete_group(name);
  return request.success();
}

Answer group_config(Request& request) {
  const GroupConfig* group = request.broker.find_or_create_group(request.text("group"));
  if (group == nullptr) {
    throw model::Refusal(model::Code::group_not_exist, "No group in this broker");
  }
  return request.success(group_as_json(*group));
}

Answer all_group_configs(Request& request) {
  JsonObject table;
  for (const auto& [name, group] : request.broker.groups()) {
    table[name] = request.in_dialect(
        group_as_json(group),
        {"attributes", "consumeMessageOrderly", "consumeTimeoutMinute", "groupRetryPolicy", "groupSysFlag"});
  }
  const auto count = std::ssize(table);
  wire::Frame answer =
      request.success(request.in_dialect({{"dataVersion", data_version(request, request.node.started_ms)},
                                          {"forbiddenTable", JsonObject()},
                                          {"subscriptionGroupTable", std::move(table)}},
                                         {"forbiddenTable"}));
  return request.dialect().has_fields_of_5 ? answer.set("totalGroupNum", count) : answer;
}

}  // namespace

Handlers admin_groups_handlers() {
  return {
      {wire::code_of("UPDATE_AND_CREATE_SUBSCRIPTIONGROUP"), update_group},
      {wire::code_of("GET_ALL_SUBSCRIPTIONGROUP_CONFIG"), all_group_configs},
      {wire::code_of("DELETE_SUBSCRIPTIONGROUP"), delete_group},
      {wire::code_of("UPDATE_AND_CREATE_SUBSCRIPTIONGROUP_LIST"), update_groups},
      {wire::code_of("GET_SUBSCRIPTIONGROUP_CONFIG"), group_config},
  };
}

}  // namespace rmqconform::broker
