#pragma once

#include <compare>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/timeline.hpp"
#include "fakes/model/receipt_handle.hpp"

namespace rmqconform::model {

class Broker;

// One group's view of one queue.
struct GroupQueue {
  std::string group;
  std::string topic;
  int32_t queue_id = 0;

  auto operator<=>(const GroupQueue&) const = default;
};

// What FIFO groups and lite consumers last popped from each queue. A batch blocks its queue until each message in it
// is acknowledged or visible again, and the group's offset stays at the first one that is not acknowledged.
class OrderedBatches {
 public:
  using AttemptId = std::optional<std::string>;

  explicit OrderedBatches(Broker& broker) : broker_(broker) {}
  ~OrderedBatches() { clear(); }
  OrderedBatches(const OrderedBatches&) = delete;
  OrderedBatches& operator=(const OrderedBatches&) = delete;

  // A repeat of the request that took the batch is not blocked by it, since its reply may have been lost.
  bool blocks(const GroupQueue& queue, const AttemptId& attempt_id) const;
  // Replaces the queue's batch. Returns how often each offset was delivered before.
  std::vector<int32_t> start(const GroupQueue& queue, const std::vector<int64_t>& offsets, const ReceiptHandle& handle,
                             const AttemptId& attempt_id);

  // These do nothing for a handle of an earlier batch. ack() returns false if the batch lacks the handle's offset.
  bool ack(const GroupQueue& queue, const ReceiptHandle& handle);
  void hide_until(const GroupQueue& queue, const ReceiptHandle& handle, int64_t visible_ms);
  // Hides the whole batch, and gives back the attempt that it used.
  void suspend_until(const GroupQueue& queue, const ReceiptHandle& handle, int64_t visible_ms);

  int64_t unblock_all();  // Makes every message visible now, and returns how many were not.

  void drop(const GroupQueue& queue);
  void drop_if(const std::function<bool(const GroupQueue&)>& is_obsolete);
  void clear();

 private:
  struct Entry {
    int64_t offset = 0;
    int64_t visible_ms = 0;
    int32_t earlier_deliveries = 0;
    bool acked = false;
  };
  struct Batch {
    AttemptId attempt_id;
    int64_t pop_ms = 0;
    std::vector<Entry> entries;
    Timeline::Timer timer;

    int64_t blocks_until() const;
  };

  Batch* batch_of(const GroupQueue& queue, const ReceiptHandle& handle);
  void wake_when_free(const GroupQueue& queue, Batch& batch);
  void wake(const GroupQueue& queue);

  Broker& broker_;
  std::map<GroupQueue, Batch> batches_;
};

}  // namespace rmqconform::model
