// Acknowledging popped messages, and changing how long they stay invisible.
#include <fmt/format.h>

#include <algorithm>

#include "fakes/model/model.hpp"
#include "fakes/model/pops.hpp"

namespace rmqconform::model {

bool Pops::is_stale(const ReceiptHandle& handle) const {
  return handle.pop_ms < first_valid_ms_ || (handle.pop_ms > last_pop_ms_ && handle.pop_ms <= last_stale_ms_);
}

GroupQueue Pops::queue_of(const AckRequest& target) const {
  const ReceiptHandle& handle = target.handle;
  const TopicConfig& topic = require_topic(target.topic);
  if (handle.queue_id < 0 || handle.queue_id >= topic.read_queues) {
    throw illegal_queue(Code::message_illegal, topic, handle.queue_id, target.consumer);
  }
  GroupQueue source{target.group, target.topic, handle.queue_id};
  if (!target.lite_topic.empty()) {
    const GroupConfig* group = broker_.find_group(target.group);
    if (group == nullptr || group->lite_parent() != target.topic) {
      throw Refusal(Code::invalid_parameter, "group type or bind topic not match.");
    }
    if (handle.queue_id != 0 || !handle.is_ordered()) {
      throw Refusal(Code::invalid_parameter, "ack queue illegal.");
    }
    source.topic = lite_queue_name(target.topic, target.lite_topic);
  }
  // Below min_offset() is no error: the store drops a popped message sooner than the real one does.
  const Queue& queue = broker_.store.queue(source.topic, source.queue_id);
  if (handle.offset < 0 || handle.offset > queue.max_offset()) {
    throw Refusal(Code::no_message,
                  fmt::format("offset is illegal, key:{}@{}, commit:{}, store:{}~{}", source.topic, source.queue_id,
                              handle.offset, queue.min_offset(), queue.max_offset()));
  }
  return source;
}

void Pops::ack(const AckRequest& target) {
  const ReceiptHandle& handle = target.handle;
  if (is_stale(handle)) {
    return;
  }
  const GroupQueue source = queue_of(target);
  if (!handle.is_ordered()) {
    invisible_.remove(source.group, source.topic, handle);
    return;
  }
  const int64_t committed = broker_.store.queue(source.topic, source.queue_id).committed(source.group).value_or(-1);
  if (handle.offset >= committed && !ordered_.ack(source, handle)) {
    throw Refusal(Code::message_illegal,
                  fmt::format("offset is illegal, key:{}@{}@{}, old:{}, commit:{}, next:-1", source.topic, source.group,
                              source.queue_id, committed, handle.offset));
  }
}

ReceiptHandle Pops::change_invisible(const AckRequest& target, int64_t invisible_ms, bool suspend) {
  const int64_t now = std::max(broker_.model.now(), first_valid_ms_);
  const int64_t visible_ms = now + bounded_ms(invisible_ms);
  ReceiptHandle renewed = target.handle;
  renewed.start_offset = renewed.offset;
  renewed.invisible_ms = visible_ms - renewed.pop_ms;
  if (is_stale(target.handle)) {
    return renewed;
  }
  const GroupQueue source = queue_of(target);
  const Queue& queue = broker_.store.queue(source.topic, source.queue_id);
  const bool is_lite = !target.lite_topic.empty();
  if (!is_lite && renewed.offset == queue.max_offset()) {
    throw Refusal(Code::no_message, "");
  }

  if (renewed.is_ordered()) {
    if (renewed.offset < queue.committed(source.group).value_or(-1)) {
      // The real broker leaves its reply blank for a message that is done, which makes an expired handle.
      renewed.pop_ms = renewed.invisible_ms = renewed.revive_queue = 0;
    } else if (suspend && is_lite) {
      ordered_.suspend_until(source, target.handle, visible_ms);
    } else {
      ordered_.hide_until(source, target.handle, visible_ms);
    }
    return renewed;
  }

  last_pop_ms_ = renewed.pop_ms = now;
  renewed.invisible_ms = visible_ms - now;
  MessagePtr message = invisible_.remove(source.group, source.topic, target.handle);
  if (!message) {
    // As on the real broker, a used handle brings its message back once more.
    message = queue.at(renewed.offset);
  }
  if (message) {
    invisible_.hide(source.group, std::move(message), renewed, suspend);
  }
  return renewed;
}

}  // namespace rmqconform::model
