#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"
#include "fakes/model/model.hpp"
#include "fakes/upstream/relays.hpp"
#include "fakes/wire/back_end.hpp"

// From a description that fits its schema to a model. One that contradicts itself throws ValueError.
namespace rmqconform {

// The nodes that a description asks for, in order, with no addresses yet.
std::vector<wire::Node> nodes_of(const Json& description);

model::Settings settings_of(const Json& description);
// One of the description's `settings`, as text.
std::string setting_in(const Json& description, std::string_view key, std::string_view fallback = {});
void add_brokers(model::Model& model, const Json& description, const std::vector<wire::Node>& nodes);
// Gives new or reset brokers their permissions, topics and groups.
void configure_brokers(model::Model& model, const Json& description);

// The proxy nodes that the description gives to `broker`, if any.
std::vector<wire::Node> proxies_of(const std::string& broker, const Json& description,
                                   const std::vector<wire::Node>& nodes);

// The nodes that stand in front of a real cluster: the description's NameServers and proxies, and the real brokers.
std::vector<wire::Node> nodes_in_front_of(const upstream::Survey& real, const Json& description);
upstream::ProxiesByBroker proxies_by_broker(const Json& description, const std::vector<wire::Node>& nodes);

}  // namespace rmqconform
