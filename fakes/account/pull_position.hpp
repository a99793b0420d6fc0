#pragma once

#include <optional>
#include <vector>

#include "fakes/account/catalog.hpp"
#include "fakes/account/finding_list.hpp"
#include "fakes/account/offset_ranges.hpp"

namespace rmqconform::account {

// How much of a queue's past the traffic shows.
enum class Past : uint8_t {
  all,          // The cluster was empty when it began.
  since_reset,  // All that happened since a reset, which running consumers outlive.
  unknown,      // A capture. It may also lack other members of the group.
};

// A message that a pull delivered and no commit has passed.
struct Uncommitted {
  int64_t offset = 0;
  int64_t log_offset = 0;
  Key id = 0;
  uint64_t delivery_seq = 0;
  uint32_t body = 0;
  int32_t attempt = 1;
  bool sent_back = false;
};

// A pulling group's way through one queue. It notes each move past offsets that no pull has read, with what led to it.
// The move is judged at the end, because a later pull may yet read them.
class PullPosition {
 public:
  PullPosition(const Subscription& subscription, Queue& queue, Past past)
      : subscription_(&subscription), queue_(&queue), past_(past) {}

  void add_request(const ExchangeView& pull);
  void add_reply(const ExchangeView& pull);
  void add_commit(const ExchangeView& exchange, int64_t offset, bool from_tool);
  void add_query(const ExchangeView& query);
  void add_lookup(const ExchangeView& lookup);
  void note_reset(const ExchangeView& reset);
  void preset(int64_t offset);
  // Keeps about `most`, and only counts the older ones.
  void add_uncommitted(const Uncommitted& message, size_t most);
  // Judges the oldest moves, if there are too many to keep.
  void make_room(FindingList& findings);

  // Returns how many messages the group has skipped.
  int64_t conclude(FindingList& findings) const;
  std::optional<Incident> why_skipped(int64_t offset) const;

  const Subscription& subscription() const { return *subscription_; }
  const Queue& queue() const { return *queue_; }
  int64_t committed() const { return committed_; }
  uint64_t committed_seq() const { return committed_seq_; }
  // The group will not come to any offset below this.
  int64_t passed() const { return std::max({committed_, pulled_to_, queue_->min_offset, int64_t{0}}); }
  bool has_read(int64_t offset) const { return read_.missing(offset, offset + 1) == 0; }
  // The last reply that had fewer messages than offsets. Its `seq` is 0 if there was none.
  const Sighting& last_short_reply() const { return last_short_reply_; }
  bool is_starting() const { return has_no_offset_; }
  std::vector<Uncommitted>& uncommitted() { return uncommitted_; }
  const std::vector<Uncommitted>& uncommitted() const { return uncommitted_; }
  bool awaits_commit(const Uncommitted& message) const;
  int64_t count_uncommitted() const;

 private:
  struct Move {
    int64_t from = 0;
    int64_t to = 0;
    Cause cause;
    bool by_commit = false;
    bool from_start = false;  // The group had no position, so `from` stands for the start of the queue.
    Cause cause_if_pulled;    // For a commit: the cause, if it turns out that a pull went there first.
    uint64_t since_seq = 0;   // The last look-up before it.
    uint64_t earlier_seq = 0;
    int64_t connection = 0;
    bool from_stranger = false;  // That connection had neither pulled from the queue nor asked for the offset.
    bool fits_gaps = false;      // Pulls that a capture lacks would explain it.
    Sighting sighting;
  };

  bool knows(int64_t connection) const;
  void introduce(const ExchangeView& exchange);
  Cause explain_pull(int64_t offset, const ExchangeView& exchange) const;
  void move_to(int64_t offset, const ExchangeView& exchange, Cause cause, bool by_commit);
  void revise_commits(const ExchangeView& pull, int64_t offset);
  void follow_broker(const ExchangeView& pull, int64_t offset, int64_t next);
  void set_committed(int64_t offset, uint64_t seq);
  std::optional<Incident> judge(const Move& move) const;

  const Subscription* subscription_;
  Queue* queue_;
  Past past_;
  OffsetRanges read_;
  std::vector<Move> moves_;
  int64_t skipped_ = 0;  // By moves that are already judged.
  int64_t reach_ = 0;    // Every offset below it was read, is part of a move, or was passed by someone else.
  int64_t pulled_to_ = 0;
  int64_t committed_ = no_offset;
  uint64_t committed_seq_ = 0;
  uint64_t pull_seq_ = 0;
  Sighting last_short_reply_;
  bool has_position_ = false;
  std::vector<int64_t> connections_;  // Those that pulled from the queue, or asked for the group's offset.

  // What could explain the next move.
  uint64_t lookup_seq_ = 0;
  int64_t told_ = no_offset;
  int64_t looked_up_ = no_offset;
  int64_t unread_to_ = no_offset;
  bool has_no_offset_ = false;
  bool lookup_failed_ = false;
  bool checked_bounds_ = false;  // Since the last pull.
  std::optional<double> bounds_ms_;
  bool was_reset_ = false;
  bool sent_to_slave_ = false;

  std::vector<Uncommitted> uncommitted_;  // By offset.
  int64_t older_uncommitted_ = 0;
  int64_t older_uncommitted_end_ = 0;
};

}  // namespace rmqconform::account
