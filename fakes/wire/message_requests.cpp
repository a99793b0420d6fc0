#include "fakes/wire/message_requests.hpp"

#include <climits>

#include "base/text.hpp"

namespace rmqconform::wire {
namespace {

const Json& either_member(const Json& object, std::string_view short_key, std::string_view long_key) {
  return member(object, has(object, short_key) ? short_key : long_key);
}

}  // namespace

std::string_view send_field(const Frame& send, std::string_view letter, std::string_view name) {
  const std::string* value = send.find(letter);
  return value != nullptr ? std::string_view(*value) : send.get(name);
}

std::string_view broker_named_by(const Frame& request) {
  const std::string_view name = request.find("bname") != nullptr ? request.get("bname") : request.get("n");
  // A static topic's queues have a made-up broker name.
  return name.starts_with("__syslo__") ? std::string_view() : name;
}

bool is_batch_send(const Frame& send) {
  return send.code == code_of("SEND_BATCH_MESSAGE") || lower(send_field(send, "m", "batch")) == "true";
}

AckSet::AckSet(const Json& entry)
    : group(as_text(either_member(entry, "c", "consumerGroup"))),
      topic(as_text(either_member(entry, "t", "topic"))),
      retry_marker(as_text(either_member(entry, "r", "retry"), "0")),
      start_offset(as_integer(either_member(entry, "so", "startOffset"))),
      pop_ms(as_integer(either_member(entry, "pt", "popTime"))),
      invisible_ms(as_integer(either_member(entry, "it", "invisibleTime"))),
      revive_queue(static_cast<int32_t>(as_integer(either_member(entry, "rq", "reviveQueueId")))),
      queue_id(static_cast<int32_t>(as_integer(either_member(entry, "q", "queueId")))),
      bits(from_base64(as_text(either_member(entry, "b", "bitSet"))).value_or("")) {}

void AckSet::for_each_offset(const std::function<void(int64_t)>& visit) const {
  for (size_t bit = 0; bit < bits.size() * CHAR_BIT; ++bit) {
    if ((static_cast<uint8_t>(bits[bit / CHAR_BIT]) >> (bit % CHAR_BIT) & 1U) != 0) {
      visit(static_cast<int64_t>(static_cast<uint64_t>(start_offset) + bit));  // Unsigned, so that nonsense wraps.
    }
  }
}

}  // namespace rmqconform::wire
