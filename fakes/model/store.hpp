#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/message.hpp"
#include "base/record_size.hpp"
#include "fakes/model/filter.hpp"
#include "fakes/model/names.hpp"

namespace rmqconform::model {

using MessagePtr = std::shared_ptr<const Message>;

// Whether copying the body, or taking its checksum, costs more than the rest of a request.
inline bool is_large(const Message& message) {
  return message.body.size() >= size_t{8} << 10U;
}

// How far one group has come on one queue.
struct Progress {
  std::optional<int64_t> committed;  // The store may drop what lies below: keep the MessagePtr of anything unacked.
  std::optional<int64_t> pulled;
  std::optional<int64_t> reset_to;  // An offset reset that the group's next read must take and clear.
};

// Keeps a message's topic and queue in its properties while it waits on a system topic, and puts them back.
void readdress(Message& message, std::string_view system_topic, int32_t queue_id);
Message with_real_address(Message message);

class Queue {
 public:
  int64_t min_offset() const { return min_offset_; }
  int64_t max_offset() const { return min_offset_ + size(); }
  int64_t size() const { return static_cast<int64_t>(messages_.size() - head_); }
  int64_t redeliveries() const { return std::ssize(redeliveries_); }
  // Whether the queue has had messages and still has the first. A group with no offset then starts at min_offset().
  bool is_young() const { return min_offset_ == first_offset_ && max_offset() > 0; }
  MessagePtr at(int64_t offset) const;  // Null if it is not there.
  // The first offset stored at or after that time, or max_offset().
  int64_t offset_at_time(int64_t time_ms) const;

  struct Read {
    std::vector<MessagePtr> messages;
    std::vector<int64_t> offsets;  // Their places here. On a lite queue, queue_offset is that of the parent's queue.
    int64_t next_offset = 0;
  };
  // As one read of the real store: at most 32 messages, 256 KiB past the first, and 800 looked at.
  Read read(int64_t offset, int64_t max_count, const Filter& filter, std::string_view group = {}) const;
  // How many messages from that offset on are there for the group, whatever its filter.
  int64_t count_from(int64_t offset, std::string_view group) const;

  const SortedByName<Progress>& groups() const { return groups_; }
  std::optional<int64_t> committed(std::string_view group) const;

 private:
  friend class Store;
  bool is_for_another_group(int64_t offset, std::string_view group) const;
  void remove(int64_t offset);
  int64_t consumed_by_all() const;
  void prefetch_next_to_go() const;

  // From head_ on. Null where a message left before those in front of it. A deque costs 600 bytes when empty.
  std::vector<MessagePtr> messages_;
  size_t head_ = 0;
  int64_t min_offset_ = 0;
  int64_t first_offset_ = 0;
  SortedByName<Progress> groups_;
  std::map<int64_t, std::string> redeliveries_;  // The group that each is for, by offset.
  bool may_shrink_ = false;
  bool has_lite_messages_ = false;
};

// One broker's commit log, queues and consumer offsets. Queue references last until delete_topic() or clear().
class Store {
 public:
  using Queues = std::map<int32_t, Queue>;
  // Marks a copy that the `redeliver` command made. Other groups skip it as if their filter did; "" is for every group.
  using Redelivery = std::optional<std::string>;

  explicit Store(int64_t limit_bytes) : limit_bytes_(limit_bytes) {}

  // Drops consumed messages as needed. Returns false if that many more messages and record bytes would still not fit.
  bool make_room(int64_t count, int64_t record_bytes);
  // Sets both offsets. With INNER_MULTI_DISPATCH the message also joins that lite queue, at INNER_MULTI_QUEUE_OFFSET.
  MessagePtr append(Message message, const Redelivery& redelivered_to = {});
  uint32_t body_crc(const Message& stored) const;
  bool is_redelivery(const Message& stored) const;
  // The queue that consumers read it from, which for a lite message is its lite queue, and its offset there.
  std::pair<const Queue*, int64_t> place_for_consumers(const Message& stored) const;
  // Says that nobody will read this delayed or half message again, so that it may be dropped.
  void retire(const Message& message);

  MessagePtr at_log_offset(int64_t log_offset) const;
  const std::map<int64_t, MessagePtr>& log() const { return log_; }
  const Queue& queue(std::string_view topic, int32_t queue_id) const;  // An empty one if it was never used.
  const Queues& queues(std::string_view topic) const;
  const ByName<Queues>& topics() const { return topics_; }

  // Also makes the group one that the queue's messages are kept for. Change `committed` only through commit().
  Progress& progress(std::string_view group, std::string_view topic, int32_t queue_id);
  void commit(std::string_view group, std::string_view topic, int32_t queue_id, int64_t offset);
  std::vector<std::string> topics_of(std::string_view group) const;  // Those that it has an offset on, sorted.
  void forget_group(std::string_view group);

  void delete_topic(std::string_view topic);  // With its lite queues.
  // Drops all messages and offsets. Topics that `in_use` names go on counting, so that their readers' offsets hold.
  void clear(const std::function<bool(std::string_view topic)>& in_use);

  int64_t used_bytes() const { return used_bytes_; }
  int64_t log_end() const { return log_end_; }
  int64_t appended() const { return appended_; }
  MessagePtr oldest() const { return log_.empty() ? nullptr : log_.begin()->second; }
  MessagePtr newest() const { return log_.empty() ? nullptr : log_.rbegin()->second; }

 private:
  Queue& open_queue(std::string_view topic, int32_t queue_id);
  void consider_shrinking(Queue& queue);
  bool drop_one();
  void drop(const MessagePtr& message);  // Not a reference into the store.

  int64_t limit_bytes_;
  int64_t used_bytes_ = 0;
  int64_t log_end_ = 0;
  int64_t appended_ = 0;
  std::map<int64_t, MessagePtr> log_;
  // Of large messages, by log offset. Like the real store, we take it while the body is still in the cache.
  std::unordered_map<int64_t, uint32_t> body_crcs_;
  ByName<Queues> topics_;
  std::deque<Queue*> shrinkable_;
  std::deque<int64_t> retired_;
};

}  // namespace rmqconform::model
