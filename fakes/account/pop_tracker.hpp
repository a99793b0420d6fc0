#pragma once

#include "fakes/account/retry_tracker.hpp"

namespace rmqconform::account {

// Follows the deliveries of POP, which is all that gRPC consumers use. The broker keeps the offset, and gives a message
// out again until it is acked. So a client can skip messages only by where it starts.
class PopTracker {
 public:
  // Where a group is in one queue or lite topic.
  struct Position {
    const Subscription* subscription = nullptr;
    const Queue* queue = nullptr;
    bool is_lite = false;
    int64_t first = 0;
    int64_t next = 0;
    Sighting start;
  };
  struct Unacked {
    Subscription* subscription = nullptr;
    const Position* position = nullptr;  // Null for a retry.
    int64_t offset = 0;
    std::string id;
    Key place = 0;
    bool is_lite = false;
    std::unique_ptr<std::pair<Sighting, std::string>> refused_dead_letter;
  };

  PopTracker(Past past, Catalog& catalog, MessageTable& messages, RetryTracker& retries, FindingList& findings);

  void add_receive(Subscription& subscription, const ExchangeView& receive);
  void add_ack(const ExchangeView& ack);
  void add_dead_letter(const ExchangeView& forward);
  void forget(const Group& group, std::string_view id);

  // The messages that the group skipped by starting there.
  std::optional<Incident> backlog_of(const Position& position) const;
  const std::deque<Position>& positions() const { return positions_.values(); }
  const Position* find(const Group& group, const Queue& queue) const {
    return positions_.find(key_of(group.key, queue.key, std::string_view()));
  }
  const RecentMap<Unacked>::Entries& unacked() const { return unacked_.entries(); }
  bool awaits_ack(const Group& group, std::string_view id) const {
    return unacked_.find(key_of(group.key, id)) != nullptr;
  }

 private:
  const Position* advance(const Subscription& subscription, const ExchangeView& receive, const HandleView& handle,
                          std::string_view lite_topic);

  Past past_;
  Catalog& catalog_;
  MessageTable& messages_;
  RetryTracker& retries_;
  FindingList& findings_;
  StableMap<Position> positions_;
  size_t lite_positions_ = 0;
  RecentMap<Unacked> unacked_;                            // By group and message id.
  boost::unordered_flat_map<Key, Key> unacked_by_place_;  // A remoting ack has no id.
};

}  // namespace rmqconform::account
