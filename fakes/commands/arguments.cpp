#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "fakes/commands/handlers.hpp"

namespace rmqconform::commands {

size_t index_of_node(const std::vector<wire::Node>& nodes, std::string_view name, std::string_view kind) {
  const auto found = std::ranges::find(nodes, name, &wire::Node::name);
  if (found == nodes.end()) {
    std::vector<std::string> known;
    std::ranges::transform(nodes, std::back_inserter(known), &wire::Node::name);
    throw ValueError("", unknown_name(kind, name, known));
  }
  return static_cast<size_t>(found - nodes.begin());
}

std::vector<wire::Node> nodes_named_in(const Json& arguments, std::string_view key,
                                       const std::vector<wire::Node>& nodes) {
  if (!has(arguments, key)) {
    return nodes;
  }
  std::vector<wire::Node> named;
  for (const Json& name : as_list(member(arguments, key))) {
    named.push_back(nodes[within(fmt::format("/{}", key), [&] { return index_of_node(nodes, as_text(name), key); })]);
  }
  return named;
}

std::vector<model::Broker*> holders_of(model::Model& model, std::string_view topic) {
  std::vector<model::Broker*> holders;
  for (model::Broker& broker : model.brokers) {
    if (broker.find_topic(topic) != nullptr) {
      holders.push_back(&broker);
    }
  }
  return holders;
}

int32_t permission_in(const Json& arguments, int32_t current) {
  if (!has(arguments, "permission")) {
    return current;
  }
  const std::string letters = text(arguments, "permission");
  return (letters.starts_with('r') ? model::permission::read : 0) |
         (letters.ends_with('w') ? model::permission::write : 0) | (current & model::permission::inherit);
}

model::Broker& broker_named(model::Model& model, std::string_view name, const std::string& pointer) {
  model::Broker* found = model.find_broker(name);
  if (found == nullptr) {
    std::vector<std::string> known;
    std::ranges::transform(model.brokers, std::back_inserter(known), &model::Broker::name);
    throw ValueError(pointer, unknown_name("broker", name, known));
  }
  return *found;
}

std::vector<model::Broker*> brokers_with_topic(model::Model& model, const Json& arguments, std::string_view key) {
  const std::string name = text(arguments, key);
  std::vector<model::Broker*> holders = holders_of(model, name);
  if (holders.empty()) {
    std::set<std::string> known;
    for (const model::Broker& broker : model.brokers) {
      for (const auto& [topic, config] : broker.topics()) {
        if (!broker.is_system_topic(topic)) {
          known.insert(topic);
        }
      }
    }
    throw ValueError(fmt::format("/{}", key), unknown_name("topic", name, {known.begin(), known.end()}));
  }
  if (!has(arguments, "broker")) {
    return holders;
  }
  model::Broker& named = broker_named(model, text(arguments, "broker"), "/broker");
  if (named.find_topic(name) == nullptr) {
    throw ValueError("/broker", fmt::format("{} does not have the topic \"{}\"", named.name, name));
  }
  return {&named};
}

void require_queue(const std::string& topic, int64_t queues, const std::string& broker, int64_t queue_id) {
  if (queue_id >= queues) {
    throw ValueError("/queue", fmt::format("\"{}\" has {} queues on {}, numbered from 0", topic, queues, broker));
  }
}

void require_group(const model::Model& model, const std::string& name) {
  std::set<std::string> known;
  for (const model::Broker& broker : model.brokers) {
    if (broker.find_group(name) != nullptr) {
      return;
    }
    for (const auto& [group_name, config] : broker.groups()) {
      if (!model::is_system_group(group_name)) {
        known.insert(group_name);
      }
    }
  }
  throw ValueError("/group", unknown_name("group", name, {known.begin(), known.end()}));
}

}  // namespace rmqconform::commands
