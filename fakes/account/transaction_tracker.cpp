#include "fakes/account/transaction_tracker.hpp"

namespace rmqconform::account {
namespace {

constexpr size_t most_open_transactions = 20'000;

}  // namespace

TransactionTracker::TransactionTracker(Catalog& catalog, MessageTable& messages, SendTracker& sends,
                                       FindingList& findings)
    : catalog_(catalog),
      messages_(messages),
      sends_(sends),
      findings_(findings),
      open_(most_open_transactions, [this](const Transaction& transaction) { report(transaction, findings_); }) {}

void TransactionTracker::add_half_messages(const ExchangeView& exchange) {
  for (const MessageView& message : exchange.messages) {
    const bool is_check = exchange.op == "check_transaction";
    Topic* topic = is_check || flag(*message.fields, "transactional") ? catalog_.topic(exchange.topic) : nullptr;
    MessageRecord* record = topic != nullptr ? messages_.find(*topic, message.id, message.body_hash) : nullptr;
    if (Transaction* asked_about = is_check ? open_.find(key_of(message.id)) : nullptr) {
      asked_about->overdue = true;
    }
    findings_.judged(Check::transactions, record != nullptr && !is_check && means_stored(message.status) ? 1 : 0);
    if (record == nullptr || record->ended || record->half || record->delivered_to != 0) {
      continue;
    }
    if (is_check) {
      sends_.note_found(*record);
    }
    if (!record->counted_stored) {
      continue;
    }
    const Key key = key_of(message.id);
    if (const Transaction* early_end = open_.find(key); early_end != nullptr && early_end->topic == nullptr) {
      finish(record, early_end->rolled_back);
      open_.erase(key);
    } else {
      record->half = true;
      open_[key] = {messages_.id_of(*record), record->key, topic, exchange.sighting()};
    }
  }
}

void TransactionTracker::add_end(const ExchangeView& end) {
  const std::string_view resolution = text_in(end.fields, "resolution");
  for (const MessageView& message : end.messages) {
    const Key key = key_of(message.id);
    Transaction* transaction = open_.find(key);
    if (resolution == "unknown" || !end.took_effect(end.status)) {
      if (transaction != nullptr) {
        transaction->overdue = true;
      }
    } else if (transaction != nullptr && transaction->topic != nullptr) {
      finish(messages_.find(transaction->message), resolution == "rollback");
      open_.erase(key);
    } else if (const MessageRecord* record = messages_.find(key); record == nullptr || !record->ended) {
      open_[key].rolled_back = resolution == "rollback";
    }
  }
}

void TransactionTracker::finish(MessageRecord* record, bool rolled_back) {
  if (record == nullptr) {
    return;
  }
  record->half = false;
  record->ended = true;
  record->rolled_back = rolled_back;
  if (rolled_back) {
    sends_.note_rolled_back(*record);
  }
}

void TransactionTracker::add_recall(const ExchangeView& recall) {
  for (const MessageView& message : recall.messages) {
    if (MessageRecord* record = recall.status == "OK" ? messages_.find(key_of(message.id)) : nullptr) {
      record->recalled = !record->found;
    }
  }
}

void TransactionTracker::note_delivered(MessageRecord& record, std::string_view id) {
  record.recalled = record.rolled_back = false;
  if (record.half || !record.sent) {
    open_.erase(key_of(id));
    finish(&record, false);
  }
}

void TransactionTracker::report(const Transaction& transaction, FindingList& findings) {
  if (transaction.topic != nullptr) {
    findings.add({.cause = Cause::transaction_open,
                  .fits_gaps = true,
                  .sighting = transaction.half,
                  .topic = transaction.topic->name,
                  .message_id = transaction.id});
  }
}

void TransactionTracker::conclude(FindingList& findings, double cut_off_ms) const {
  for (const auto& [key, transaction] : open_.entries()) {
    if (transaction.half.time_ms <= cut_off_ms || transaction.overdue) {
      report(transaction, findings);
    }
  }
}

}  // namespace rmqconform::account
