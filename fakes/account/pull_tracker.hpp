#pragma once

#include "fakes/account/pull_position.hpp"

namespace rmqconform::account {

// The positions of the groups that pull and commit.
class PullTracker {
 public:
  PullTracker(Past past, Catalog& catalog, FindingList& findings)
      : past_(past), catalog_(catalog), findings_(findings) {}

  // A pull, a commit, or a look-up of an offset.
  void add(const ExchangeView& exchange);
  void add_reset(const ExchangeView& reset);
  // Its connection may be an admin tool's, which looks at a queue before it sets a group's offset.
  void note_tool(const ExchangeView& request);

  struct Found {
    const PullPosition* position = nullptr;
    Uncommitted* message = nullptr;
  };
  // The delivery that a send-back, or a send to the retry topic, is about.
  static Found find_delivery(const Group& group, const ExchangeView& request, const MessageView& message);
  const PullPosition* find(const Group& group, const Queue& queue) const {
    return positions_.find(key_of(group.key, queue.key));
  }
  const std::deque<PullPosition>& positions() const { return positions_.values(); }

 private:
  PullPosition* position_of(const ExchangeView& exchange, Queue& queue);
  void add_pull(PullPosition& position, const ExchangeView& pull);
  void add_lookup(const Topic& topic, Queue& queue, const ExchangeView& lookup);

  Past past_;
  Catalog& catalog_;
  FindingList& findings_;
  StableMap<PullPosition> positions_;
  RecentMap<bool> tools_{1000};  // By connection.
};

}  // namespace rmqconform::account
