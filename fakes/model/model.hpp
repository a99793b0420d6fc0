#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "base/timeline.hpp"
#include "fakes/model/broker.hpp"
#include "fakes/model/config.hpp"
#include "fakes/model/dialect.hpp"

namespace rmqconform::model {

// One broker's share of a topic, as the NameServers have it.
struct RouteEntry {
  Broker* broker = nullptr;
  int32_t read_queues = 0;
  int32_t write_queues = 0;
  int32_t permission = 0;  // The topic's, less what the broker forbids.
  int32_t sys_flag = 0;
};
using Route = std::vector<RouteEntry>;  // In the order of the brokers; empty if the topic has no route.

// A whole cluster's state. It lives on one thread, and its timeline must outlive it.
class Model {
 public:
  Model(Settings cluster_settings, Timeline& cluster_timeline, uint64_t seed);
  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;

  const Settings settings;
  const Dialect dialect = dialect_of(settings.server);
  Timeline& timeline;
  std::deque<Broker> brokers;

  // Each protocol adds one. It asks a producer of the half message's PGROUP, and returns whether it had one to ask.
  // The message has its real topic and queue, and the offsets that the answer must name.
  std::vector<std::function<bool(Broker&, const Message& half)>> transaction_checkers;

  // About features that were used although a stock broker refuses them. A reset keeps them.
  std::vector<std::string> warnings;
  std::function<void(const std::string&)> on_warning;

  void warn_once(const std::string& warning);

  // `ip` is that of the first address, if its host is a name.
  Broker& add_broker(std::string name, std::vector<Address> addresses, const std::string& ip = {});
  Broker* find_broker(std::string_view name);

  Route route(std::string_view topic);
  // Keeps the route as it is now, whatever happens on the brokers, until that time.
  void freeze_route(std::string_view topic, int64_t until_ms);
  // No route until that time or thaw_route().
  void hide_route(std::string_view topic, int64_t until_ms = INT64_MAX);
  void thaw_route(std::string_view topic);

  int64_t now() const { return timeline.now(); }
  uint64_t random_below(uint64_t bound) { return random_() % bound; }
  std::string new_message_id();

  void reset(const std::function<bool(std::string_view topic)>& in_use);

 private:
  struct FrozenRoute {
    Route route;
    int64_t until_ms = 0;
  };
  ByName<FrozenRoute> frozen_routes_;
  std::mt19937_64 random_;
  uint64_t ids_made_ = 0;
};

}  // namespace rmqconform::model
