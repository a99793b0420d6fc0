#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace rmqconform::model {

constexpr int32_t ordered_revive_queue = 999;

// Where a group's unacknowledged POP messages of that topic come back.
std::string pop_retry_topic(std::string_view group, std::string_view topic);

// Names one delivery of a popped message. It names neither topic nor group, and so not the lite topic either.
struct ReceiptHandle {
  int64_t start_offset = 0;
  int64_t pop_ms = 0;
  int64_t invisible_ms = 0;
  int32_t revive_queue = 0;
  bool retry = false;
  std::string broker;
  int32_t queue_id = 0;
  int64_t offset = 0;
  int64_t log_offset = -1;  // Only the proxy's handles have one.

  bool is_ordered() const { return revive_queue == ordered_revive_queue; }
  int64_t visible_ms() const { return pop_ms + invisible_ms; }
  // The topic that holds the message, for one that was popped from `topic`.
  std::string stored_topic(std::string_view group, std::string_view topic) const;

  std::string encode() const;
  static ReceiptHandle decode(std::string_view handle);  // Throws a Refusal with system_error.
};

// A time from a client, cut to what can be added to another without overflow.
int64_t bounded_ms(int64_t time_ms);

}  // namespace rmqconform::model
