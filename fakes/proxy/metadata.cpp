#include "fakes/proxy/metadata.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "fakes/proxy/status.hpp"

namespace rmqconform::proxy {
namespace {

constexpr int32_t queues_of_new_topic = 4;

const model::GroupConfig* existing_group(const model::Model& model, std::string_view group) {
  for (const model::Broker& broker : model.brokers) {
    if (const model::GroupConfig* found = broker.find_group(group)) {
      return found;
    }
  }
  return nullptr;
}

}  // namespace

TopicView look_up_topic(model::Model& model, std::string_view topic) {
  TopicView view{model.route(topic)};
  if (view.route.empty() && model.settings.proxy_creates_topics &&
      std::ranges::none_of(model.brokers, [&](const auto& broker) { return broker.find_topic(topic) != nullptr; })) {
    for (model::Broker& broker : model.brokers) {
      broker.ensure_topic(topic, queues_of_new_topic);
    }
    view.route = model.route(topic);
  }
  if (const auto* config = view.route.empty() ? nullptr : view.route.front().broker->find_topic(topic)) {
    view.type = config->attributes.contains("message.type") ? config->type() : MessageType::normal;
    view.takes_every_type = model::takes_every_type(model.settings, *config);
  }
  return view;
}

void require_route(const TopicView& view, std::string_view topic) {
  if (view.route.empty()) {
    throw Failure(v2::TOPIC_NOT_FOUND, fmt::format("CODE: 17  DESC: No topic route info in name server for the topic: "
                                                   "{}\nFor more information, please visit the url, "
                                                   "https://rocketmq.apache.org/docs/faq/",
                                                   topic));
  }
}

void require_type(const TopicView& view, MessageType type) {
  if (type != view.type && view.type != MessageType::mixed && !view.takes_every_type) {
    throw processor_failure(
        v2::MESSAGE_PROPERTY_CONFLICT_WITH_TYPE,
        fmt::format("TopicMessageType validate failed, the expected type is {}, but actual type is {}",
                    name_of(view.type), name_of(type)));
  }
}

bool is_readable(const model::RouteEntry& entry) {
  return model::permission::readable(entry.permission) && entry.read_queues > 0;
}

const model::GroupConfig* look_up_group(model::Model& model, std::string_view group) {
  const model::GroupConfig* found = existing_group(model, group);
  return found != nullptr || model.brokers.empty() ? found : model.brokers.front().find_or_create_group(group);
}

const model::GroupConfig& require_group(model::Model& model, std::string_view group, std::string_view lite_parent) {
  if (!lite_parent.empty() && model.settings.proxy_creates_topics &&
      model.brokers.front().settings.auto_create_groups && existing_group(model, group) == nullptr) {
    model::GroupConfig bound{.name = std::string(group)};
    bound.set_lite_parent(lite_parent);
    for (model::Broker& broker : model.brokers) {
      broker.set_group(bound);
    }
  }
  const model::GroupConfig* found = look_up_group(model, group);
  if (found == nullptr) {
    throw Failure(v2::ILLEGAL_CONSUMER_GROUP, fmt::format("group not found: {}", group));
  }
  return *found;
}

void require_lite_parent(const model::GroupConfig& group, std::string_view topic) {
  const std::string_view parent = group.lite_parent();
  if (parent != topic) {
    throw Failure(v2::ILLEGAL_TOPIC, fmt::format("lite group {} is expected to bind topic {}, but actual is {}",
                                                 group.name, parent.empty() ? "null" : parent, topic));
  }
}

}  // namespace rmqconform::proxy
