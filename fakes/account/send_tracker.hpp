#pragma once

#include <memory>
#include <vector>

#include "fakes/account/fate.hpp"
#include "fakes/account/finding_list.hpp"
#include "fakes/account/message_account.hpp"
#include "fakes/account/message_table.hpp"

namespace rmqconform::account {

// Decides which messages were stored, and how often.
class SendTracker {
 public:
  SendTracker(const Options& options, Catalog& catalog, MessageTable& messages, FindingList& findings);

  void add_send(const ExchangeView& send);
  void add_injected(const Json& message);
  // A server gave the message out, so it has it.
  void note_found(MessageRecord& record);
  // The same for a delivery that is no retry. Two of those from different places are two copies.
  void note_first_delivery(MessageRecord& record, const ExchangeView& receive, const MessageView& message);
  void note_redeliver() { has_redelivered_ = true; }
  void note_rolled_back(const MessageRecord& record);

  // Adds what is still undecided to `findings`, and the attempted and stored messages to `totals`.
  void conclude(FindingList& findings, Totals& totals) const;
  Fate fate_of(const MessageRecord& record) const;
  void advance_to(double time_ms) { now_ms_ = std::max(now_ms_, time_ms); }

 private:
  enum class Result : uint8_t { stored, refused, unanswered, open, unknown };

  // The ids under which one content was sent after a failure. They are one message, if the content tells it apart.
  struct Resends {
    bool content_repeats = false;  // It was also sent with no failure before it.
    bool confirmed = false;
    bool counted_twice = false;
    int ids = 0;
    int stored = 0;
    int rolled_back = 0;
    uint64_t last_answer_seq = 0;
    uint64_t last_stored_seq = 0;

    bool stand_for_one() const { return !content_repeats && stored > 0; }
  };
  // A message with an attempt that was not confirmed, a resend of such a message, or a duplicate.
  struct Troubled {
    std::string id;
    const Topic* topic = nullptr;
    uint64_t first_seq = 0;
    Sighting last;
    std::string ending;
    Result result = Result::unknown;  // Of the last attempt that did not store it.
    bool sent = false;
    bool failed = false;
    bool is_resend = false;
    bool accepted = false;
    int stored_rank = 0;  // Among the stored ids of its resends, from 1. Zero if it was not stored.
    std::optional<Cause> duplicate;
    std::shared_ptr<Resends> resends;
    Key keys = 0;
  };
  struct Confirmed {
    Key content = 0;
    Key message = 0;
    uint64_t seq = 0;
    bool repeats = false;
  };

  Result result_of(const ExchangeView& send, const MessageView& message) const;
  void add_attempt(const ExchangeView& send, const MessageView& message, Topic& topic);
  void accept(MessageRecord& record, const ExchangeView& send, const MessageView& message, bool confirmed);
  void link_resend(MessageRecord& record, const ExchangeView& send, const MessageView& message, bool confirmed);
  void restore(MessageRecord& record) const;
  void count_stored(MessageRecord& record);
  void count_twice(MessageRecord& record, const ExchangeView& exchange, Cause cause);
  Troubled& trouble_of(const MessageRecord& record, uint64_t seq);
  std::optional<Cause> why_unstored(const Troubled& message) const;
  void settle(const Troubled& message, FindingList& findings, Totals& totals) const;

  const Options& options_;
  Catalog& catalog_;
  MessageTable& messages_;
  FindingList& findings_;
  Totals totals_;
  double now_ms_ = 0;
  bool has_redelivered_ = false;
  RecentMap<Troubled> troubled_;
  RecentMap<std::shared_ptr<Resends>> resends_by_content_;
  RecentMap<uint64_t> last_stored_by_keys_;    // Only for the keys of troubled messages.
  std::vector<Confirmed> recently_confirmed_;  // A cache by content, where a newer entry replaces an older one.
};

}  // namespace rmqconform::account
