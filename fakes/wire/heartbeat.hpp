#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/json.hpp"

namespace rmqconform::wire {

// An entry of a heartbeat's consumerDataSet. Like the real broker, this takes an enum by its name or its ordinal, and a
// number also as text. The C++ client writes them so. What a client leaves out is empty.
struct ConsumerData {
  explicit ConsumerData(const Json& data);

  struct Subscription {
    std::string topic;
    std::string expression;
    std::string type;  // "TAG" or "SQL92"
    int64_t version = 0;
  };

  std::string group;
  std::string consume_type;
  std::string message_model;
  std::string start_from;
  std::vector<Subscription> subscriptions;
};

}  // namespace rmqconform::wire
