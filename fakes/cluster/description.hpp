#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"
#include "fakes/model/model.hpp"
#include "fakes/wire/back_end.hpp"

// From a description that fits its schema to a model. One that contradicts itself throws ValueError.
namespace rmqconform {

model::Settings settings_of(const Json& description);
void add_brokers(model::Model& model, const Json& description, const std::vector<wire::Node>& nodes);
// Gives new or reset brokers their permissions, topics and groups.
void configure_brokers(model::Model& model, const Json& description);

// Throws a ValueError that calls the name an unknown `kind`.
size_t index_of_node(const std::vector<wire::Node>& nodes, std::string_view name, std::string_view kind = "node");

// The proxy nodes that the description gives to `broker`, if any.
std::vector<wire::Node> proxies_of(const std::string& broker, const Json& description,
                                   const std::vector<wire::Node>& nodes);

// The nodes under `key`, a name or a list of them; all of them if it is absent.
std::vector<wire::Node> nodes_named_in(const Json& arguments, std::string_view key,
                                       const std::vector<wire::Node>& nodes);

}  // namespace rmqconform
