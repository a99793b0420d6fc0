#include "fakes/model/store.hpp"

#include <algorithm>
#include <utility>

#include "base/digest.hpp"
#include "base/prefetch.hpp"
#include "base/text.hpp"

namespace rmqconform::model {
namespace {

// What a message costs in memory beyond its record: its fields, its places in the log and the queue, and the header of
// the request that its body lies in.
constexpr int64_t bytes_of_bookkeeping = 640;

std::string_view lite_queue_of(const Message& message) {
  // A waiting or retried copy keeps the property, but belongs to no lite queue.
  const std::string_view name = message.properties.get("INNER_MULTI_DISPATCH");
  return !name.empty() && name.starts_with(lite_queue_name(message.topic, "")) ? name : std::string_view();
}

}  // namespace

void readdress(Message& message, std::string_view system_topic, int32_t queue_id) {
  message.properties.set("REAL_TOPIC", message.topic);
  message.properties.set("REAL_QID", std::to_string(message.queue_id));
  message.topic = system_topic;
  message.queue_id = queue_id;
}

Message with_real_address(Message message) {
  message.topic = message.properties.get("REAL_TOPIC");
  message.queue_id = static_cast<int32_t>(to_integer(message.properties.get("REAL_QID")).value_or(0));
  return message;
}

MessagePtr Queue::at(int64_t offset) const {
  return offset >= min_offset_ && offset < max_offset() ? messages_[head_ + static_cast<size_t>(offset - min_offset_)]
                                                        : nullptr;
}

int64_t Queue::offset_at_time(int64_t time_ms) const {
  int64_t low = min_offset_;
  int64_t high = max_offset();
  while (low < high) {
    const int64_t middle = low + (high - low) / 2;
    int64_t present = middle;
    while (present < high && !at(present)) {
      ++present;
    }
    if (present < high && at(present)->stored_ms < time_ms) {
      low = present + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

Queue::Read Queue::read(int64_t offset, int64_t max_count, const Filter& filter, std::string_view group) const {
  max_count = std::clamp<int64_t>(max_count, 1, 32);
  constexpr int64_t max_bytes = int64_t{256} << 10U;
  Read found{.next_offset = std::clamp(offset, min_offset_, max_offset())};
  const int64_t end = std::min(max_offset(), found.next_offset + 800);
  int64_t bytes = 0;
  for (; found.next_offset < end && std::ssize(found.messages) < max_count; ++found.next_offset) {
    MessagePtr message = at(found.next_offset);
    if (!message || !filter.matches(*message) || is_for_another_group(found.next_offset, group)) {
      continue;
    }
    bytes += record_size(*message);
    if (bytes > max_bytes && !found.messages.empty()) {
      break;
    }
    found.messages.push_back(std::move(message));
    found.offsets.push_back(found.next_offset);
  }
  return found;
}

bool Queue::is_for_another_group(int64_t offset, std::string_view group) const {
  const auto found = redeliveries_.find(offset);
  return found != redeliveries_.end() && !found->second.empty() && found->second != group;
}

int64_t Queue::count_from(int64_t offset, std::string_view group) const {
  const int64_t first = std::clamp(offset, min_offset_, max_offset());
  return max_offset() - first -
         std::count_if(redeliveries_.lower_bound(first), redeliveries_.end(),
                       [&](const auto& entry) { return is_for_another_group(entry.first, group); });
}

std::optional<int64_t> Queue::committed(std::string_view group) const {
  const Progress* progress = find_named(groups_, group);
  return progress != nullptr ? progress->committed : std::nullopt;
}

void Queue::remove(int64_t offset) {
  redeliveries_.erase(offset);
  messages_[head_ + static_cast<size_t>(offset - min_offset_)] = nullptr;
  for (; head_ < messages_.size() && !messages_[head_]; ++head_) {
    ++min_offset_;
  }
  if (head_ > messages_.size() / 2) {
    messages_.erase(messages_.begin(), messages_.begin() + static_cast<ptrdiff_t>(std::exchange(head_, 0)));
  }
}

int64_t Queue::consumed_by_all() const {
  int64_t lowest = groups_.empty() ? 0 : max_offset();
  for (const auto& [group, progress] : groups_) {
    lowest = std::min(lowest, progress.committed.value_or(0));
  }
  return lowest;
}

void Queue::prefetch_next_to_go() const {
  if (size() < 2) {
    return;
  }
  prefetch(messages_[head_ + 1].get(), sizeof(Message));
  const Message& next = *messages_[head_];
  const std::string& properties = next.properties.encoded();
  prefetch(properties.data(), properties.size());
  next.body.prefetch_all();
}

bool Store::make_room(int64_t count, int64_t record_bytes) {
  const int64_t needed = record_bytes + count * bytes_of_bookkeeping;
  if (needed > limit_bytes_) {
    return false;
  }
  while (used_bytes_ + needed > limit_bytes_) {
    if (!drop_one()) {
      return false;
    }
  }
  return true;
}

bool Store::drop_one() {
  while (!retired_.empty()) {
    const MessagePtr message = at_log_offset(retired_.front());
    retired_.pop_front();
    if (message) {
      drop(message);
      return true;
    }
  }
  // Queues take turns, so that no topic loses all its history first.
  while (!shrinkable_.empty()) {
    Queue& queue = *shrinkable_.front();
    shrinkable_.pop_front();
    queue.may_shrink_ = false;
    if (queue.consumed_by_all() <= queue.min_offset()) {
      continue;
    }
    const MessagePtr front = queue.at(queue.min_offset());
    // A lite message leaves when its lite queue is done with it, whoever reads the parent.
    const std::string_view lite_queue = lite_queue_of(*front);
    if (lite_queue.empty() || &this->queue(lite_queue, 0) == &queue) {
      drop(front);
      queue.prefetch_next_to_go();
      consider_shrinking(queue);
      return true;
    }
  }
  return false;
}

void Store::drop(const MessagePtr& message) {
  open_queue(message->topic, message->queue_id).remove(message->queue_offset);
  if (const std::string_view lite_queue = lite_queue_of(*message); !lite_queue.empty()) {
    open_queue(lite_queue, 0).remove(to_integer(message->properties.get("INNER_MULTI_QUEUE_OFFSET")).value_or(0));
  }
  used_bytes_ -= record_size(*message) + bytes_of_bookkeeping;
  if (is_large(*message)) {
    body_crcs_.erase(message->log_offset);
  }
  log_.erase(message->log_offset);
}

void Store::consider_shrinking(Queue& queue) {
  if (!queue.may_shrink_) {
    queue.may_shrink_ = true;
    shrinkable_.push_back(&queue);
  }
}

MessagePtr Store::append(Message message, const Redelivery& redelivered_to) {
  Queue& queue = open_queue(message.topic, message.queue_id);
  Queue* lite_queue = nullptr;
  if (const std::string_view name = lite_queue_of(message); !name.empty()) {
    lite_queue = &open_queue(name, 0);
    message.properties.set("INNER_MULTI_QUEUE_OFFSET", std::to_string(lite_queue->max_offset()));
  }
  for (Queue* marked : {&queue, lite_queue}) {
    if (redelivered_to && marked != nullptr) {
      marked->redeliveries_[marked->max_offset()] = *redelivered_to;
    }
  }
  message.queue_offset = queue.max_offset();
  message.log_offset = log_end_;
  const int64_t size = record_size(message);
  MessagePtr stored = std::make_shared<const Message>(std::move(message));
  log_.emplace_hint(log_.end(), log_end_, stored);
  queue.messages_.push_back(stored);
  if (lite_queue != nullptr) {
    lite_queue->messages_.push_back(stored);
    queue.has_lite_messages_ = true;
  }
  // Remoting consumers need the checksum, and mostly read what remoting producers sent.
  if (is_large(*stored) && !stored->properties.find("__BORNHOST")) {
    body_crcs_[log_end_] = crc32_of(stored->body.view());
  }
  log_end_ += size;
  used_bytes_ += size + bytes_of_bookkeeping;
  ++appended_;
  return stored;
}

uint32_t Store::body_crc(const Message& stored) const {
  const auto found = is_large(stored) ? body_crcs_.find(stored.log_offset) : body_crcs_.end();
  return found != body_crcs_.end() ? found->second : crc32_of(stored.body.view());
}

bool Store::is_redelivery(const Message& stored) const {
  return queue(stored.topic, stored.queue_id).redeliveries_.contains(stored.queue_offset);
}

std::pair<const Queue*, int64_t> Store::place_for_consumers(const Message& stored) const {
  if (const std::string_view lite_queue = lite_queue_of(stored); !lite_queue.empty()) {
    return {&queue(lite_queue, 0), to_integer(stored.properties.get("INNER_MULTI_QUEUE_OFFSET")).value_or(0)};
  }
  return {&queue(stored.topic, stored.queue_id), stored.queue_offset};
}

void Store::retire(const Message& message) {
  retired_.push_back(message.log_offset);
}

MessagePtr Store::at_log_offset(int64_t log_offset) const {
  const auto found = log_.find(log_offset);
  return found == log_.end() ? nullptr : found->second;
}

const Store::Queues& Store::queues(std::string_view topic) const {
  static const Queues none;
  const Queues* found = find_named(topics_, topic);
  return found != nullptr ? *found : none;
}

const Queue& Store::queue(std::string_view topic, int32_t queue_id) const {
  static const Queue unused;
  const Queues& all = queues(topic);
  const auto found = all.find(queue_id);
  return found == all.end() ? unused : found->second;
}

Queue& Store::open_queue(std::string_view topic, int32_t queue_id) {
  return entry_named(topics_, topic)[queue_id];
}

Progress& Store::progress(std::string_view group, std::string_view topic, int32_t queue_id) {
  return entry_named(open_queue(topic, queue_id).groups_, group);
}

void Store::commit(std::string_view group, std::string_view topic, int32_t queue_id, int64_t offset) {
  Queue& queue = open_queue(topic, queue_id);
  // Go's client commits -1 for an empty queue, which reads back as no offset.
  entry_named(queue.groups_, group).committed = offset >= 0 ? std::optional(offset) : std::nullopt;
  consider_shrinking(queue);
}

std::vector<std::string> Store::topics_of(std::string_view group) const {
  std::vector<std::string> names;
  for (const auto& [topic, queues] : topics_) {
    if (std::ranges::any_of(queues, [&](const auto& entry) { return entry.second.committed(group).has_value(); })) {
      names.push_back(topic);
    }
  }
  std::ranges::sort(names);
  return names;
}

void Store::forget_group(std::string_view group) {
  const std::string name(group);
  for (auto& [topic, queues] : topics_) {
    for (auto& [queue_id, queue] : queues) {
      if (queue.groups_.erase(name) != 0) {
        consider_shrinking(queue);
      }
    }
  }
}

void Store::delete_topic(std::string_view topic) {
  const auto found = topics_.find(topic);
  if (found == topics_.end()) {
    return;
  }
  bool had_lite_queues = false;
  for (auto& [queue_id, queue] : found->second) {
    while (const MessagePtr front = queue.at(queue.min_offset())) {
      drop(front);
    }
    had_lite_queues = had_lite_queues || queue.has_lite_messages_;
  }
  const auto unlist = [](Queues& queues) {
    for (auto& [queue_id, queue] : queues) {
      queue.may_shrink_ = false;
    }
  };
  unlist(found->second);
  std::vector<std::string> doomed = {found->first};
  const std::string lite_prefix = lite_queue_name(topic, "");
  for (auto entry = topics_.begin(); had_lite_queues && entry != topics_.end(); ++entry) {
    if (entry->first.starts_with(lite_prefix)) {
      unlist(entry->second);
      doomed.push_back(entry->first);
    }
  }
  std::erase_if(shrinkable_, [](const Queue* queue) { return !queue->may_shrink_; });
  for (const std::string& name : doomed) {
    topics_.erase(name);
  }
}

void Store::clear(const std::function<bool(std::string_view topic)>& in_use) {
  erase_if(topics_, [&](const auto& entry) { return !in_use(entry.first); });
  for (auto& [topic, queues] : topics_) {
    for (auto& [queue_id, queue] : queues) {
      const int64_t end = queue.max_offset();
      queue = Queue();
      queue.first_offset_ = queue.min_offset_ = end;
    }
  }
  log_.clear();
  body_crcs_.clear();
  shrinkable_.clear();
  retired_.clear();
  used_bytes_ = 0;
}

}  // namespace rmqconform::model
