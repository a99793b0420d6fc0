#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/message_type.hpp"
#include "fakes/model/accounts.hpp"
#include "fakes/model/broker_settings.hpp"
#include "fakes/model/names.hpp"

namespace rmqconform::model {

namespace permission {
constexpr int32_t inherit = 1;
constexpr int32_t write = 2;
constexpr int32_t read = 4;
constexpr int32_t read_write = read | write;
constexpr int32_t as_template = read_write | inherit;
constexpr bool readable(int32_t bits) {
  return (bits & read) != 0;
}
constexpr bool writable(int32_t bits) {
  return (bits & write) != 0;
}
}  // namespace permission

using Attributes = SortedByName<std::string>;

constexpr int32_t max_queues = 65'536;  // Of one topic on one broker, so that replies that list them stay bounded.

struct TopicConfig {
  std::string name;
  int32_t read_queues = 4;
  int32_t write_queues = 4;
  int32_t permission = permission::read_write;
  int32_t sys_flag = 0;
  bool ordered = false;
  bool multi_tag = false;
  Attributes attributes;

  MessageType type() const;  // Unspecified without the attribute.
  void set_type(MessageType type);
};

struct GroupConfig {
  std::string name;
  bool consume_enabled = true;
  bool broadcast_enabled = true;
  bool from_min_enabled = true;
  bool fifo = false;
  bool notify_members = true;
  bool pop = false;  // Whether the broker assigns its remoting consumers POP where no mode was set for the topic.
  int32_t retry_queues = 1;
  int32_t max_retries = 16;
  int32_t sys_flag = 0;
  int32_t consume_timeout_minutes = 15;
  int32_t broker_id = 0;
  int32_t broker_id_when_slow = 1;
  std::vector<int64_t> retry_delays_ms;  // Empty for the stock delays.
  // A real broker leaves both of these to a remoting consumer. Where the `group` command set them, ours does not.
  bool imposes_max_retries = false;
  bool imposes_retry_delays = false;
  Attributes attributes;

  // The limit for a remoting consumer that asks for `requested`.
  int32_t retry_limit(std::optional<int32_t> requested) const;

  std::string_view lite_parent() const;
  void set_lite_parent(std::string_view topic);
  bool exclusive() const;
  void set_exclusive(bool exclusive);
};

struct Limits {
  int64_t max_body_size = int64_t{4} << 20U;
  int64_t lite_subscription_quota = 2000;
  int64_t max_lite_topic_size = 64;
  int64_t store_bytes = int64_t{1} << 30U;  // For each broker.
};

// What a description overrides of the backoff that producers are given.
struct ProducerBackoff {
  std::optional<int64_t> max_attempts;
  std::optional<int64_t> initial_ms;
  std::optional<int64_t> max_ms;
  std::optional<double> multiplier;
};

struct Settings {
  std::string cluster_name = "DefaultCluster";
  ServerVersion server = ServerVersion::v5_5;
  BrokerSettings broker;  // What each broker starts with.
  // Unlike a real proxy, ours then creates a topic at first use, and takes every type of message for it.
  bool proxy_creates_topics = false;
  bool quick = false;
  bool client_metrics = false;  // The proxy tells gRPC clients to send it their metrics.
  bool quick_retries = false;   // Retry topics are routed as soon as a client asks, and remoting POP retries are quick.
  Limits limits;
  ProducerBackoff producer_backoff;
  Accounts accounts;  // What each broker starts with.
};

}  // namespace rmqconform::model
