#include <fmt/core.h>

#include <algorithm>

#include "fakes/commands/handlers.hpp"

namespace rmqconform::commands {
namespace {

void change_topic(model::TopicConfig& config, const Json& arguments) {
  config.read_queues = static_cast<int32_t>(integer(arguments, "queues", config.read_queues));
  config.write_queues = static_cast<int32_t>(integer(arguments, "queues", config.write_queues));
  config.permission = permission_in(arguments, config.permission);
  if (const auto type = message_type_named(text(arguments, "type"))) {
    config.set_type(*type);
  }
}

void change_group(model::GroupConfig& config, const Json& arguments) {
  config.fifo = flag(arguments, "fifo", config.fifo);
  config.pop = flag(arguments, "pop", config.pop);
  config.consume_enabled = flag(arguments, "consume_enabled", config.consume_enabled);
  config.max_retries = static_cast<int32_t>(integer(arguments, "max_retries", config.max_retries));
  config.imposes_max_retries = config.imposes_max_retries || has(arguments, "max_retries");
  config.set_lite_parent(text(arguments, "lite_parent", config.lite_parent()));
  config.set_exclusive(flag(arguments, "exclusive", config.exclusive()));
  if (has(arguments, "retry_delays_ms")) {
    config.imposes_retry_delays = true;
    config.retry_delays_ms.clear();
    for (const Json& delay : items(arguments, "retry_delays_ms")) {
      config.retry_delays_ms.push_back(as_integer(delay));
    }
  }
}

}  // namespace

Json topic(model::Model& model, const Json& arguments) {
  const std::string name = text(arguments, "name");
  refusal_at("/name", [&] { model::check_topic_name(name); });
  const std::vector<model::Broker*> holders = holders_of(model, name);
  std::vector<model::Broker*> wanted;
  for (const Json& broker_name : items(arguments, "brokers")) {
    wanted.push_back(&broker_named(model, as_text(broker_name), "/brokers"));
  }
  if (wanted.empty()) {
    wanted = holders;
  }
  model::TopicConfig for_newcomers{.name = name};
  for_newcomers.set_type(MessageType::normal);
  if (!holders.empty()) {
    for_newcomers = *holders.front()->find_topic(name);
  }

  if (!flag(arguments, "routed", true)) {
    model.hide_route(name);
  } else if (has(arguments, "route_delay_ms")) {
    model.freeze_route(name, model.now() + integer(arguments, "route_delay_ms"));
  } else if (has(arguments, "routed") || holders.empty()) {
    model.thaw_route(name);
  }
  for (model::Broker& broker : model.brokers) {
    const model::TopicConfig* current = broker.find_topic(name);
    if (wanted.empty() || std::ranges::count(wanted, &broker) != 0) {
      model::TopicConfig config = current != nullptr ? *current : for_newcomers;
      change_topic(config, arguments);
      broker.set_topic(std::move(config));
    } else if (current != nullptr) {
      broker.delete_topic(name);
    }
  }
  return JsonObject();
}

Json delete_topic(model::Model& model, const Json& arguments) {
  const std::string name = text(arguments, "name");
  for (model::Broker* holder : brokers_with_topic(model, arguments, "name")) {
    holder->delete_topic(name);
  }
  model.thaw_route(name);
  return JsonObject();
}

Json group(model::Model& model, const Json& arguments) {
  const std::string name = text(arguments, "name");
  refusal_at("/name", [&] { model::check_group_name(name); });
  for (model::Broker& broker : model.brokers) {
    const model::GroupConfig* current = broker.find_group(name);
    model::GroupConfig config = current != nullptr ? *current : model::GroupConfig{.name = name};
    change_group(config, arguments);
    broker.ensure_topic(model::retry_topic(name), config.retry_queues);
    broker.set_group(std::move(config));
  }
  return JsonObject();
}

Json broker(model::Model& model, const Json& arguments) {
  model::Broker& named = broker_named(model, text(arguments, "name"), "/name");
  if (arguments.as_object().contains("advertise")) {
    const auto address = Address::parse(text(arguments, "advertise"));
    if (!address && has(arguments, "advertise")) {
      throw ValueError("/advertise", fmt::format("\"{}\" is not HOST:PORT", text(arguments, "advertise")));
    }
    named.advertised = address;
  }
  named.settings.permission = permission_in(arguments, named.settings.permission);
  return JsonObject();
}

}  // namespace rmqconform::commands
