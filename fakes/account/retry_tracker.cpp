#include "fakes/account/retry_tracker.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace rmqconform::account {
namespace {

constexpr size_t most_retries = 20'000;
constexpr size_t most_dead_letters = 50'000;

bool leads_to_dead_letter(Group& group, const ExchangeView& request, int64_t attempt) {
  if (request.op == "send_back") {
    group.max_retries = integer(request.fields, "max_retries", group.max_retries);
    return integer(request.fields, "delay_level") < 0 || attempt > group.max_retries;
  }
  // An orderly consumer retries locally, and sends a message on only when it gives up.
  return request.topic.starts_with(dead_letter_prefix) || group.orderly || attempt > group.max_retries;
}

}  // namespace

RetryTracker::RetryTracker(Catalog& catalog, const MessageTable& messages, FindingList& findings)
    : catalog_(catalog),
      messages_(messages),
      findings_(findings),
      retries_(most_retries,
               [this](const Retry& retry) {
                 settle(retry, findings_);
                 if (retry.is_awaited()) {
                   ++retry.group->forgotten_retries;
                 }
               }),
      dead_letters_(most_dead_letters) {}

bool RetryTracker::was_pulled_by(const Group& group, std::string_view id) const {
  const MessageRecord* record = messages_.find(key_of(id));
  return record != nullptr && std::ranges::any_of(record->topic->subscriptions, [&](const Subscription* subscription) {
           return subscription->group == &group && !subscription->positions.empty() &&
                  (record->delivered_to & subscription->bit) != 0;
         });
}

void RetryTracker::add_hand_back(const ExchangeView& request, std::string_view group_name) {
  Group* group = catalog_.group(group_name);
  if (group == nullptr) {
    return;
  }
  for (const MessageView& message : request.messages) {
    const auto [position, delivery] = PullTracker::find_delivery(*group, request, message);
    const std::string_view topic = as_text(member(*message.fields, "original_topic"), request.topic);
    // A reply that a capture has cut off gets the benefit of the doubt.
    const bool accepted = means_stored(message.status) || request.outcome == "oneway" ||
                          (message.status.empty() && has(request.fields, "incomplete"));
    findings_.judged(Check::retries);
    findings_.judged(Check::dead_letters);
    const Key key = key_of(group->key, delivery != nullptr ? delivery->id : key_of(message.id));
    if (delivery != nullptr || accepted || retries_.find(key) != nullptr || was_pulled_by(*group, message.id)) {
      Retry& retry = retries_[key];
      retry.group = group;
      retry.id = message.id;
      retry.topic = topic.substr(0, longest_name);
      if (delivery != nullptr) {
        retry.delivery_seq = std::max(retry.delivery_seq, delivery->delivery_seq);
        retry.position = position;
        retry.offset = delivery->offset;
        delivery->sent_back = delivery->sent_back || accepted;
      }
      if (accepted) {
        retry.accepted_seq = std::max(retry.accepted_seq, request.seq);
      } else if (request.seq > retry.refused.seq && !has(request.fields, "note")) {
        retry.refused = request.sighting();
        retry.ending = request.ending(message.status);
      }
    }
    if (leads_to_dead_letter(*group, request, delivery != nullptr ? delivery->attempt : 1) && accepted) {
      retries_[key].delivery_seq = UINT64_MAX;  // No retry is due.
      note_dead(*group, topic, message.id, request);
    }
  }
}

void RetryTracker::note_pulled(Group& group, const ExchangeView& pull, const MessageView& message) {
  const Key key = key_of(group.key, key_of(message.id));
  const bool is_retry = pull.topic.starts_with(retry_prefix);
  if (is_retry && group.forgotten_retries > 0 && retries_.find(key) == nullptr) {
    --group.forgotten_retries;
    return;
  }
  // The poll that delivers a retry may have begun, and been added, before the send-back.
  if (Retry* retry = is_retry ? &retries_[key] : retries_.find(key)) {
    retry->delivery_seq = std::max(retry->delivery_seq, pull.reply_seq);
  }
}

void RetryTracker::note_dead(const Group& group, std::string_view topic, std::string_view id,
                             const ExchangeView& exchange) {
  const Key key = key_of(group.key, key_of(id));
  if (Retry* retry = retries_.find(key)) {
    retry->delivery_seq = std::max(retry->delivery_seq, exchange.reply_seq);
  }
  if (id.empty() || !std::exchange(dead_letters_[key], true)) {
    findings_.add({.cause = Cause::dead_letter,
                   .sighting = exchange.reply_sighting(),
                   .topic = topic,
                   .group = group.name,
                   .message_id = id});
  }
}

void RetryTracker::settle(const Retry& retry, FindingList& findings) {
  if (!retry.may_be_lost()) {
    return;
  }
  Incident incident{.cause = Cause::retry_refused,
                    .sighting = retry.refused,
                    .topic = retry.topic,
                    .group = retry.group->name,
                    .message_id = retry.id,
                    .status = retry.ending};
  if (retry.position != nullptr) {
    const Queue& queue = retry.position->queue();
    incident.earlier_seq = retry.position->committed_seq();
    incident.topic = queue.topic->name;
    incident.broker = queue.broker;
    incident.queue = queue.id;
  }
  findings.add(incident);
}

void RetryTracker::conclude(FindingList& findings) const {
  for (const auto& [key, retry] : retries_.entries()) {
    settle(retry, findings);
  }
}

void RetryTracker::for_each_awaited(
    const std::function<void(const Group&, std::string_view, std::string_view)>& visit) const {
  for (const auto& [key, retry] : retries_.entries()) {
    if (retry.is_awaited()) {
      visit(*retry.group, retry.topic, retry.id);
    }
  }
}

std::optional<Fate> RetryTracker::fate_of(const Group& group, std::string_view id) const {
  const Key key = key_of(group.key, key_of(id));
  const Retry* retry = retries_.find(key);
  if (dead_letters_.find(key) != nullptr) {
    return Fate{"dead_lettered", "in the dead-letter topic"};
  }
  if (retry != nullptr && retry->may_be_lost()) {
    return Fate{"skipped", fmt::format("its retry {} and the offset then passed it, so it may be lost. The wire cannot "
                                       "show whether the client retried it locally",
                                       retry->ending == "no reply" ? "got no reply" : "was refused")};
  }
  if (retry != nullptr && retry->is_awaited()) {
    return Fate{"waiting", "sent back, and waiting for its retry"};
  }
  return std::nullopt;
}

}  // namespace rmqconform::account
