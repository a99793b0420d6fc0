// A server gives another route for a topic than it gave before.
#include "captures/findings/route_changes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/counted.hpp"
#include "captures/findings/detector.hpp"

namespace rmqconform::captures {
namespace {

// By broker; the name is empty for a change of the whole route.
std::vector<std::pair<std::string, std::string>> differences(const RoutedBrokers& before, const RoutedBrokers& after) {
  if (before.empty() || after.empty()) {
    return {{"", before.empty() ? "it appeared" : "it disappeared"}};
  }
  std::vector<std::pair<std::string, std::string>> all;
  for (const auto& [name, old] : before) {
    const auto now = after.find(name);
    if (now == after.end()) {
      all.emplace_back(name, "left it");
    } else if (old.has_master != now->second.has_master) {
      all.emplace_back(name, old.has_master ? "lost its master" : "has a master again");
    } else if (old.readable != now->second.readable || old.writable != now->second.writable) {
      all.emplace_back(name, fmt::format("went from {} readable and {} writable queues to {} and {}", old.readable,
                                         old.writable, now->second.readable, now->second.writable));
    } else if (old.address != now->second.address) {
      all.emplace_back(name, moved_to_another_address);
    }
  }
  for (const auto& broker : after) {
    if (!before.contains(broker.first)) {
      all.emplace_back(broker.first, "joined it");
    }
  }
  return all;
}

class RouteChangeDetector final : public Detector {
 public:
  void add(const Observation& seen) override {
    constexpr size_t most_changes = 10'000;
    // Retry topics and the like get their routes as they come into use.
    if (seen.op != "route" || (seen.status != "OK" && seen.status != "TOPIC_NOT_FOUND") || seen.topic.empty() ||
        is_system_topic(seen.topic) || has(seen.fields, "incomplete") || has(seen.fields, "malformed")) {
      return;
    }
    Route& route = routes_(seen.topic, seen.node);
    RoutedBrokers brokers = brokers_in_route(seen.fields);
    if (route.seen_ms > 0 && brokers != route.brokers && changes_.size() < most_changes) {
      for (auto& [broker, what] : differences(route.brokers, brokers)) {
        changes_.push_back({std::string(seen.topic), broker, what, route.seen_ms, seen.end_ms});
      }
    }
    route = {std::move(brokers), seen.start_ms};
  }

  std::vector<Finding> findings(const Context& context) const override {
    constexpr double same_change_ms = 1000;
    // One event shows in the route of each topic and from each server, whenever a client next asks.
    std::vector<std::pair<Change, std::set<std::string>>> events;
    for (const Change& change : changes_) {
      const auto same = std::ranges::find_if(events, [&](const auto& event) {
        const Change& other = event.first;
        return other.broker == change.broker && other.what == change.what &&
               change.from_ms <= other.to_ms + same_change_ms && other.from_ms <= change.to_ms + same_change_ms;
      });
      (same == events.end() ? events.emplace_back(change, std::set<std::string>()) : *same).second.insert(change.topic);
    }
    std::vector<Finding> all;
    all.reserve(events.size());
    for (const auto& [change, topics] : events) {
      const std::string others = topics.size() > 1 ? " and of " + counted(topics.size() - 1, "other topic") : "";
      all.push_back({.from_ms = change.from_ms,
                     .to_ms = change.to_ms,
                     .count = std::ssize(topics),
                     .broker = change.broker,
                     .topic = change.topic,
                     .text = fmt::format("the route of {}{} changed: {}{}", context.name(change.topic), others,
                                         change.broker.empty() ? "" : context.node(change.broker) + " ", change.what),
                     .ops = {"route"}});
    }
    return all;
  }

 private:
  struct Route {
    RoutedBrokers brokers;
    double seen_ms = 0;
  };
  struct Change {
    std::string topic;
    std::string broker;
    std::string what;
    double from_ms = 0;  // When the old route was last given.
    double to_ms = 0;
  };

  KeyedTable<Route, std::string, std::string> routes_;
  std::vector<Change> changes_;
};

}  // namespace

RoutedBrokers brokers_in_route(const Json& route) {
  const bool is_remoting = as_text(member(route, "protocol")) == "remoting";
  RoutedBrokers brokers;
  for (const Json& queue : items(route, "queues")) {
    RoutedBroker& broker = brokers[text(queue, "broker")];
    // A gRPC route lists a slave's queues too.
    if (is_remoting || flag(queue, "master", true)) {
      broker.readable += flag(queue, "readable") ? 1 : 0;
      broker.writable += flag(queue, "writable") ? 1 : 0;
      broker.has_master = flag(queue, "master", true);
      broker.address = is_remoting && broker.has_master ? text(queue, "address") : "";
    }
  }
  return brokers;
}

std::unique_ptr<Detector> find_route_changes() {
  return std::make_unique<RouteChangeDetector>();
}

}  // namespace rmqconform::captures
