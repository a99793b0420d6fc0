#include "fakes/base/message.hpp"

#include <algorithm>
#include <unordered_set>

#include "fakes/base/text.hpp"

namespace rmqconform {
namespace {

constexpr char after_key = '\x01';
constexpr char after_value = '\x02';

// Stops when `visit` returns true.
template <class Visit>
void for_each_property(std::string_view rest, Visit visit) {
  while (!rest.empty()) {
    const std::string_view entry = rest.substr(0, rest.find(after_value));
    rest.remove_prefix(std::min(entry.size() + 1, rest.size()));
    const size_t key_size = entry.find(after_key);
    if (key_size != std::string_view::npos && visit(entry.substr(0, key_size), entry.substr(key_size + 1))) {
      return;
    }
  }
}

}  // namespace

std::optional<std::string_view> Properties::find(std::string_view key) const {
  std::optional<std::string_view> found;
  for_each_property(encoded_, [&](std::string_view name, std::string_view value) {
    if (name == key) {
      found = value;
    }
    return found.has_value();
  });
  return found;
}

void Properties::set(std::string_view key, std::string_view value) {
  // Either may be a view of our own bytes.
  std::string entry;
  entry.append(key).append(1, after_key).append(value).append(1, after_value);
  erase(std::string_view(entry).substr(0, key.size()));
  if (!encoded_.empty() && encoded_.back() != after_value) {
    encoded_ += after_value;
  }
  encoded_ += entry;
}

void Properties::erase(std::string_view key) {
  while (const auto value = find(key)) {
    const auto start = static_cast<size_t>(value->data() - encoded_.data()) - key.size() - 1;
    encoded_.erase(start, key.size() + value->size() + 2);
  }
}

std::vector<std::pair<std::string_view, std::string_view>> Properties::entries() const {
  std::vector<std::pair<std::string_view, std::string_view>> all;
  for_each_property(encoded_, [&](std::string_view key, std::string_view value) {
    all.emplace_back(key, value);
    return false;
  });
  return all;
}

bool is_system_property(std::string_view key) {
  static const auto names = [] {
    const auto all = split(
        "TRACE_ON MSG_REGION KEYS TAGS WAIT DELAY RETRY_TOPIC ORIGIN_GROUP REAL_TOPIC REAL_QID TRAN_MSG PGROUP "
        "MIN_OFFSET MAX_OFFSET BUYER_ID ORIGIN_MESSAGE_ID TRANSFER_FLAG CORRECTION_FLAG RECONSUME_TIME UNIQ_KEY "
        "MAX_RECONSUME_TIMES CONSUME_START_TIME POP_CK POP_CK_OFFSET 1ST_POP_TIME TRAN_PREPARED_QUEUE_OFFSET DUP_INFO "
        "EXTEND_UNIQ_INFO INSTANCE_ID CORRELATION_ID REPLY_TO_CLIENT TTL ARRIVE_TIME PUSH_REPLY_TIME CLUSTER MSG_TYPE "
        "INNER_MULTI_QUEUE_OFFSET TIMER_DELAY_MS TIMER_DELAY_SEC TIMER_DELIVER_MS TIMER_ENQUEUE_MS TIMER_DEQUEUE_MS "
        "TIMER_ROLL_TIMES TIMER_OUT_MS TIMER_DEL_UNIQKEY TIMER_DELAY_LEVEL __BORNHOST BORN_TIMESTAMP DLQ_ORIGIN_TOPIC "
        "DLQ_ORIGIN_MESSAGE_ID _SYS_MSG_PRIORITY_ __LITE_TOPIC",
        ' ');
    return std::unordered_set(all.begin(), all.end());
  }();
  return names.contains(key);
}

}  // namespace rmqconform
