#pragma once

#include "fakes/account/send_tracker.hpp"

namespace rmqconform::account {

// Follows the messages that a producer can still withdraw: those of transactions, and delayed ones.
class TransactionTracker {
 public:
  TransactionTracker(Catalog& catalog, MessageTable& messages, SendTracker& sends, FindingList& findings);

  // Takes a send after the SendTracker has, or a check-back.
  void add_half_messages(const ExchangeView& exchange);
  void add_end(const ExchangeView& end);
  void add_recall(const ExchangeView& recall);
  // Its transaction was committed, even if the traffic lacks that.
  void note_delivered(MessageRecord& record, std::string_view id);

  // Leaves out the transactions that began after `cut_off_ms`, unless they are overdue.
  void conclude(FindingList& findings, double cut_off_ms) const;

 private:
  struct Transaction {
    std::string id;
    Key message = 0;
    const Topic* topic = nullptr;  // Null if only its end has come so far.
    Sighting half;
    bool overdue = false;  // The broker asked about it, or an attempt to end it settled nothing.
    bool rolled_back = false;
  };

  static void report(const Transaction& transaction, FindingList& findings);
  void finish(MessageRecord* record, bool rolled_back);

  Catalog& catalog_;
  MessageTable& messages_;
  SendTracker& sends_;
  FindingList& findings_;
  RecentMap<Transaction> open_;
};

}  // namespace rmqconform::account
