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
  // For such a send too. An orderly consumer has retried in place, so the message is a dead letter.
  bool group_is_orderly = false;
};

struct Receipt {
  MessagePtr stored;     // On a system topic if it is delayed or a half message; both offsets are then from there.
  int32_t queue_id = 0;  // The queue that it is or will be on.
  std::string recall_handle;
};

// Adds the properties that the broker gives every message that it takes singly.
void mark_arrival(const Broker& broker, Properties& properties);

// The checks that every send begins with. May create the topic.
const TopicConfig& admit(Broker& broker, const Message& message, const SendOptions& options);
// A random queue for a negative request.
int32_t choose_queue(Broker& broker, const TopicConfig& topic, int32_t requested);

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
  std::string offset_id;    // Of that message. The first copy keeps it as ORIGIN_MESSAGE_ID.
  int64_t delay_level = 0;  // 0 lets the broker choose, and a negative one asks for the dead-letter topic.
  std::optional<int32_t> max_retries;
};

// Copies a stored message to the group's retry topic, or to its dead-letter topic.
void send_back(Broker& broker, const SendBack& request);

// A message that is never stored, for asking a consumer to show that it can consume. Body and tag may be empty.
Message message_to_verify(Broker& broker, std::string topic, const std::string& body, std::string_view tag);

}  // namespace rmqconform::model
