#include "fakes/cluster/model_back_end.hpp"

#include <set>

#include "fakes/cluster/description.hpp"

namespace rmqconform {
namespace {

model::Model& with_brokers(model::Model& model, const Json& description, const std::vector<wire::Node>& nodes) {
  add_brokers(model, description, nodes);
  configure_brokers(model, description);
  return model;
}

}  // namespace

ModelBackEnd::ModelBackEnd(Json description, const std::vector<wire::Node>& nodes, Timeline& timeline, uint64_t seed)
    : description_(std::move(description)),
      model_(settings_of(description_), timeline, seed),
      servers_(with_brokers(model_, description_, nodes), nodes) {}

wire::RemotingService& ModelBackEnd::remoting(const wire::Node& node) {
  if (node.role == wire::Role::nameserver) {
    return servers_.nameservers.at(node.name);
  }
  if (node.role == wire::Role::proxy) {
    return servers_.gateways.at(node.name);
  }
  return servers_.brokers.at(node.name);
}

Json ModelBackEnd::command(std::string_view name, const Json& arguments) {
  if (name != "reset") {
    return commands::run(servers_, name, arguments);
  }
  reset();
  if (flag(arguments, "clock_went_back")) {
    restart_timers();
  }
  return JsonObject();
}

void ModelBackEnd::end_polls() {
  for (model::Broker& state : model_.brokers) {
    state.waiters.end_polls();
  }
}

// Those that were set on the moved clock would now be far in the future.
void ModelBackEnd::restart_timers() {
  for (model::Broker& state : model_.brokers) {
    state.waiters.expire_all();
  }
  for (auto& [name, node] : servers_.brokers) {
    node.locks.clear();
  }
  servers_.proxies.refresh_sessions();
}

void ModelBackEnd::reset() {
  std::set<std::string, std::less<>> being_read;
  for (const auto& [name, node] : servers_.brokers) {
    node.clients.add_topics_being_read(being_read);
  }
  model_.reset([&](std::string_view topic) { return being_read.contains(topic); });
  configure_brokers(model_, description_);
  for (auto& [name, node] : servers_.nameservers) {
    node.settings.clear();
  }
  for (auto& [name, node] : servers_.brokers) {
    node.after_reset();
  }
  servers_.proxies.stop_renewing();
}

}  // namespace rmqconform
