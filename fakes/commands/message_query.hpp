#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "base/json.hpp"
#include "base/message.hpp"

namespace rmqconform {

struct StoredMessage {
  std::string broker;
  std::shared_ptr<const Message> message;

  // What MessageQuery::after takes: "BROKER:LOG_OFFSET".
  std::string position() const;
  // The fields of a delivered message, and `broker`. With `whole_body`, also a long body, inflated: as `body` if it is
  // text, and else as `body_base64`.
  JsonObject describe(bool whole_body = false) const;
};

// Selects stored messages. Results are in the order of the brokers, and then in the order of storing.
struct MessageQuery {
  // From the arguments of the `messages` or `redeliver` command. Throws ValueError.
  static MessageQuery from(const Json& arguments);

  std::string topic;  // Each of these three matches everything if it is empty.
  std::string id;     // The producer's id, or the offset id.
  std::string key;
  std::string after_broker;
  int64_t after_log_offset = -1;
  size_t limit = SIZE_MAX;

  bool matches(const Message& message) const;
};

// The id that consumers see: the producer's, or else the offset id.
std::string id_of(const Message& stored);

}  // namespace rmqconform
