#include "fakes/model/receipt_handle.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "fakes/model/names.hpp"
#include "fakes/model/refusal.hpp"

namespace rmqconform::model {

std::string pop_retry_topic(std::string_view group, std::string_view topic) {
  return retry_topic(group).append("_").append(topic);
}

int64_t bounded_ms(int64_t time_ms) {
  constexpr int64_t bound = INT64_MAX / 4;
  return std::clamp(time_ms, -bound, bound);
}

std::string ReceiptHandle::stored_topic(std::string_view group, std::string_view topic) const {
  return retry && !topic.starts_with(retry_prefix) ? pop_retry_topic(group, topic) : std::string(topic);
}

std::string ReceiptHandle::encode() const {
  fmt::memory_buffer text;
  fmt::format_to(fmt::appender(text), "{} {} {} {} {:d} {} {} {}", start_offset, pop_ms, invisible_ms, revive_queue,
                 retry, broker, queue_id, offset);
  if (log_offset >= 0) {
    fmt::format_to(fmt::appender(text), " {}", log_offset);
  }
  return fmt::to_string(text);
}

ReceiptHandle ReceiptHandle::decode(std::string_view handle) {
  const std::vector<std::string_view> parts = split(handle, ' ');
  if (parts.size() < 8) {
    throw Refusal(Code::system_error, fmt::format("Parse failed, dataList size {}", std::max<size_t>(parts.size(), 1)));
  }
  const auto number = [&](size_t index) {
    const std::optional<int64_t> value = to_integer(parts[index]);
    if (!value) {
      throw Refusal(Code::system_error, fmt::format("For input string: \"{}\"", parts[index]));
    }
    return *value;
  };
  return {.start_offset = number(0),
          .pop_ms = bounded_ms(number(1)),
          .invisible_ms = bounded_ms(number(2)),
          .revive_queue = static_cast<int32_t>(number(3)),
          .retry = parts[4] != "0",
          .broker = std::string(parts[5]),
          .queue_id = static_cast<int32_t>(number(6)),
          .offset = number(7),
          .log_offset = parts.size() > 8 ? number(8) : -1};
}

}  // namespace rmqconform::model
