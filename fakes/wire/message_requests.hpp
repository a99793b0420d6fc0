#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "base/json.hpp"
#include "fakes/wire/remoting.hpp"
#include "fakes/wire/request_table.hpp"

// The remoting requests that carry or settle messages, where they come in more than one form.
namespace rmqconform::wire {

constexpr int32_t pop_code = code_of("POP_MESSAGE");
constexpr int32_t batch_ack_code = code_of("BATCH_ACK_MESSAGE");

// The second version of a send's header names its fields by single letters.
std::string_view send_field(const Frame& send, std::string_view letter, std::string_view name);
bool is_batch_send(const Frame& send);
// The broker that any request says it is for. Clients before 5.0 name none.
std::string_view broker_named_by(const Frame& request);

// One of a batch's `acks`: those of one pop of one queue.
struct AckSet {
  explicit AckSet(const Json& entry);  // Its keys may be short or long.

  // In rising order.
  void for_each_offset(const std::function<void(int64_t)>& visit) const;

  std::string group;
  std::string topic;
  std::string retry_marker;
  int64_t start_offset;
  int64_t pop_ms;
  int64_t invisible_ms;
  int32_t revive_queue;
  int32_t queue_id;
  std::string bits;  // One for each offset from the start.
};

}  // namespace rmqconform::wire
