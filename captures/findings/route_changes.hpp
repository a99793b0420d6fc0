#pragma once

#include <map>
#include <string>

#include "base/json.hpp"

namespace rmqconform::captures {

// One broker's part of a topic's route.
struct RoutedBroker {
  int64_t readable = 0;  // Queues.
  int64_t writable = 0;
  bool has_master = false;
  std::string address;  // Empty in a gRPC route, which names only proxies.

  bool operator==(const RoutedBroker&) const = default;
};
using RoutedBrokers = std::map<std::string, RoutedBroker>;

// How the text of such a finding ends.
constexpr std::string_view moved_to_another_address = "moved to another address";

// Takes a described `route` exchange.
RoutedBrokers brokers_in_route(const Json& route);

}  // namespace rmqconform::captures
