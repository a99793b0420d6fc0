#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"

namespace rmqconform::account {

constexpr std::string_view retry_prefix = "%RETRY%";
constexpr std::string_view dead_letter_prefix = "%DLQ%";
constexpr int64_t no_offset = -1;
constexpr size_t longest_name = 255;  // RocketMQ's own limit for a topic. The account keeps no more of any name.

// An offset field, or no_offset. It is capped, so that sums of offsets cannot overflow.
int64_t offset_in(const Json& fields, std::string_view key);
inline std::string_view text_in(const Json& fields, std::string_view key) {
  return as_text(member(fields, key));
}

// A message that an exchange sends, delivers or names.
struct MessageView {
  const Json* fields = nullptr;
  const Json* result = nullptr;  // What has its status and its place: a send's receipt, or else `fields`.
  size_t index = 0;              // In the exchange's list.
  std::string_view id;
  std::string_view body_hash;
  std::string_view status;  // Its own, or else the exchange's.
};

// When and where an exchange happened.
struct Sighting {
  uint64_t seq = 0;
  double time_ms = 0;
  std::string node;
};

// The fields that the account reads of most exchanges. It points into what describe() gave.
struct ExchangeView {
  explicit ExchangeView(const Json& exchange);

  Sighting sighting() const { return {seq, real(fields, "time_ms"), text(fields, "node")}; }
  // For what a reply shows, since a long poll is answered well after its request.
  Sighting reply_sighting() const {
    return {seq, real(fields, "time_ms") + real(fields, "latency_ms"), text(fields, "node")};
  }
  bool answered() const { return outcome == "answered"; }
  bool is_grpc() const { return text_in(fields, "protocol") == "grpc"; }
  bool faulted() const { return has(fields, "faults"); }
  // Whether the server did what was asked, as far as the traffic shows. It may have, though its reply was lost.
  bool took_effect(std::string_view item_status) const;
  // The same for the offset of a commit, or the one that a pull carries.
  bool took_commit() const;
  // The status, or what happened in its place, such as "no reply".
  std::string_view ending(std::string_view item_status) const;

  const Json& fields;
  std::string_view op;
  std::string_view outcome;
  std::string_view status;
  std::string_view topic;
  std::string_view group;
  std::string_view broker;
  uint64_t seq = 0;
  uint64_t reply_seq = 0;             // `seq` while it is open.
  std::vector<MessageView> messages;  // A history leaves in only those that it follows.
};

bool means_stored(std::string_view send_status);
// Whether the server read the queue, even if it found nothing.
bool means_polled(std::string_view receive_status);
// Whether the broker keeps a sent message in a topic of its own at first. Its receipt then has that topic's offset.
bool is_held_back(const Json& message);
// An ack or a renewal may name the retry topic, "%RETRY%group_topic" or "%RETRY%group+topic". This gives the topic.
std::string_view topic_of_handle(const ExchangeView& ack);

// The place that a receipt handle names.
struct HandleView {
  explicit HandleView(std::string_view handle);

  bool is_retry = false;
  std::string_view broker;
  int64_t queue = 0;
  int64_t offset = no_offset;
};

}  // namespace rmqconform::account
