#include "fakes/account/pop_tracker.hpp"

#include <algorithm>

namespace rmqconform::account {
namespace {

constexpr size_t most_unacked = 50'000;
constexpr size_t most_lite_positions = 10'000;

Key place_of(const Subscription& subscription, const HandleView& handle) {
  return key_of(subscription.key, handle.is_retry, handle.broker, handle.queue, handle.offset);
}

}  // namespace

PopTracker::PopTracker(Past past, Catalog& catalog, MessageTable& messages, RetryTracker& retries,
                       FindingList& findings)
    : past_(past),
      catalog_(catalog),
      messages_(messages),
      retries_(retries),
      findings_(findings),
      unacked_(most_unacked, [this](const Unacked& oldest) {
        ++oldest.subscription->forgotten_unacked;
        unacked_by_place_.erase(oldest.place);
      }) {}

const PopTracker::Position* PopTracker::advance(const Subscription& subscription, const ExchangeView& receive,
                                                const HandleView& handle, std::string_view lite_topic) {
  Queue* queue =
      handle.is_retry || handle.offset < 0 ? nullptr : catalog_.queue(*subscription.topic, handle.broker, handle.queue);
  if (queue == nullptr) {
    return nullptr;
  }
  const bool is_lite = !lite_topic.empty();
  const Key key = key_of(subscription.group->key, queue->key, lite_topic);
  Position* position = positions_.find(key);
  if (position == nullptr) {
    if (is_lite ? past_ != Past::all || lite_positions_++ >= most_lite_positions : !catalog_.make_room()) {
      return nullptr;
    }
    position = &positions_.add(key, {&subscription, queue, is_lite, handle.offset, 0, receive.reply_sighting()});
    findings_.judged(Check::backlog, past_ == Past::all ? 1 : 0);
  }
  position->first = std::min(position->first, handle.offset);
  position->next = std::max(position->next, handle.offset + 1);
  queue->end = std::max(queue->end, is_lite ? 0 : position->next);
  return position;
}

void PopTracker::add_receive(Subscription& subscription, const ExchangeView& receive) {
  subscription.may_hide_messages = subscription.may_hide_messages || receive.faulted();
  for (const MessageView& message : receive.messages) {
    const HandleView handle(text_in(*message.fields, "receipt_handle"));
    const std::string_view lite_topic = text_in(*message.fields, "lite_topic");
    const Position* position = advance(subscription, receive, handle, lite_topic);
    if (!receive.answered()) {
      continue;
    }
    const Key key = key_of(subscription.group->key, message.id);
    Unacked& unacked = unacked_[key];
    if (unacked.subscription == nullptr) {
      unacked = {&subscription, position, handle.offset, std::string(message.id), 0, !lite_topic.empty()};
    }
    if (unacked.refused_dead_letter && unacked.refused_dead_letter->first.seq < receive.reply_seq) {
      unacked.refused_dead_letter.reset();  // The application gets another chance.
    }
    if (!receive.is_grpc()) {
      unacked_by_place_.erase(unacked.place);
      unacked.place = place_of(subscription, handle);
      unacked_by_place_[unacked.place] = key;
    }
  }
}

void PopTracker::add_ack(const ExchangeView& ack) {
  Subscription* subscription = catalog_.subscription(ack.group, topic_of_handle(ack));
  if (subscription == nullptr) {
    return;
  }
  for (const MessageView& entry : ack.messages) {
    if (!ack.took_effect(entry.status)) {
      continue;
    }
    findings_.judged(Check::skipped);
    Key key = key_of(subscription->group->key, entry.id);
    if (entry.id.empty()) {
      const auto found =
          unacked_by_place_.find(place_of(*subscription, HandleView(text_in(*entry.fields, "receipt_handle"))));
      key = found != unacked_by_place_.end() ? found->second : key;
    }
    const Unacked* unacked = unacked_.find(key);
    if (unacked == nullptr) {
      // The traffic lacks its delivery, or that was forgotten.
      subscription->forgotten_unacked -= subscription->forgotten_unacked > 0 ? 1 : 0;
      if (MessageRecord* record = entry.id.empty() ? nullptr : messages_.find(*subscription->topic, entry.id, "")) {
        record->delivered_to |= subscription->bit;
      }
      continue;
    }
    // The real broker may answer OK to this, but it acks nothing.
    if (subscription->is_lite && unacked->is_lite && !has(*entry.fields, "lite_topic")) {
      continue;
    }
    if (const auto& refused = unacked->refused_dead_letter) {
      findings_.add({.cause = Cause::dead_letter_refused,
                     .sighting = ack.sighting(),
                     .earlier_seq = refused->first.seq,
                     .topic = subscription->topic->name,
                     .group = ack.group,
                     .message_id = unacked->id,
                     .status = refused->second});
    }
    unacked_by_place_.erase(unacked->place);
    unacked_.erase(key);
  }
}

void PopTracker::add_dead_letter(const ExchangeView& forward) {
  const Group* group = catalog_.group(forward.group);
  for (const MessageView& message : forward.messages) {
    if (group == nullptr) {
      return;
    }
    findings_.judged(Check::retries);
    findings_.judged(Check::dead_letters);
    if (forward.status == "OK") {
      retries_.note_dead(*group, forward.topic, message.id, forward);
      forget(*group, message.id);
    } else if (Unacked* unacked = unacked_.find(key_of(group->key, message.id));
               unacked != nullptr && !has(forward.fields, "incomplete")) {
      unacked->refused_dead_letter =
          std::make_unique<std::pair<Sighting, std::string>>(forward.sighting(), forward.ending(forward.status));
    }
  }
}

void PopTracker::forget(const Group& group, std::string_view id) {
  const Key key = key_of(group.key, id);
  if (const Unacked* unacked = unacked_.find(key)) {
    unacked_by_place_.erase(unacked->place);
    unacked_.erase(key);
  }
}

std::optional<Incident> PopTracker::backlog_of(const Position& position) const {
  const Subscription& subscription = *position.subscription;
  // Otherwise a filter, another member, an earlier pull or the test may have passed them.
  if (past_ != Past::all || position.first == 0 || subscription.may_hide_messages || !subscription.presets.empty() ||
      !subscription.positions.empty()) {
    return std::nullopt;
  }
  // A plain consumer of the parent topic gets lite messages too, at the parent's offsets.
  if (position.is_lite != subscription.is_lite) {
    return std::nullopt;
  }
  return Incident{.cause = Cause::new_group,
                  .count = position.first,
                  .sighting = position.start,
                  .topic = subscription.topic->name,
                  .group = subscription.group->name,
                  .broker = position.queue->broker,
                  .queue = position.is_lite ? std::nullopt : std::optional(position.queue->id),
                  .to_offset = position.first};
}

}  // namespace rmqconform::account
