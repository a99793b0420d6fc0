#include "fakes/model/lite_subscriptions.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "fakes/model/model.hpp"

namespace rmqconform::model {
namespace {

bool is_switched_on(const GroupConfig& group, std::string_view attribute) {
  const std::string* value = find_named(group.attributes, attribute);
  return value != nullptr && lower(*value) == "true";
}

bool is_wildcard(const GroupConfig& group) {
  return group.attributes.contains("lite.sub.wildcard");
}

std::string_view parent_prefix(std::string_view lite_queue) {
  return lite_queue.substr(0, lite_queue.find('$', lite_queue_prefix.size() + 1) + 1);
}

}  // namespace

bool LiteSubscriptions::Subscriber::reads(std::string_view queue) const {
  return queues.contains(queue) || queues.contains(parent_prefix(queue));
}

std::string LiteSubscriptions::wake_name(std::string_view client_id) {
  // No topic has a space in its name.
  return std::string("client ").append(client_id);
}

const GroupConfig& LiteSubscriptions::consuming_group(const LiteChange& change) {
  broker_.has_lite_topics();  // For its warning: a broker without them takes the subscription, and delivers nothing.
  const GroupConfig* group = broker_.find_or_create_group(change.group);
  if (group == nullptr || !group->consume_enabled) {
    throw Refusal(Code::illegal_operation,
                  "java.lang.IllegalStateException: Consumer group is not allowed to consume.");
  }
  return *group;
}

LiteSubscriptions::Subscriber& LiteSubscriptions::subscriber_of(const LiteChange& change) {
  return subscribers_.try_emplace(change.client_id, Subscriber{change.client_id, change.group}).first->second;
}

std::vector<Eviction> LiteSubscriptions::add(const LiteChange& change, LiteOffset offset) {
  const GroupConfig& group = consuming_group(change);
  // Real brokers each keep only their share of the subscriptions. Ours keep all, so they get the cluster's allowance.
  const Model& model = broker_.model;
  const int64_t allowed = broker_.settings.max_lite_subscriptions * std::ssize(model.brokers);
  if (subscriptions_ >= allowed) {
    throw Refusal(Code::lite_subscription_quota_exceeded,
                  fmt::format("org.apache.rocketmq.broker.lite.LiteQuotaException: lite subscription quota exceeded {}",
                              allowed));
  }
  if (is_wildcard(group)) {
    throw Refusal(Code::illegal_operation,
                  "java.lang.IllegalStateException: subscribe lite operation is not supported for this group");
  }
  Subscriber& subscriber = subscriber_of(change);
  std::vector<Eviction> evictions;
  for (const std::string& lite_topic : change.lite_topics) {
    const std::string queue = lite_queue_name(change.parent, lite_topic);
    if (group.exclusive()) {
      for (std::string& client_id : evict_others(subscriber, queue, group)) {
        evictions.push_back({std::move(client_id), lite_topic});
      }
    }
    subscriber.evicted.erase(queue);
    move_offset(change.group, queue, offset);
    if (!subscribe(subscriber, queue)) {
      mark_ready(subscriber, queue);
    }
  }
  broker_.waiters.notify(wake_name(change.client_id));
  return evictions;
}

void LiteSubscriptions::remove(const LiteChange& change) {
  Subscriber* subscriber = find_named(subscribers_, change.client_id);
  const GroupConfig* group = broker_.find_group(change.group);
  if (subscriber == nullptr) {
    return;
  }
  for (const std::string& lite_topic : change.lite_topics) {
    const std::string queue = lite_queue_name(change.parent, lite_topic);
    if (unsubscribe(*subscriber, queue) && group != nullptr &&
        is_switched_on(*group, "lite.sub.reset.offset.unsubscribe")) {
      move_offset(change.group, queue, {LiteOffset::Kind::absolute, 0});
      wake(queue);
    }
  }
}

std::vector<Eviction> LiteSubscriptions::replace(const LiteChange& change) {
  const bool wildcard = is_wildcard(consuming_group(change));
  Subscriber& subscriber = subscriber_of(change);
  Names wanted;
  Names still_evicted;
  std::vector<Eviction> evictions;
  for (const std::string& lite_topic : wildcard ? std::vector{std::string()} : change.lite_topics) {
    std::string queue = lite_queue_name(change.parent, lite_topic);
    if (subscriber.evicted.contains(queue)) {
      evictions.push_back({change.client_id, lite_topic});
      still_evicted.insert(std::move(queue));
    } else if (wildcard || !lite_topic.empty()) {
      wanted.insert(std::move(queue));
    }
  }
  subscriber.evicted = std::move(still_evicted);
  for (auto next = subscriber.queues.begin(); next != subscriber.queues.end();) {
    if (const std::string& queue = *next++; !wanted.contains(queue)) {
      unsubscribe(subscriber, queue);
    }
  }
  for (const std::string& queue : wanted) {
    subscribe(subscriber, queue);
  }
  broker_.waiters.notify(wake_name(change.client_id));
  return evictions;
}

void LiteSubscriptions::remove_client(std::string_view client_id) {
  const auto found = subscribers_.find(client_id);
  if (found == subscribers_.end()) {
    return;
  }
  for (auto next = found->second.queues.begin(); next != found->second.queues.end();) {
    unsubscribe(found->second, *next++);
  }
  subscribers_.erase(found);
}

bool LiteSubscriptions::subscribe(Subscriber& subscriber, const std::string& queue) {
  if (!subscriber.queues.insert(queue).second) {
    return false;
  }
  readers_by_queue_[queue].push_back(&subscriber);
  ++subscriptions_;
  if (queue != parent_prefix(queue)) {
    mark_ready(subscriber, queue);
    return true;
  }
  for (const auto& [topic, queues] : broker_.store.topics()) {
    if (topic.starts_with(queue)) {
      mark_ready(subscriber, topic);
    }
  }
  return true;
}

// Takes its own copy of the name, which may be the very one that it erases.
// NOLINTNEXTLINE(performance-unnecessary-value-param)
bool LiteSubscriptions::unsubscribe(Subscriber& subscriber, std::string queue) {
  if (subscriber.queues.erase(queue) == 0) {
    return false;
  }
  const auto readers = readers_by_queue_.find(queue);
  std::erase(readers->second, &subscriber);
  if (readers->second.empty()) {
    readers_by_queue_.erase(readers);
  }
  --subscriptions_;
  return true;
}

std::vector<std::string> LiteSubscriptions::evict_others(const Subscriber& newcomer, const std::string& queue,
                                                         const GroupConfig& group) {
  std::vector<std::string> others;
  if (const auto* readers = find_named(readers_by_queue_, queue)) {
    for (const Subscriber* reader : *readers) {
      if (reader != &newcomer && reader->group == group.name) {
        others.push_back(reader->client_id);
      }
    }
  }
  for (const std::string& client_id : others) {
    Subscriber& other = subscribers_.at(client_id);
    unsubscribe(other, queue);
    other.evicted.insert(queue);
    if (is_switched_on(group, "lite.sub.reset.offset.exclusive")) {
      move_offset(group.name, queue, {LiteOffset::Kind::absolute, 0});
    }
  }
  return others;
}

void LiteSubscriptions::move_offset(const std::string& group, const std::string& queue, LiteOffset offset) {
  const Queue& messages = broker_.store.queue(queue, 0);
  const std::optional<int64_t> committed = messages.committed(group);
  std::optional<int64_t> target;
  if (offset.kind == LiteOffset::Kind::max) {
    target = messages.max_offset();
  } else if (offset.kind == LiteOffset::Kind::absolute && offset.value >= 0) {
    target = offset.value;
  } else if (offset.kind == LiteOffset::Kind::back_from_committed && committed) {
    target = *committed - std::clamp<int64_t>(offset.value, -INT32_MAX, *committed);
  }
  if (target && target != committed) {
    broker_.pops.move_offset({group, queue, 0}, *target);
  }
}

void LiteSubscriptions::mark_ready(Subscriber& subscriber, std::string_view queue) {
  if (broker_.store.queue(queue, 0).max_offset() > 0 && !subscriber.is_ready.contains(queue)) {
    subscriber.is_ready.insert(subscriber.ready.emplace_back(queue));
  }
}

void LiteSubscriptions::wake(std::string_view queue) {
  if (!queue.starts_with(lite_queue_prefix) || readers_by_queue_.empty()) {
    return;
  }
  // A poll that is answered may change the subscriptions, so none is told until all lists have grown.
  std::vector<std::string> woken;
  for (const std::string_view subscribed : {queue, parent_prefix(queue)}) {
    if (const auto* readers = find_named(readers_by_queue_, subscribed)) {
      for (Subscriber* reader : *readers) {
        mark_ready(*reader, queue);
        woken.push_back(wake_name(reader->client_id));
      }
    }
  }
  for (const std::string& name : woken) {
    broker_.waiters.notify(name);
  }
}

std::vector<const LiteSubscriptions::Subscriber*> LiteSubscriptions::subscribers() const {
  std::vector<const Subscriber*> all;
  for (const auto& [client_id, subscriber] : subscribers_) {
    all.push_back(&subscriber);
  }
  return all;
}

std::optional<std::string> LiteSubscriptions::next_ready(std::string_view client_id) {
  Subscriber* subscriber = find_named(subscribers_, client_id);
  while (subscriber != nullptr && !subscriber->ready.empty()) {
    subscriber->is_ready.erase(subscriber->ready.front());
    std::string queue = std::move(subscriber->ready.front());
    subscriber->ready.pop_front();
    if (subscriber->reads(queue)) {
      return queue;
    }
  }
  return std::nullopt;
}

}  // namespace rmqconform::model
