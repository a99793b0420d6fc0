#include "fakes/model/config.hpp"

#include <algorithm>

namespace rmqconform::model {
namespace {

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

MessageType TopicConfig::type() const {
  return message_type_named(attribute(attributes, "message.type")).value_or(MessageType::unspecified);
}

void TopicConfig::set_type(MessageType type) {
  set_attribute(attributes, "message.type", name_of(type));
}

int32_t GroupConfig::retry_limit(std::optional<int32_t> requested) const {
  if (!requested || !imposes_max_retries) {
    return requested.value_or(max_retries);
  }
  const bool is_client_default = *requested < 0 || *requested == GroupConfig().max_retries;
  return is_client_default ? max_retries : std::min(*requested, max_retries);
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
