#include "fakes/model/model.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace rmqconform::model {

Model::Model(Settings cluster_settings, Timeline& cluster_timeline, uint64_t seed)
    : settings(std::move(cluster_settings)), timeline(cluster_timeline), random_(seed) {}

void Model::warn_once(const std::string& warning) {
  constexpr size_t most_warnings = 100;
  if (warnings.size() < most_warnings && std::ranges::count(warnings, warning) == 0) {
    warnings.push_back(warning);
    if (on_warning) {
      on_warning(warning);
    }
  }
}

Broker& Model::add_broker(std::string name, std::vector<Address> addresses, const std::string& ip) {
  Address store_host{ip.empty() ? addresses.front().host : ip, addresses.front().port};
  return brokers.emplace_back(*this, std::move(name), std::move(addresses), std::move(store_host));
}

Broker* Model::find_broker(std::string_view name) {
  const auto found = std::ranges::find(brokers, name, &Broker::name);
  return found == brokers.end() ? nullptr : &*found;
}

Route Model::route(std::string_view topic) {
  if (const FrozenRoute* frozen = find_named(frozen_routes_, topic); frozen != nullptr && now() < frozen->until_ms) {
    return frozen->route;
  }
  Route entries;
  for (Broker& broker : brokers) {
    if (const TopicConfig* config = broker.find_topic(topic)) {
      int32_t bits = config->permission;
      if ((broker.settings.permission & permission::read_write) != permission::read_write) {
        bits &= broker.settings.permission;
      }
      if (broker.write_wiped) {
        bits &= ~permission::write;
      }
      entries.push_back({&broker, config->read_queues, config->write_queues, bits, config->sys_flag});
    }
  }
  return entries;
}

void Model::freeze_route(std::string_view topic, int64_t until_ms) {
  Route current = route(topic);
  entry_named(frozen_routes_, topic) = {std::move(current), until_ms};
}

void Model::hide_route(std::string_view topic, int64_t until_ms) {
  entry_named(frozen_routes_, topic) = {{}, until_ms};
}

void Model::thaw_route(std::string_view topic) {
  frozen_routes_.erase(std::string(topic));
}

std::string Model::new_message_id() {
  // In the shape of a Java client's id: an address, ten bytes that tell processes and times apart, and a count.
  return fmt::format("7F000001{:016X}{:08X}", random_(), static_cast<uint32_t>(ids_made_++));
}

void Model::reset(const std::function<bool(std::string_view topic)>& in_use) {
  frozen_routes_.clear();
  for (Broker& broker : brokers) {
    broker.reset(in_use);
  }
}

}  // namespace rmqconform::model
