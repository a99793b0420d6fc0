#include "fakes/model/delays.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "fakes/model/model.hpp"

namespace rmqconform::model {
namespace {

constexpr int64_t quick_retry_ms = 100;

[[noreturn]] void refuse_timer(int64_t longest_timer_ms) {
  throw Refusal(Code::message_illegal,
                fmt::format("timer message illegal, the delay time should not be bigger than the max delay {}ms; or if "
                            "set del msg, the delay time should be bigger than the current time",
                            longest_timer_ms));
}

std::optional<int64_t> requested_time(const Properties& properties, int64_t now_ms, int64_t longest_timer_ms) {
  struct Form {
    std::string_view key;
    int64_t unit_ms;
    int64_t origin_ms;
  };
  for (const Form& form :
       {Form{"TIMER_DELAY_SEC", 1000, now_ms}, {"TIMER_DELAY_MS", 1, now_ms}, {"TIMER_DELIVER_MS", 1, 0}}) {
    if (const auto written = properties.find(form.key)) {
      const auto amount = to_integer(*written);
      if (!amount || *amount > (now_ms + longest_timer_ms - form.origin_ms) / form.unit_ms) {
        refuse_timer(longest_timer_ms);
      }
      return form.origin_ms + std::max<int64_t>(*amount, 0) * form.unit_ms;
    }
  }
  return std::nullopt;
}

}  // namespace

std::string RecallHandle::encode() const {
  std::string handle = to_base64(fmt::format("v1 {} {} {} {}", topic, broker, deliver_ms, message_id));
  std::ranges::replace(handle, '+', '-');
  std::ranges::replace(handle, '/', '_');
  return handle;
}

RecallHandle RecallHandle::decode(std::string_view handle) {
  std::string base64(handle);
  std::ranges::replace(base64, '-', '+');
  std::ranges::replace(base64, '_', '/');
  const std::string plain = from_base64(base64).value_or("");
  const auto parts = split(plain, ' ');
  if (parts.size() < 5 || parts[0] != "v1") {
    throw Refusal(Code::illegal_operation, "recall handle is invalid");
  }
  return {std::string(parts[1]), std::string(parts[2]), to_integer(parts[3]).value_or(-1), std::string(parts[4])};
}

std::optional<int64_t> Delays::divert(Message& message) const {
  // Most messages ask for no delay, and two searches tell.
  const std::string& encoded = message.properties.encoded();
  if (encoded.find("DELAY") == std::string::npos && encoded.find("TIMER_") == std::string::npos) {
    return std::nullopt;
  }
  const int64_t level = to_integer(message.properties.get("DELAY")).value_or(0);
  if (level > 0) {
    return divert_by_level(message, std::min(level, std::ssize(broker_.settings.delay_levels_ms)));
  }
  return broker_.model.dialect.has_timers ? divert_by_time(message) : std::nullopt;
}

std::optional<int64_t> Delays::retry_delay_ms(std::string_view group_name, int64_t retry) const {
  const GroupConfig* group = broker_.find_group(group_name);
  const bool quick = broker_.model.settings.quick;
  if (group != nullptr && !group->retry_delays_ms.empty() && (quick || group->imposes_retry_delays)) {
    return group
        ->retry_delays_ms[static_cast<size_t>(std::clamp<int64_t>(retry, 1, std::ssize(group->retry_delays_ms)) - 1)];
  }
  return quick ? std::optional(quick_retry_ms) : std::nullopt;
}

int64_t Delays::divert_by_level(Message& message, int64_t level) const {
  int64_t delay_ms = broker_.settings.delay_levels_ms[static_cast<size_t>(level - 1)];
  if (message.topic.starts_with(retry_prefix)) {
    delay_ms = retry_delay_ms(std::string_view(message.topic).substr(retry_prefix.size()), message.reconsume_times)
                   .value_or(delay_ms);
  }
  for (const char* key : {"TIMER_DELIVER_MS", "TIMER_DELAY_SEC", "TIMER_DELAY_MS"}) {
    if (broker_.model.dialect.has_timers) {
      message.properties.erase(key);
    }
  }
  message.properties.set("DELAY", std::to_string(level));
  readdress(message, schedule_topic, static_cast<int32_t>(level - 1));
  return broker_.model.now() + delay_ms;
}

std::optional<int64_t> Delays::divert_by_time(Message& message) const {
  const int64_t now_ms = broker_.model.now();
  const bool has_waited = message.properties.find("TIMER_OUT_MS").has_value();
  const auto due_ms =
      has_waited ? std::nullopt
                 : requested_time(message.properties, now_ms, broker_.settings.max_timer_seconds * int64_t{1000});
  if (due_ms && !broker_.settings.timers) {
    throw Refusal(Code::system_error, "accurate timer message is not enabled, timerWheelEnable is false");
  }
  if (!due_ms || *due_ms <= now_ms) {
    return std::nullopt;
  }
  // The real timer wheel has one slot a second, and recall handles name the slot.
  message.properties.set("TIMER_OUT_MS", std::to_string((*due_ms - 1) / 1000 * 1000));
  readdress(message, timer_topic, 0);
  return due_ms;
}

void Delays::deliver_at(int64_t due_ms, const MessagePtr& diverted) {
  auto key = std::pair(std::string(diverted->properties.get("UNIQ_KEY")), diverted->log_offset);
  const auto timer =
      broker_.model.timeline.at(due_ms, [this, key] { deliver(waiting_.extract(key).mapped().message); });
  ++entry_named(counts_, diverted->properties.get("REAL_TOPIC"));
  waiting_.emplace(std::move(key), Waiting{diverted, timer});
}

int64_t Delays::waiting_for(std::string_view topic) const {
  const int64_t* count = find_named(counts_, topic);
  return count != nullptr ? *count : 0;
}

void Delays::retire(const Message& diverted) {
  --entry_named(counts_, diverted.properties.get("REAL_TOPIC"));
  broker_.store.retire(diverted);
}

void Delays::deliver(const MessagePtr& diverted) {
  Message message = with_real_address(*diverted);
  if (diverted->topic == timer_topic) {
    message.properties.set("TIMER_ENQUEUE_MS", std::to_string(diverted->stored_ms));
    message.properties.set("TIMER_DEQUEUE_MS", std::to_string(broker_.model.now()));
  }
  retire(*diverted);
  broker_.append(std::move(message));
}

std::string Delays::recall(std::string_view topic, std::string_view handle) {
  if (!broker_.may_use(&BrokerSettings::recall, "the recall of a delayed message")) {
    throw Refusal(Code::no_permission, "recall failed, operation is forbidden");
  }
  if (broker_.find_topic(topic) == nullptr) {
    throw Refusal(Code::topic_not_exist, fmt::format("recall failed, the topic[{}] not exist", topic));
  }
  const RecallHandle wanted = RecallHandle::decode(handle);
  const int64_t now_ms = broker_.model.now();
  if (wanted.topic != topic) {
    throw Refusal(Code::illegal_operation, "recall failed, topic not match");
  }
  if (wanted.broker != broker_.name) {
    throw Refusal(Code::illegal_operation, "recall failed, broker service not available");
  }
  if (wanted.deliver_ms <= now_ms || wanted.deliver_ms >= now_ms + broker_.settings.max_timer_seconds * int64_t{1000}) {
    throw Refusal(Code::illegal_operation, "recall failed, timestamp invalid");
  }
  const std::string slot = std::to_string(wanted.deliver_ms - 1);
  auto entry = waiting_.lower_bound({wanted.message_id, 0});
  while (entry != waiting_.end() && entry->first.first == wanted.message_id) {
    const Message& message = *entry->second.message;
    if (message.properties.get("TIMER_OUT_MS") == slot && message.properties.get("REAL_TOPIC") == topic) {
      broker_.model.timeline.cancel(entry->second.timer);
      retire(message);
      entry = waiting_.erase(entry);
    } else {
      ++entry;
    }
  }
  return wanted.message_id;
}

int64_t Delays::deliver_retries_now() {
  std::map<int64_t, MessagePtr> retries;  // By log offset.
  std::erase_if(waiting_, [&](const auto& entry) {
    const auto& [message, timer] = entry.second;
    if (!message->properties.get("REAL_TOPIC").starts_with(retry_prefix)) {
      return false;
    }
    broker_.model.timeline.cancel(timer);
    retries.emplace(message->log_offset, message);
    return true;
  });
  for (const auto& [log_offset, message] : retries) {
    deliver(message);
  }
  return std::ssize(retries);
}

void Delays::clear() {
  for (const auto& [key, waiting] : waiting_) {
    broker_.model.timeline.cancel(waiting.timer);
  }
  waiting_.clear();
  counts_.clear();
}

}  // namespace rmqconform::model
