#pragma once

#include "fakes/account/fate.hpp"
#include "fakes/account/message_table.hpp"
#include "fakes/account/pull_tracker.hpp"

namespace rmqconform::account {

// Follows the messages that a pulling group hands back for a retry, and every group's dead letters.
class RetryTracker {
 public:
  RetryTracker(Catalog& catalog, const MessageTable& messages, FindingList& findings);

  // A send-back, or the client's own send to its group's retry or dead-letter topic.
  void add_hand_back(const ExchangeView& request, std::string_view group_name);
  void note_pulled(Group& group, const ExchangeView& pull, const MessageView& message);
  void note_dead(const Group& group, std::string_view topic, std::string_view id, const ExchangeView& exchange);

  void conclude(FindingList& findings) const;
  // Calls `visit` for each message that the broker has taken back and not delivered again.
  void for_each_awaited(
      const std::function<void(const Group&, std::string_view topic, std::string_view id)>& visit) const;
  std::optional<Fate> fate_of(const Group& group, std::string_view id) const;

 private:
  // The places of the latest events, so that it does not matter in which order they are added.
  struct Retry {
    Group* group = nullptr;
    std::string id;
    std::string topic;
    uint64_t delivery_seq = 0;
    uint64_t accepted_seq = 0;
    Sighting refused;
    std::string ending;
    const PullPosition* position = nullptr;  // Null if a commit had already passed it.
    int64_t offset = 0;

    bool is_awaited() const { return accepted_seq > delivery_seq; }
    bool was_refused() const { return !is_awaited() && refused.seq > delivery_seq; }
    bool may_be_lost() const { return was_refused() && (position == nullptr || position->committed() > offset); }
  };

  static void settle(const Retry& retry, FindingList& findings);
  bool was_pulled_by(const Group& group, std::string_view id) const;

  Catalog& catalog_;
  const MessageTable& messages_;
  FindingList& findings_;
  RecentMap<Retry> retries_;  // By group and message id, as are the dead letters.
  RecentMap<bool> dead_letters_;
};

}  // namespace rmqconform::account
