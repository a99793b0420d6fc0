#pragma once

#include "base/message.hpp"

namespace rmqconform {

// The size of a message's record, by which commit-log offsets grow.
inline int64_t record_size(const Message& message) {
  constexpr size_t fixed_fields = 91;
  const size_t wide_hosts = (message.born_host.is_ipv6() ? 12 : 0) + (message.store_host.is_ipv6() ? 12 : 0);
  const size_t wide_topic = message.topic.size() > 127 ? 1 : 0;
  return static_cast<int64_t>(fixed_fields + wide_hosts + wide_topic + message.body.size() + message.topic.size() +
                              message.properties.encoded().size());
}

}  // namespace rmqconform
