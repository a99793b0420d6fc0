#include "fakes/broker/attributes.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <boost/json/value_from.hpp>

#include "base/text.hpp"
#include "fakes/model/refusal.hpp"

namespace rmqconform::broker {
namespace {

struct AttributeRule {
  AttributeOwner owner;
  std::string_view name;
  std::string_view choices;  // Separated by spaces. With neither choices nor a range, any text will do.
  int64_t min = 0;
  int64_t max = 0;
  bool changeable = true;
};

constexpr auto attribute_rules = std::to_array<AttributeRule>({
    {AttributeOwner::topic, "message.type", "UNSPECIFIED NORMAL FIFO DELAY TRANSACTION PRIORITY LITE MIXED"},
    {AttributeOwner::topic, "queue.type", "BatchCQ SimpleCQ", 0, 0, false},
    {AttributeOwner::topic, "cleanup.policy", "DELETE COMPACTION", 0, 0, false},
    {AttributeOwner::topic, "reserve.time", "", -1, INT64_MAX},
    {AttributeOwner::topic, "lite.topic.expiration", "", -1, 43'200},
    {AttributeOwner::group, "priority.factor", "", 0, 100},
    {AttributeOwner::group, "lite.bind.topic"},
    {AttributeOwner::group, "lite.sub.wildcard"},
    {AttributeOwner::group, "lite.sub.model", "Shared Exclusive"},
    {AttributeOwner::group, "lite.sub.reset.offset.exclusive", "true false"},
    {AttributeOwner::group, "lite.sub.reset.offset.unsubscribe", "true false"},
    {AttributeOwner::group, "lite.sub.client.quota", "", -1, INT64_MAX},
    {AttributeOwner::group, "lite.sub.client.max.event.cnt", "", 10, INT64_MAX},
});

[[noreturn]] void refuse_attribute(std::string_view cause, std::string_view subject) {
  throw model::Refusal(model::Code::system_error, fmt::format("{}{}", cause, subject));
}

void check_attribute_value(const AttributeRule& rule, std::string_view value) {
  const auto choices = split(rule.choices, ' ');
  if (!choices.empty() && std::ranges::count(choices, value) == 0) {
    refuse_attribute("value is not in set: ", "[" + join({choices.begin(), choices.end()}, ", ") + "]");
  }
  const auto number = to_integer(value);
  if (rule.min != rule.max && (!number || *number < rule.min || *number > rule.max)) {
    refuse_attribute("value is not in range", fmt::format("({}, {})", rule.min, rule.max));
  }
}

}  // namespace

JsonObject parse_attribute_changes(std::string_view changes) {
  JsonObject parsed;
  for (const std::string_view change : split(changes, ',')) {
    const std::string_view key = change.substr(0, change.find('='));
    const bool has_value = key.size() < change.size();
    if (key.find(has_value ? '+' : '-') == std::string_view::npos) {
      refuse_attribute(has_value ? "add/alter attribute format is wrong: " : "delete attribute format is wrong: ", key);
    }
    if (!parsed.emplace(key, has_value ? change.substr(key.size() + 1) : "").second) {
      refuse_attribute("key duplication: ", key);
    }
  }
  return parsed;
}

model::Attributes change_attributes(AttributeOwner owner, const model::Attributes* current, const JsonObject& changes) {
  model::Attributes result = current != nullptr ? *current : model::Attributes();
  for (const auto& change : changes) {
    const std::string_view key = change.key();
    const std::string name(key.substr(key.empty() ? 0 : 1));
    const bool adds = key.starts_with('+');
    if (!adds && current == nullptr) {
      refuse_attribute("only add attribute is supported while creating topic. key: ", name);
    }
    if (!adds && !key.starts_with('-')) {
      refuse_attribute("wrong format key: ", name);
    }
    if (!adds && result.erase(name) == 0) {
      refuse_attribute("attempt to delete a nonexistent key: ", name);
    }
    const auto* rule = std::ranges::find_if(
        attribute_rules, [&](const AttributeRule& known) { return known.owner == owner && known.name == name; });
    if (rule == attribute_rules.end()) {
      refuse_attribute("unsupported key: ", name);
    }
    if (current != nullptr && !rule->changeable) {
      refuse_attribute("attempt to update an unchangeable attribute. key: ", name);
    }
    if (adds) {
      check_attribute_value(*rule, as_text(change.value()));
      result[name] = as_text(change.value());
    }
  }
  return result;
}

JsonObject to_json(const model::Attributes& attributes) {
  return boost::json::value_from(attributes).as_object();
}

JsonObject data_version(const Request& request, int64_t time_ms) {
  return request.in_dialect({{"counter", 0}, {"stateVersion", 0}, {"timestamp", time_ms}}, {"stateVersion"});
}

}  // namespace rmqconform::broker
