#include "fakes/model/invisible_messages.hpp"

#include "fakes/model/model.hpp"

namespace rmqconform::model {

InvisibleMessages::Delivery InvisibleMessages::delivery_of(const ReceiptHandle& handle) {
  return {handle.queue_id, handle.offset, handle.pop_ms, handle.invisible_ms};
}

void InvisibleMessages::hide(std::string_view group, MessagePtr message, const ReceiptHandle& handle, bool suspended) {
  ByName<Deliveries>& groups = entry_named(by_topic_, message->topic);
  auto found = groups.find(group);
  if (found == groups.end()) {
    found = groups.emplace(group, Deliveries{}).first;
  }
  const auto [hidden, is_new] = found->second.try_emplace(delivery_of(handle), Hidden{std::move(message), suspended});
  if (!is_new) {
    return;
  }
  hidden->second.timer = broker_.model.timeline.at(
      handle.visible_ms(), [this, of_group = &*found, hidden = hidden, pop_ms = handle.pop_ms, suspended] {
        const MessagePtr expired = std::move(hidden->second.message);
        of_group->second.erase(hidden);
        bring_back(of_group->first, *expired, pop_ms, suspended);
      });
}

MessagePtr InvisibleMessages::remove(std::string_view group, std::string_view topic, const ReceiptHandle& handle) {
  auto* groups = find_named(by_topic_, topic);
  Deliveries* deliveries = groups != nullptr ? find_named(*groups, group) : nullptr;
  if (deliveries == nullptr) {
    return nullptr;
  }
  auto removed = deliveries->extract(delivery_of(handle));
  if (removed.empty()) {
    return nullptr;
  }
  broker_.model.timeline.cancel(removed.mapped().timer);
  return std::move(removed.mapped().message);
}

void InvisibleMessages::bring_back(const std::string& group, const Message& message, int64_t pop_ms, bool suspended) {
  const GroupConfig* config = broker_.find_group(group);
  if (config == nullptr) {
    return;
  }
  Message again = message;
  if (!message.topic.starts_with(retry_prefix)) {
    again.topic = pop_retry_topic(group, message.topic);
  }
  again.queue_id = 0;
  again.born_host = broker_.store_host();
  again.reconsume_times += suspended || again.reconsume_times == INT32_MAX ? 0 : 1;
  if (message.reconsume_times == 0 || !message.properties.find("1ST_POP_TIME")) {
    again.properties.set("1ST_POP_TIME", std::to_string(pop_ms));
  }
  again.properties.set("ORIGIN_GROUP", group);
  // A proxy makes the dead letters of its own clients, and nobody makes those of a remoting consumer.
  if (config->pop && config->imposes_max_retries && again.reconsume_times > config->max_retries) {
    again.properties.set("RETRY_TOPIC", message.topic.starts_with(retry_prefix)
                                            ? message.topic.substr(pop_retry_topic(group, "").size())
                                            : message.topic);
    again.topic = broker_.ensure_topic(dead_letter_topic(group), 1).name;
    broker_.append(std::move(again));
    return;
  }
  broker_.ensure_topic(again.topic, 1);
  // Makes the store keep the copy for this group.
  broker_.store.progress(group, again.topic, 0);
  broker_.append(std::move(again));
}

int64_t InvisibleMessages::count(std::string_view group) const {
  int64_t hidden = 0;
  for (const auto& [topic, groups] : by_topic_) {
    const Deliveries* deliveries = find_named(groups, group);
    hidden += deliveries != nullptr ? std::ssize(*deliveries) : 0;
  }
  return hidden;
}

int64_t InvisibleMessages::bring_back_all() {
  // A held poll may take a message at once and hide it again, so the table is emptied first.
  const auto all = by_topic_;
  clear();
  int64_t count = 0;
  for (const auto& [topic, groups] : all) {
    for (const auto& [group, deliveries] : groups) {
      for (const auto& [delivery, hidden] : deliveries) {
        bring_back(group, *hidden.message, std::get<2>(delivery), hidden.suspended);
        ++count;
      }
    }
  }
  return count;
}

void InvisibleMessages::forget_topic(std::string_view topic) {
  const auto found = by_topic_.find(topic);
  if (found == by_topic_.end()) {
    return;
  }
  for (const auto& [group, deliveries] : found->second) {
    for (const auto& [delivery, hidden] : deliveries) {
      broker_.model.timeline.cancel(hidden.timer);
    }
  }
  by_topic_.erase(found);
}

void InvisibleMessages::clear() {
  while (!by_topic_.empty()) {
    forget_topic(by_topic_.begin()->first);
  }
}

}  // namespace rmqconform::model
