#include "base/message.hpp"

#include <algorithm>
#include <unordered_set>

#include "base/text.hpp"

namespace rmqconform {
namespace {

constexpr char after_key = '\x01';
constexpr char after_value = '\x02';

uint64_t bit_of(std::string_view key) {
  const size_t ends = key.empty() ? 0 : 5U * static_cast<uint8_t>(key.front()) + static_cast<uint8_t>(key.back());
  return uint64_t{1} << ((ends + 11 * key.size()) % 64);
}

void for_each_entry(std::string_view rest, const auto& visit) {
  while (!rest.empty()) {
    const std::string_view entry = rest.substr(0, rest.find(after_value));
    rest.remove_prefix(std::min(entry.size() + 1, rest.size()));
    if (const size_t key_size = entry.find(after_key); key_size != std::string_view::npos) {
      visit(entry.substr(0, key_size), entry.substr(key_size + 1));
    }
  }
}

}  // namespace

Properties::Properties(std::string encoded) : encoded_(std::move(encoded)) {
  for_each_entry(encoded_, [&](std::string_view key, std::string_view) { key_bits_ |= bit_of(key); });
}

std::optional<std::string_view> Properties::find(std::string_view key) const {
  if ((key_bits_ & bit_of(key)) == 0) {
    return std::nullopt;
  }
  const std::string_view all = encoded_;
  for (size_t start = all.find(key); start != std::string_view::npos; start = all.find(key, start + 1)) {
    if (start == 0 || all[start - 1] == after_value) {
      const std::string_view entry = all.substr(start, all.find(after_value, start) - start);
      if (entry.find(after_key) == key.size()) {
        return entry.substr(key.size() + 1);
      }
    }
  }
  return std::nullopt;
}

void Properties::set(std::string_view key, std::string_view value) {
  // Either may be a view of our own bytes.
  std::string entry;
  entry.reserve(key.size() + value.size() + 2);
  entry += key;
  entry += after_key;
  entry += value;
  entry += after_value;
  erase(std::string_view(entry).substr(0, key.size()));
  if (!encoded_.empty() && encoded_.back() != after_value) {
    encoded_ += after_value;
  }
  encoded_ += entry;
  // A value may hold separators, and so further entries.
  for_each_entry(entry, [&](std::string_view added, std::string_view) { key_bits_ |= bit_of(added); });
}

void Properties::erase(std::string_view key) {
  if (!find(key)) {
    return;
  }
  // In one pass, since a peer may repeat the key a million times.
  std::string kept;
  kept.reserve(encoded_.capacity());
  for (std::string_view rest = encoded_; !rest.empty();) {
    const std::string_view entry = rest.substr(0, std::min(rest.find(after_value), rest.size()) + 1);
    rest.remove_prefix(entry.size());
    if (entry.find(after_key) != key.size() || !entry.starts_with(key)) {
      kept += entry;
    }
  }
  encoded_ = std::move(kept);
}

std::vector<std::pair<std::string_view, std::string_view>> Properties::entries() const {
  std::vector<std::pair<std::string_view, std::string_view>> all;
  constexpr size_t usual_count = 16;
  all.reserve(usual_count);
  for_each_entry(encoded_, [&](std::string_view key, std::string_view value) { all.emplace_back(key, value); });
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
