#include "fakes/model/ordered_batches.hpp"

#include <algorithm>

#include "fakes/model/model.hpp"

namespace rmqconform::model {

int64_t OrderedBatches::Batch::blocks_until() const {
  int64_t until_ms = INT64_MIN;
  for (const Entry& entry : entries) {
    if (!entry.acked) {
      until_ms = std::max(until_ms, entry.visible_ms);
    }
  }
  return until_ms;
}

bool OrderedBatches::blocks(const GroupQueue& queue, const AttemptId& attempt_id) const {
  const auto found = batches_.find(queue);
  if (found == batches_.end() || (attempt_id && attempt_id == found->second.attempt_id)) {
    return false;
  }
  return broker_.model.now() < found->second.blocks_until();
}

std::vector<int32_t> OrderedBatches::start(const GroupQueue& queue, const std::vector<int64_t>& offsets,
                                           const ReceiptHandle& handle, const AttemptId& attempt_id) {
  Batch& batch = batches_[queue];
  const bool is_repeat = attempt_id && attempt_id == batch.attempt_id;
  std::vector<Entry> entries;
  std::vector<int32_t> counts;
  for (const int64_t offset : offsets) {
    const auto before = std::ranges::find(batch.entries, offset, &Entry::offset);
    counts.push_back(before == batch.entries.end() ? 0 : before->earlier_deliveries + (is_repeat ? 0 : 1));
    entries.push_back({offset, handle.visible_ms(), counts.back()});
  }
  batch.attempt_id = attempt_id;
  batch.pop_ms = handle.pop_ms;
  batch.entries = std::move(entries);
  wake_when_free(queue, batch);
  return counts;
}

OrderedBatches::Batch* OrderedBatches::batch_of(const GroupQueue& queue, const ReceiptHandle& handle) {
  const auto found = batches_.find(queue);
  return found != batches_.end() && found->second.pop_ms == handle.pop_ms ? &found->second : nullptr;
}

bool OrderedBatches::ack(const GroupQueue& queue, const ReceiptHandle& handle) {
  Batch* batch = batch_of(queue, handle);
  if (batch == nullptr) {
    return true;
  }
  const auto entry = std::ranges::find(batch->entries, handle.offset, &Entry::offset);
  if (entry == batch->entries.end()) {
    return false;
  }
  entry->acked = true;
  const auto first_open = std::ranges::find(batch->entries, false, &Entry::acked);
  const bool is_done = first_open == batch->entries.end();
  const int64_t next_offset = is_done ? batch->entries.back().offset + 1 : first_open->offset;
  broker_.store.commit(queue.group, queue.topic, queue.queue_id, next_offset);
  if (is_done) {
    drop(queue);
    if (broker_.store.queue(queue.topic, queue.queue_id).max_offset() > next_offset) {
      wake(queue);
    }
  } else {
    wake_when_free(queue, *batch);
  }
  return true;
}

void OrderedBatches::hide_until(const GroupQueue& queue, const ReceiptHandle& handle, int64_t visible_ms) {
  if (Batch* batch = batch_of(queue, handle)) {
    for (Entry& entry : batch->entries) {
      if (entry.offset == handle.offset) {
        entry.visible_ms = visible_ms;
      }
    }
    wake_when_free(queue, *batch);
  }
}

void OrderedBatches::suspend_until(const GroupQueue& queue, const ReceiptHandle& handle, int64_t visible_ms) {
  if (Batch* batch = batch_of(queue, handle)) {
    for (Entry& entry : batch->entries) {
      entry.visible_ms = visible_ms;
      // As on the real broker, a first attempt is never given back.
      entry.earlier_deliveries = std::max(entry.earlier_deliveries - 1, 0);
    }
    wake_when_free(queue, *batch);
  }
}

int64_t OrderedBatches::unblock_all() {
  const int64_t now = broker_.model.now();
  int64_t count = 0;
  std::vector<GroupQueue> unblocked;
  for (auto& [queue, batch] : batches_) {
    for (Entry& entry : batch.entries) {
      count += !entry.acked && entry.visible_ms > now ? 1 : 0;
      entry.visible_ms = std::min(entry.visible_ms, now);
    }
    unblocked.push_back(queue);
  }
  for (const GroupQueue& queue : unblocked) {
    wake(queue);
  }
  return count;
}

void OrderedBatches::wake_when_free(const GroupQueue& queue, Batch& batch) {
  Timeline& timeline = broker_.model.timeline;
  timeline.cancel(batch.timer);
  batch.timer = timeline.at(std::max(batch.blocks_until(), timeline.now()), [this, queue] { wake(queue); });
}

void OrderedBatches::wake(const GroupQueue& queue) {
  broker_.lite_subscriptions.wake(queue.topic);
  broker_.waiters.notify(queue.topic, queue.queue_id);
}

void OrderedBatches::drop(const GroupQueue& queue) {
  if (const auto dropped = batches_.extract(queue)) {
    broker_.model.timeline.cancel(dropped.mapped().timer);
  }
}

void OrderedBatches::drop_if(const std::function<bool(const GroupQueue&)>& is_obsolete) {
  for (auto next = batches_.begin(); next != batches_.end();) {
    const GroupQueue& queue = (next++)->first;
    if (is_obsolete(queue)) {
      drop(queue);
    }
  }
}

void OrderedBatches::clear() {
  drop_if([](const GroupQueue&) { return true; });
}

}  // namespace rmqconform::model
