#pragma once

#include <string_view>

#include "fakes/model/model.hpp"

// What the proxy asks NameServers and brokers about topics and groups. The real one keeps each answer for 20 s or more,
// "not found" too; we always see the present state, and a scenario scripts a late route.
namespace rmqconform::proxy {

struct TopicView {
  model::Route route;
  MessageType type = MessageType::unspecified;
  bool takes_every_type = false;
};

// The route is empty if the topic has none. With auto_create_topics, makes a topic that no broker has.
TopicView look_up_topic(model::Model& model, std::string_view topic);
// Both throw Failure.
void require_route(const TopicView& view, std::string_view topic);
void require_type(const TopicView& view, MessageType type);

bool is_readable(const model::RouteEntry& entry);

// Null if no broker has the group or would create it.
const model::GroupConfig* look_up_group(model::Model& model, std::string_view group);
// Throws Failure instead. With auto_create_topics, a lite client's new group is bound to `lite_parent`.
const model::GroupConfig& require_group(model::Model& model, std::string_view group, std::string_view lite_parent = {});
void require_lite_parent(const model::GroupConfig& group, std::string_view topic);

}  // namespace rmqconform::proxy
