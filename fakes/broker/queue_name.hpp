#pragma once

#include <compare>
#include <cstdint>
#include <string>

#include "base/json.hpp"
#include "fakes/wire/loose_json.hpp"

namespace rmqconform::broker {

// A queue as the JSON bodies name it.
struct QueueName {
  std::string topic;
  std::string broker;
  int64_t id = 0;

  static QueueName from_json(const Json& queue) {
    return {text(queue, "topic"), text(queue, "brokerName"), wire::loose_integer(queue, "queueId")};
  }
  JsonObject to_json() const { return {{"brokerName", broker}, {"queueId", id}, {"topic", topic}}; }
  // For tables whose keys are whole objects; see wire::write_loose_json.
  std::string as_key() const { return compact(to_json()); }

  auto operator<=>(const QueueName&) const = default;
};

}  // namespace rmqconform::broker
