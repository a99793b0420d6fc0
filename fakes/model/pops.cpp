// Popping. Settling what was popped is in pop_acks.cpp.
#include "fakes/model/pops.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "fakes/model/model.hpp"

namespace rmqconform::model {
namespace {

constexpr uint64_t revive_queues = 8;
constexpr int64_t retries_first_percent = 20;

void require_lite_binding(const Settings& settings, const TopicConfig& topic, const GroupConfig& group) {
  if (topic.type() != MessageType::lite && !takes_every_type(settings, topic)) {
    throw Refusal(Code::invalid_parameter, fmt::format("the topic [{}] message type not match", topic.name));
  }
  if (group.lite_parent() != topic.name) {
    throw Refusal(Code::invalid_parameter, "subscription bind topic not match, " + group.name);
  }
}

// How often in a hundred pops the group asks for higher priorities first.
int64_t priority_percent(const GroupConfig& group) {
  const std::string* factor = find_named(group.attributes, "priority.factor");
  return factor != nullptr ? to_integer(*factor).value_or(100) : 100;
}

int64_t room_left(const PopRequest& request, const PopResult& result) {
  return request.max_count - static_cast<int64_t>(result.messages.size());
}

}  // namespace

std::vector<std::string> PopRequest::watched_topics() const {
  return lite_client.empty() ? std::vector{topic, pop_retry_topic(group, topic)}
                             : std::vector{LiteSubscriptions::wake_name(lite_client)};
}

bool takes_every_type(const Settings& settings, const TopicConfig& topic) {
  return settings.proxy_creates_topics && !topic.attributes.contains("message.type");
}

const TopicConfig& Pops::require_topic(std::string_view topic) const {
  const TopicConfig* config = broker_.find_topic(topic);
  if (config == nullptr) {
    throw Refusal(Code::topic_not_exist, fmt::format("topic[{}] not exist, apply first please! {}", topic, see_faq));
  }
  return *config;
}

Refusal Pops::illegal_queue(Code code, const TopicConfig& topic, int32_t queue_id, const Address& consumer) {
  return {code, fmt::format("queueId[{}] is illegal, topic:[{}] topicConfig.readQueueNums:[{}] consumer:[/{}]",
                            queue_id, topic.name, topic.read_queues, consumer.to_string())};
}

void Pops::admit(const PopRequest& request) {
  const std::string& host = broker_.store_host().host;
  if (!permission::readable(broker_.settings.permission)) {
    throw Refusal(Code::no_permission, fmt::format("the broker[{}] pop message is forbidden", host));
  }
  if (request.max_count > max_pop_count) {
    throw Refusal(Code::invalid_parameter, fmt::format("the broker[{}] pop message's num is greater than 32", host));
  }
  if (!broker_.settings.timers) {
    throw Refusal(Code::system_error,
                  fmt::format("the broker[{}] pop message is forbidden because timerWheelEnable is false", host));
  }
  const TopicConfig& topic = require_topic(request.topic);
  if (!permission::readable(topic.permission)) {
    throw Refusal(Code::no_permission, fmt::format("the topic[{}] peeking message is forbidden", topic.name));
  }
  if (request.queue_id >= topic.read_queues) {
    throw illegal_queue(Code::invalid_parameter, topic, request.queue_id, request.consumer);
  }
  const GroupConfig* group = broker_.find_or_create_group(request.group);
  if (group == nullptr) {
    throw Refusal(Code::group_not_exist,
                  fmt::format("subscription group [{}] does not exist, {}", request.group, see_faq));
  }
  if (!group->consume_enabled) {
    throw Refusal(Code::no_permission, "subscription group no permission, " + request.group);
  }
  if (!request.lite_client.empty()) {
    require_lite_binding(broker_.model.settings, topic, *group);
  }
}

PopResult Pops::take(const PopRequest& request) {
  last_pop_ms_ = std::max(broker_.model.now(), first_valid_ms_);
  PopResult result{.pop_ms = last_pop_ms_, .revive_queue = ordered_revive_queue};
  if (!request.ordered) {
    result.revive_queue = static_cast<int32_t>(pops_made_++ % revive_queues);
  }
  // Any of this may have changed while the poll waited.
  const TopicConfig* topic = broker_.find_topic(request.topic);
  const GroupConfig* group = broker_.find_or_create_group(request.group);
  if (topic == nullptr || group == nullptr || !group->consume_enabled ||
      !permission::readable(topic->permission & broker_.settings.permission)) {
    return result;
  }
  if (request.lite_client.empty()) {
    take_from_topic(request, *topic, result);
  } else {
    take_from_lite_topics(request, result);
  }
  return result;
}

void Pops::take_from_topic(const PopRequest& request, const TopicConfig& topic, PopResult& result) {
  const auto draw = static_cast<int32_t>(broker_.model.random_below(100));
  const bool by_priority = !request.ordered && topic.type() == MessageType::priority &&
                           draw < priority_percent(*broker_.find_group(request.group));
  const bool retries_first = !by_priority && draw < retries_first_percent;
  const auto take_retries = [&] {
    const GroupQueue retries{request.group, pop_retry_topic(request.group, request.topic), 0};
    if (!request.ordered && broker_.find_topic(retries.topic) != nullptr) {
      take_from_queue(request, retries, result);
    }
  };

  if (retries_first) {
    take_retries();
  }
  GroupQueue source{request.group, request.topic, request.queue_id};
  if (request.queue_id >= 0) {
    take_from_queue(request, source, result);
  } else {
    // A message's priority is its queue, so the highest goes first.
    for (int32_t turn = topic.read_queues - 1; turn >= 0; --turn) {
      source.queue_id = (turn + (by_priority ? 0 : draw)) % topic.read_queues;
      take_from_queue(request, source, result);
    }
  }
  if (!retries_first) {
    take_retries();
  }
}

void Pops::take_from_lite_topics(const PopRequest& request, PopResult& result) {
  while (room_left(request, result) > 0) {
    std::optional<std::string> queue = broker_.lite_subscriptions.next_ready(request.lite_client);
    if (!queue) {
      return;
    }
    take_from_queue(request, {request.group, std::move(*queue), 0}, result);
  }
}

int64_t Pops::next_offset(const PopRequest& request, const GroupQueue& source) {
  Progress& progress = broker_.store.progress(source.group, source.topic, source.queue_id);
  const Queue& queue = broker_.store.queue(source.topic, source.queue_id);
  if (const std::optional<int64_t> reset = std::exchange(progress.reset_to, std::nullopt)) {
    move_offset(source, *reset);
  }
  // A new group that asks for the end still gets all of a young queue, and otherwise the last message.
  const bool from_min = request.from_min || queue.is_young() || source.topic.starts_with(retry_prefix);
  const int64_t offset = std::clamp(progress.committed.value_or(from_min ? 0 : queue.max_offset() - 1),
                                    queue.min_offset(), queue.max_offset());
  if (offset != progress.committed) {
    broker_.store.commit(source.group, source.topic, source.queue_id, offset);
  }
  return offset;
}

void Pops::take_from_queue(const PopRequest& request, const GroupQueue& source, PopResult& result) {
  const int64_t start = next_offset(request, source);
  const Queue& queue = broker_.store.queue(source.topic, source.queue_id);
  if (start == queue.max_offset() || (request.ordered && ordered_.blocks(source, request.attempt_id))) {
    return;
  }
  Queue::Read read{.next_offset = start};
  while (room_left(request, result) > 0 && read.messages.empty() && read.next_offset < queue.max_offset()) {
    read = queue.read(read.next_offset, room_left(request, result), request.filter, request.group);
  }
  result.remaining += queue.max_offset() - read.next_offset;

  ReceiptHandle handle{.start_offset = request.lite_client.empty() ? start : 0,
                       .pop_ms = result.pop_ms,
                       .invisible_ms = bounded_ms(request.invisible_ms),
                       .revive_queue = result.revive_queue,
                       .retry = source.topic.starts_with(retry_prefix),
                       .broker = broker_.name,
                       .queue_id = source.queue_id};
  std::vector<int32_t> earlier_deliveries;
  if (request.ordered && !read.messages.empty()) {
    earlier_deliveries = ordered_.start(source, read.offsets, handle, request.attempt_id);
  } else {
    broker_.store.commit(source.group, source.topic, source.queue_id, read.next_offset);
  }
  for (size_t index = 0; index < read.messages.size(); ++index) {
    const MessagePtr& message = read.messages[index];
    handle.offset = read.offsets[index];
    if (!request.ordered) {
      invisible_.hide(request.group, message, handle);
    }
    result.messages.push_back({message, handle, request.ordered ? earlier_deliveries[index] : 0});
  }
}

void Pops::move_offset(const GroupQueue& queue, int64_t offset) {
  ordered_.drop(queue);
  broker_.store.commit(queue.group, queue.topic, queue.queue_id, offset);
}

int64_t Pops::end_invisibility() {
  return invisible_.bring_back_all() + ordered_.unblock_all();
}

void Pops::forget_topic(std::string_view topic) {
  invisible_.forget_topic(topic);
  const std::string lite_prefix = lite_queue_name(topic, "");
  ordered_.drop_if(
      [&](const GroupQueue& queue) { return queue.topic == topic || queue.topic.starts_with(lite_prefix); });
}

void Pops::forget_group(std::string_view group) {
  ordered_.drop_if([&](const GroupQueue& queue) { return queue.group == group; });
}

void Pops::clear() {
  modes.clear();
  invisible_.clear();
  ordered_.clear();
  last_stale_ms_ = std::max(last_stale_ms_, last_pop_ms_);
  constexpr int64_t tolerance_ms = 100;  // Pops just after an earlier reset may be dated a little ahead.
  const int64_t now = broker_.model.now();
  last_pop_ms_ = last_pop_ms_ > now + tolerance_ms ? now : last_pop_ms_;
  first_valid_ms_ = last_pop_ms_ + 1;
}

}  // namespace rmqconform::model
