#include "fakes/account/send_tracker.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace rmqconform::account {
namespace {

constexpr size_t most_troubled = 20'000;
constexpr size_t confirmed_cache_size = 4096;
// Just under the clients' default timeout. A remoting client that gives up does not say so.
constexpr double send_timeout_ms = 2900;
constexpr double noticeable_delay_ms = 200;

bool came_late(const ExchangeView& send) {
  const double latency_ms = real(send.fields, "latency_ms");
  return latency_ms >= noticeable_delay_ms && !send.is_grpc() && (latency_ms >= send_timeout_ms || send.faulted());
}

Key key_of_keys(const Topic& topic, const MessageView& message) {
  Key key = 0;
  for (const Json& one : items(*message.fields, "keys")) {
    key += key_of(topic.key, as_text(one));
  }
  return key;
}

void read_selectors(MessageRecord& record, const Json& message) {
  record.tag = selector_of(text_in(message, "tag"));
  record.lite_topic = selector_of(text_in(message, "lite_topic"));
}

void place_in(Queue* queue, MessageRecord& record, int64_t offset) {
  if (queue == nullptr || offset < 0) {
    return;
  }
  queue->note_end(offset + 1);
  queue->lowest_stored = queue->lowest_stored < 0 ? offset : std::min(queue->lowest_stored, offset);
  if (record.queue == nullptr) {
    record.queue = queue;
    record.offset = offset;
  }
}

}  // namespace

SendTracker::SendTracker(const Options& options, Catalog& catalog, MessageTable& messages, FindingList& findings)
    : options_(options),
      catalog_(catalog),
      messages_(messages),
      findings_(findings),
      troubled_(most_troubled, [this](const Troubled& message) { settle(message, findings_, totals_); }),
      resends_by_content_(most_troubled),
      last_stored_by_keys_(most_troubled),
      recently_confirmed_(confirmed_cache_size) {}

SendTracker::Result SendTracker::result_of(const ExchangeView& send, const MessageView& message) const {
  if (means_stored(message.status)) {
    return Result::stored;
  }
  if (message.status == "PROXY_TIMEOUT" || message.status == "REQUEST_TIMEOUT") {
    return Result::unanswered;
  }
  if (!message.status.empty() && message.status != "MULTIPLE_RESULTS") {
    return Result::refused;
  }
  if (send.outcome == "oneway") {
    return options_.whole ? Result::stored : Result::unknown;
  }
  if (send.outcome == "open") {
    return has(send.fields, "incomplete") || has(send.fields, "note") ? Result::unknown : Result::open;
  }
  if (send.answered() && !has(send.fields, "grpc_status")) {
    return has(send.fields, "incomplete") ? Result::unknown : Result::unanswered;
  }
  // The fake's journal has the reply to whatever the back end handled.
  return options_.whole ? Result::refused : Result::unanswered;
}

void SendTracker::add_send(const ExchangeView& send) {
  if (Topic* topic = catalog_.topic(send.topic)) {
    for (const MessageView& message : send.messages) {
      add_attempt(send, message, *topic);
    }
  }
}

void SendTracker::add_attempt(const ExchangeView& send, const MessageView& message, Topic& topic) {
  const Result result = result_of(send, message);
  const bool answered_in_time = send.answered() && !came_late(send);
  const bool confirmed = result == Result::unknown || (result == Result::stored && send.outcome == "oneway") ||
                         (answered_in_time && message.status == "OK" && !has(send.fields, "grpc_status"));
  const std::string stand_in = message.id.empty() ? fmt::format(" {} {}", send.seq, message.index) : "";
  MessageRecord& record = messages_.find_or_add(topic, message.id.empty() ? stand_in : message.id, message.body_hash);
  restore(record);
  if (!record.sent) {
    record.sent = true;
    ++totals_.attempted;
    read_selectors(record, *message.fields);
    link_resend(record, send, message, confirmed);
  }
  if (Troubled* trouble = confirmed ? troubled_.find(record.key) : &trouble_of(record, send.seq)) {
    trouble->sent = true;
    trouble->failed = trouble->failed || !confirmed;
    trouble->accepted = trouble->accepted || result == Result::stored;
    if (result != Result::stored && send.seq >= trouble->last.seq) {
      trouble->last = send.sighting();
      trouble->ending = send.ending(message.status);
      // An attempt that may have stored it outweighs a later refusal.
      const bool in_doubt = trouble->result == Result::unanswered || trouble->result == Result::open;
      trouble->result = result == Result::refused && in_doubt ? Result::unanswered : result;
    }
    if (trouble->keys = key_of_keys(topic, message); trouble->keys != 0) {
      last_stored_by_keys_[trouble->keys];
    }
    if (Resends* resends = trouble->resends.get()) {
      resends->confirmed = resends->confirmed || confirmed;
      resends->last_answer_seq = std::max(resends->last_answer_seq, answered_in_time ? send.reply_seq : 0);
    }
  }
  if (result == Result::stored) {
    accept(record, send, message, confirmed);
  }
  record.faulted = record.faulted || send.faulted();
  count_stored(record);
}

void SendTracker::accept(MessageRecord& record, const ExchangeView& send, const MessageView& message, bool confirmed) {
  if (record.accepted) {
    const bool after_ok = record.confirmed && !record.faulted && send.seq > record.seq + record.reply_distance;
    count_twice(record, send, after_ok ? Cause::resent_after_ok : Cause::resent_after_failure);
  } else {
    record.accepted = true;
    record.confirmed = confirmed;
    record.seq = send.seq;
    record.reply_distance = static_cast<uint32_t>(send.reply_seq - send.seq);
  }
  if (has(*message.result, "queue") && !is_held_back(*message.fields)) {
    place_in(catalog_.queue(*record.topic, send.broker, integer(*message.result, "queue")), record,
             offset_in(*message.result, "queue_offset"));
  }
  if (!last_stored_by_keys_.entries().empty()) {
    if (uint64_t* last = last_stored_by_keys_.find(key_of_keys(*record.topic, message))) {
      *last = std::max(*last, send.seq);
    }
  }
}

// An application that sends again makes a new message, so only the content shows that it is the same one.
void SendTracker::link_resend(MessageRecord& record, const ExchangeView& send, const MessageView& message,
                              bool confirmed) {
  if (message.body_hash.empty()) {
    return;
  }
  const Key content =
      key_of(record.topic->key, message.body_hash, record.tag, record.lite_topic, key_of_keys(*record.topic, message));
  Confirmed& cached = recently_confirmed_[content % confirmed_cache_size];
  const bool is_cached = cached.content == content;
  const auto join = [&](const MessageRecord& member, uint64_t seq, const std::shared_ptr<Resends>& resends) {
    Troubled& trouble = trouble_of(member, seq);
    trouble.sent = true;
    trouble.last = send.sighting();
    trouble.resends = resends;
    trouble.is_resend = resends->ids++ > 0;
    trouble.stored_rank = member.counted_stored ? ++resends->stored : 0;
  };
  if (const std::shared_ptr<Resends>* known = resends_by_content_.find(content)) {
    Resends& resends = **known;
    resends.content_repeats = resends.content_repeats || resends.confirmed || send.seq < resends.last_answer_seq;
    resends.last_stored_seq = std::max(resends.last_stored_seq, confirmed ? send.seq : 0);
    if (!resends.content_repeats || !confirmed) {
      join(record, send.seq, *known);
    }
  } else if (confirmed) {
    cached = {content, record.key, send.seq, is_cached};
  } else {
    const auto resends = resends_by_content_[content] = std::make_shared<Resends>();
    join(record, send.seq, resends);
    if (is_cached) {
      // A send that hung may end after its resend.
      const MessageRecord* resend = messages_.find(cached.message);
      resends->confirmed = true;
      resends->last_stored_seq = cached.seq;
      resends->content_repeats =
          cached.repeats || cached.seq < send.seq || resend == nullptr || (send.answered() && !came_late(send));
      if (!resends->content_repeats) {
        join(*resend, cached.seq, resends);
      }
    }
  }
}

void SendTracker::add_injected(const Json& message) {
  if (Topic* topic = catalog_.topic(text_in(message, "topic"))) {
    MessageRecord& record =
        messages_.find_or_add(*topic, text_in(message, "message_id"), text_in(message, "body_hash"));
    record.injected = true;
    read_selectors(record, message);
    if (!is_held_back(message)) {
      place_in(catalog_.queue(*topic, text_in(message, "broker"), integer(message, "queue")), record,
               offset_in(message, "queue_offset"));
    }
  }
}

void SendTracker::note_found(MessageRecord& record) {
  record.found = true;
  restore(record);
  count_stored(record);
}

void SendTracker::note_first_delivery(MessageRecord& record, const ExchangeView& receive, const MessageView& message) {
  const Json& log_offset = member(*message.fields, "log_offset");
  if (log_offset.is_null()) {
    return;
  }
  // The two protocols name a broker in different ways. An offset id has its address.
  const std::string_view offset_id = text_in(*message.fields, "offset_message_id");
  const bool is_grpc = receive.is_grpc();
  const auto store = static_cast<uint16_t>(
      key_of(is_grpc ? HandleView(text_in(*message.fields, "receipt_handle")).broker : offset_id));
  const auto place = static_cast<uint32_t>(as_integer(log_offset));
  if (!record.has_source) {
    record.has_source = true;
    record.source_is_grpc = is_grpc;
    record.store = store;
    record.log_offset = place;
  } else if (!record.counted_twice &&
             (record.log_offset != place || (record.source_is_grpc == is_grpc && record.store != store))) {
    const Cause unexplained = has_redelivered_ ? Cause::redelivered : Cause::found_twice;
    count_twice(record, receive, record.faulted ? Cause::resent_after_failure : unexplained);
  }
}

void SendTracker::note_rolled_back(const MessageRecord& record) {
  if (const Troubled* trouble = troubled_.find(record.key); trouble != nullptr && trouble->resends) {
    trouble->resends->rolled_back += record.counted_stored ? 1 : 0;
  }
}

// The message table may have forgotten a message that is still troubled.
void SendTracker::restore(MessageRecord& record) const {
  const Troubled* earlier = record.sent ? nullptr : troubled_.find(record.key);
  if (earlier != nullptr && earlier->sent) {
    record.sent = true;
    record.accepted = earlier->accepted;
    record.counted_stored = earlier->stored_rank > 0;
    record.counted_twice = earlier->duplicate.has_value();
  }
}

void SendTracker::count_stored(MessageRecord& record) {
  if (record.counted_stored || !record.sent || !(record.accepted || record.found)) {
    return;
  }
  record.counted_stored = true;
  ++totals_.stored;
  if (Troubled* trouble = troubled_.find(record.key)) {
    trouble->stored_rank = trouble->resends ? ++trouble->resends->stored : 1;
  }
}

void SendTracker::count_twice(MessageRecord& record, const ExchangeView& exchange, Cause cause) {
  // A long poll that delivered both copies may come before their sends, which tell more.
  const Troubled* known = troubled_.find(record.key);
  if (record.counted_twice && (known == nullptr || known->duplicate < Cause::found_twice)) {
    return;
  }
  record.counted_twice = true;
  Troubled& trouble = trouble_of(record, record.accepted ? record.seq : exchange.seq);
  trouble.duplicate = cause;
  trouble.last = exchange.reply_sighting();
  if (trouble.resends) {
    trouble.resends->counted_twice = true;
  }
}

SendTracker::Troubled& SendTracker::trouble_of(const MessageRecord& record, uint64_t seq) {
  Troubled& trouble = troubled_[record.key];
  if (trouble.topic == nullptr) {
    trouble = {.id = messages_.id_of(record),
               .topic = record.topic,
               .first_seq = seq,
               .sent = record.sent,
               .accepted = record.accepted,
               .stored_rank = record.counted_stored ? 1 : 0};
  }
  trouble.first_seq = std::min(trouble.first_seq, seq);
  return trouble;
}

std::optional<Cause> SendTracker::why_unstored(const Troubled& message) const {
  if (message.result == Result::unknown ||
      (message.result == Result::open && now_ms_ - message.last.time_ms < send_timeout_ms)) {
    return std::nullopt;
  }
  const uint64_t* same_keys = last_stored_by_keys_.find(message.keys);
  if ((same_keys != nullptr && *same_keys > message.first_seq) ||
      (message.resends && message.resends->last_stored_seq > message.first_seq)) {
    return Cause::send_maybe_repeated;
  }
  return message.result == Result::refused ? Cause::send_refused : Cause::send_unanswered;
}

void SendTracker::settle(const Troubled& message, FindingList& findings, Totals& totals) const {
  const auto report = [&](Cause cause) {
    findings.add({.cause = cause,
                  .proven = cause == Cause::send_refused && options_.whole && options_.sends_must_be_stored,
                  .fits_gaps = cause == Cause::send_unanswered,
                  .sighting = message.last,
                  .earlier_seq = message.first_seq,
                  .topic = message.topic->name,
                  .message_id = message.id,
                  .status = message.ending});
  };
  if (message.duplicate) {
    report(message.duplicate == Cause::found_twice && message.failed ? Cause::resent_after_failure
                                                                     : *message.duplicate);
  }
  const Resends* resends = message.resends.get();
  if (resends != nullptr && resends->stand_for_one()) {
    // The first stored id stands for the message.
    totals.attempted -= message.stored_rank != 1 ? 1 : 0;
    totals.stored -= message.stored_rank > 1 ? 1 : 0;
    if (message.stored_rank == 2 && resends->stored - resends->rolled_back > 1 && !resends->counted_twice) {
      report(Cause::resent_with_new_id);
    }
  } else if (message.id.empty() && message.is_resend && !resends->content_repeats) {
    --totals.attempted;  // With no id, the client's own retries look like new messages.
  } else if (const auto cause = message.sent && message.stored_rank == 0 ? why_unstored(message) : std::nullopt) {
    report(*cause);
  }
}

void SendTracker::conclude(FindingList& findings, Totals& totals) const {
  Totals own = totals_;
  for (const auto& [key, message] : troubled_.entries()) {
    settle(message, findings, own);
  }
  totals.attempted += own.attempted;
  totals.stored += own.stored;
  findings.judged(Check::sends, own.stored);
  findings.judged(Check::duplicates, own.stored);
}

Fate SendTracker::fate_of(const MessageRecord& record) const {
  const Troubled* trouble = troubled_.find(record.key);
  if (record.rolled_back) {
    return {"rolled_back", "its transaction was rolled back, so no consumer gets it"};
  }
  if (record.recalled) {
    return {"recalled", "it was recalled, so no consumer gets it"};
  }
  if (record.half) {
    return {"transaction_open", "its transaction was neither committed nor rolled back, so no consumer gets it yet"};
  }
  if (record.counted_twice) {
    return {"stored_twice", "it was stored more than once"};
  }
  if (record.counted_stored || record.found || record.injected) {
    return {"stored", "it was stored"};
  }
  if (trouble != nullptr && trouble->resends && trouble->resends->stand_for_one()) {
    return {"resent", "it was not stored under this id, but a later message with the same content was"};
  }
  const auto cause = trouble != nullptr ? why_unstored(*trouble) : std::nullopt;
  if (!cause) {
    return {"unconfirmed", "the traffic does not show whether it was stored"};
  }
  const std::string reason = fmt::format(fmt::runtime(reason_for(*cause)), fmt::arg("status", trouble->ending));
  return {"never_stored", (cause == Cause::send_refused && options_.whole ? "it was never stored: "
                                                                          : "nothing shows that it was stored: ") +
                              reason};
}

}  // namespace rmqconform::account
