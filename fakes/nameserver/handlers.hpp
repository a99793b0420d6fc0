#pragma once

#include "base/json.hpp"
#include "fakes/nameserver/node.hpp"
#include "fakes/wire/loose_json.hpp"

// Each file's opening comment says how its requests differ from the real NameServer's.
namespace rmqconform::nameserver {

wire::Frame reply_with(const wire::Frame& request, const Json& body,
                       wire::BrokerIds broker_ids = wire::BrokerIds::bare);

// route.cpp
wire::Frame topic_route(Node& node, const wire::Frame& request);
wire::Frame cluster_info(Node& node, const wire::Frame& request);
wire::Frame delete_route(Node& node, const wire::Frame& request);
wire::Frame wipe_write_permission(Node& node, const wire::Frame& request);
wire::Frame add_write_permission(Node& node, const wire::Frame& request);

// topic_lists.cpp
wire::Frame all_topics(Node& node, const wire::Frame& request);
wire::Frame topics_of_cluster(Node& node, const wire::Frame& request);
wire::Frame system_topics(Node& node, const wire::Frame& request);

// settings.cpp
wire::Frame put_setting(Node& node, const wire::Frame& request);
wire::Frame get_setting(Node& node, const wire::Frame& request);
wire::Frame delete_setting(Node& node, const wire::Frame& request);
wire::Frame list_settings(Node& node, const wire::Frame& request);

}  // namespace rmqconform::nameserver
