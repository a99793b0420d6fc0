#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "fakes/model/config.hpp"
#include "fakes/model/invisible_messages.hpp"
#include "fakes/model/ordered_batches.hpp"
#include "fakes/model/refusal.hpp"
#include "fakes/model/waiters.hpp"

namespace rmqconform::model {

constexpr int64_t max_pop_count = 32;

struct PopRequest {
  std::string group;
  std::string topic;
  int32_t queue_id = any_queue;
  int64_t max_count = max_pop_count;
  int64_t invisible_ms = 0;
  int64_t poll_ms = 0;
  bool ordered = false;
  bool from_min = false;  // Where a group with no offset starts.
  OrderedBatches::AttemptId attempt_id;
  Filter filter;
  std::string lite_client;  // With `ordered`: pops this client's lite topics instead of the topic's own queues.
  Address consumer;         // For the text of a refusal.

  // What to wait on when there is nothing to pop.
  std::vector<std::string> watched_topics() const;
};

struct Popped {
  MessagePtr message;
  ReceiptHandle handle;
  int32_t earlier_deliveries = 0;  // Of an ordered message, which is not stored again and so cannot count them itself.

  int32_t reconsume_times() const { return earlier_deliveries > 0 ? earlier_deliveries : message->reconsume_times; }
};

struct PopResult {
  int64_t pop_ms = 0;
  int32_t revive_queue = 0;
  int64_t remaining = 0;         // Messages still to pop.
  std::vector<Popped> messages;  // Those of one queue stand together, in order.
};

// A delivery that a consumer acknowledges or changes.
struct AckRequest {
  std::string group;
  std::string topic;  // The one that holds the message, so maybe a retry topic; the parent for a lite message.
  std::string lite_topic;
  ReceiptHandle handle;
  Address consumer;  // For the text of a refusal.
};

// How the broker tells a group's remoting consumers to read a topic.
struct ConsumeMode {
  bool pop = false;
  int64_t shared_with = 0;  // How many other members' queues each may pop too; all unless it is positive.
};

// Whether the topic appeared on first use or is like one that did, so that nobody has said what it is for.
bool takes_every_type(const Settings& settings, const TopicConfig& topic);

// One broker's POP consumption, in which the broker and not the client keeps track of each message. Requests throw
// Refusal.
class Pops {
 public:
  explicit Pops(Broker& broker) : broker_(broker), invisible_(broker), ordered_(broker) {}

  std::map<std::pair<std::string, std::string>, ConsumeMode> modes;  // By group and topic.

  // The checks that every pop begins with, and then the pop itself.
  void admit(const PopRequest& request);
  PopResult take(const PopRequest& request);
  // Like the real broker, succeeds also for a handle that no longer hides a message.
  void ack(const AckRequest& target);
  // Returns the handle that replaces the target's.
  ReceiptHandle change_invisible(const AckRequest& target, int64_t invisible_ms, bool suspend = false);

  // Makes the group's next pop of this queue start there, whatever is unacknowledged.
  void move_offset(const GroupQueue& queue, int64_t offset);
  int64_t hidden_from(std::string_view group) const { return invisible_.count(group); }  // Of those popped in no order.
  // Acts as if every invisible time had just ended. Returns the number of messages.
  int64_t end_invisibility();

  void forget_topic(std::string_view topic);
  void forget_group(std::string_view group);
  void clear();

 private:
  void take_from_topic(const PopRequest& request, const TopicConfig& topic, PopResult& result);
  void take_from_lite_topics(const PopRequest& request, PopResult& result);
  void take_from_queue(const PopRequest& request, const GroupQueue& source, PopResult& result);
  int64_t next_offset(const PopRequest& request, const GroupQueue& source);
  bool is_stale(const ReceiptHandle& handle) const;
  GroupQueue queue_of(const AckRequest& target) const;
  const TopicConfig& require_topic(std::string_view topic) const;
  static Refusal illegal_queue(Code code, const TopicConfig& topic, int32_t queue_id, const Address& consumer);

  Broker& broker_;
  InvisibleMessages invisible_;
  OrderedBatches ordered_;
  uint64_t pops_made_ = 0;
  int64_t last_pop_ms_ = -1;
  int64_t first_valid_ms_ = 0;  // Handles from before this are for messages that clear() removed.
  int64_t last_stale_ms_ = -1;  // So are those up to here that lie ahead, since a reset also turns the clock back.
};

}  // namespace rmqconform::model
