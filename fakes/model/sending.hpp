#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "fakes/model/broker.hpp"

// What a broker does with a client's messages, whichever protocol brought them. Everything here throws Refusal.
namespace rmqconform::model {

struct SendOptions {
  std::string_view template_topic = auto_create_topic;  // A missing topic is made from it, if the settings allow.
  int32_t template_queues = 4;
  std::optional<int32_t> max_retries;  // For a send to a retry topic; by default the group's.
};

struct Receipt {
  MessagePtr stored;     // On a system topic if it is delayed or a half message; both offsets are then from there.
  int32_t queue_id = 0;  // The queue that it is or will be on.
  std::string recall_handle;
};

// The checks that every send begins with. May create the topic.
const TopicConfig& admit(Broker& broker, const Message& message, const SendOptions& options);

// The caller sets topic, body, properties, flag, sys_flag, queue_id (negative for any), reconsume_times, born_ms and
// born_host. Properties ask for the rest: DELAY, TIMER_DELIVER_MS, TRAN_MSG with PGROUP, __LITE_TOPIC,
// _SYS_MSG_PRIORITY_.
Receipt send(Broker& broker, Message message, const SendOptions& options = {});

// Each part gives a flag, a body and properties, and `envelope` all else. Parts are stored as they are, in one queue.
std::vector<MessagePtr> send_batch(Broker& broker, const Message& envelope, std::vector<Message> parts,
                                   const SendOptions& options = {});

struct SendBack {
  std::string_view group;
  int64_t log_offset = 0;
  int64_t delay_level = 0;  // 0 lets the broker choose, and a negative one asks for the dead-letter topic.
  std::optional<int32_t> max_retries;
};

// Copies a stored message to the group's retry topic, or to its dead-letter topic.
void send_back(Broker& broker, const SendBack& request);

// The id that says where a message is stored: the broker's address and the commit-log offset, in hex.
std::string offset_id(const Message& stored);

}  // namespace rmqconform::model
