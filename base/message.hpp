#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/address.hpp"
#include "base/bytes.hpp"

namespace rmqconform {

// A message's properties, kept as RocketMQ stores them: key, 0x01, value, 0x02. Views last until the next change.
class Properties {
 public:
  Properties() = default;
  explicit Properties(std::string encoded);

  std::optional<std::string_view> find(std::string_view key) const;
  std::string_view get(std::string_view key) const { return find(key).value_or(std::string_view{}); }
  void set(std::string_view key, std::string_view value);
  void erase(std::string_view key);
  std::vector<std::pair<std::string_view, std::string_view>> entries() const;
  const std::string& encoded() const { return encoded_; }

 private:
  std::string encoded_;
  uint64_t key_bits_ = 0;  // A Bloom filter of the keys. A send looks for a dozen, and most are absent.
};

// Whether RocketMQ itself uses this property, as opposed to an application.
bool is_system_property(std::string_view key);

namespace sys_flag {
constexpr int32_t compressed = 1;
constexpr int32_t multi_tags = 2;
constexpr int32_t transaction_prepared = 4;
constexpr int32_t transaction_commit = 8;
constexpr int32_t transaction_rollback = 12;
constexpr int32_t transaction_mask = 12;
constexpr int32_t born_host_v6 = 16;
constexpr int32_t store_host_v6 = 32;
constexpr int32_t codec_shift = 8;
constexpr int32_t codec_mask = 7 << codec_shift;
}  // namespace sys_flag

// A message as a broker stores it.
struct Message {
  std::string topic;
  Bytes body;  // As the producer sent it, so maybe compressed.
  Properties properties;
  int32_t flag = 0;
  int32_t sys_flag = 0;
  int32_t queue_id = 0;
  int32_t reconsume_times = 0;
  int64_t queue_offset = 0;
  int64_t log_offset = 0;
  int64_t prepared_offset = 0;
  int64_t born_ms = 0;
  int64_t stored_ms = 0;
  Address born_host;
  Address store_host;
};

}  // namespace rmqconform
