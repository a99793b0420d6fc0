#include "fakes/model/sending.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "fakes/model/model.hpp"

namespace rmqconform::model {
namespace {

constexpr std::array<std::string_view, 8> closed_topics = {
    schedule_topic,    half_topic,           "RMQ_SYS_TRANS_OP_HALF_TOPIC",      abandoned_transaction_topic,
    "SELF_TEST_TOPIC", "OFFSET_MOVED_EVENT", "RMQ_SYS_ROCKSDB_TRANS_HALF_TOPIC", "RMQ_SYS_ROCKSDB_TRANS_OP_HALF_TOPIC"};

std::string as_java_prints(const TopicConfig& topic) {
  std::vector<std::string> attributes;
  for (const auto& [key, value] : topic.attributes) {
    attributes.push_back(key + "=" + value);
  }
  return fmt::format(
      "TopicConfig [topicName={}, readQueueNums={}, writeQueueNums={}, perm={}{}{}, topicFilterType={}, "
      "topicSysFlag={}, order={}, attributes={{{}}}]",
      topic.name, topic.read_queues, topic.write_queues, permission::readable(topic.permission) ? 'R' : '-',
      permission::writable(topic.permission) ? 'W' : '-', (topic.permission & permission::inherit) != 0 ? 'X' : '-',
      topic.multi_tag ? "MULTI_TAG" : "SINGLE_TAG", topic.sys_flag, topic.ordered, join(attributes, ", "));
}

const TopicConfig& create_on_first_send(Broker& broker, const std::string& topic, const SendOptions& options) {
  const TopicConfig* pattern = broker.find_topic(options.template_topic);
  if (pattern != nullptr && (broker.settings.auto_create_topics || pattern->name != auto_create_topic) &&
      (pattern->permission & permission::inherit) != 0) {
    const int32_t queues = std::max(std::min(options.template_queues, pattern->write_queues), 0);
    return broker.set_topic({.name = topic,
                             .read_queues = queues,
                             .write_queues = queues,
                             .permission = pattern->permission & ~permission::inherit});
  }
  if (!topic.starts_with(retry_prefix)) {
    throw Refusal(Code::topic_not_exist, fmt::format("topic[{}] not exist, apply first please!{}", topic, see_faq));
  }
  return broker.ensure_topic(topic, 1);
}

[[noreturn]] void refuse_read_only(const Broker& broker) {
  throw Refusal(Code::no_permission,
                fmt::format("the broker[{}] sending message is forbidden", broker.store_host().host));
}

int32_t any_queue_of(Broker& broker, int32_t queues) {
  return static_cast<int32_t>(broker.model.random_below(static_cast<uint64_t>(std::max(queues, 1))));
}

const GroupConfig& group_for_retry(Broker& broker, std::string_view group) {
  const GroupConfig* found = broker.find_or_create_group(group);
  if (found == nullptr) {
    throw Refusal(Code::group_not_exist, fmt::format("subscription group not exist, {} {}", group, see_faq));
  }
  return *found;
}

void turn_to_dead_letter(Broker& broker, Message& message, std::string_view group) {
  message.topic = broker.ensure_topic(dead_letter_topic(group), 1).name;
  message.queue_id = 0;
}

// A priority picks the queue, unless the message is of another type.
void apply_priority(Message& message, const TopicConfig& topic) {
  const int64_t priority = to_integer(message.properties.get("_SYS_MSG_PRIORITY_")).value_or(-1);
  if (priority < 0) {
    return;
  }
  if (type_of(message.properties) == MessageType::priority) {
    message.queue_id = static_cast<int32_t>(std::min<int64_t>(priority, std::max(topic.write_queues - 1, 0)));
  } else {
    message.properties.erase("_SYS_MSG_PRIORITY_");
  }
}

}  // namespace

void mark_arrival(const Broker& broker, Properties& properties) {
  if (broker.model.dialect.completes_properties) {
    properties.set("MSG_REGION", broker.settings.region);
    properties.set("TRACE_ON", broker.settings.trace_on ? "true" : "false");
  }
}

const TopicConfig& admit(Broker& broker, const Message& message, const SendOptions& options) {
  const TopicConfig* topic = broker.find_topic(message.topic);
  // Otherwise only routes keep producers away from what is read-only.
  if (!permission::writable(broker.settings.permission) && topic != nullptr && topic->ordered) {
    refuse_read_only(broker);
  }
  if (topic == nullptr) {
    check_topic_name(message.topic);
  }
  if (std::ranges::count(closed_topics, message.topic) != 0) {
    throw Refusal(Code::no_permission, fmt::format("Sending message to topic[{}] is forbidden.", message.topic));
  }
  if (topic == nullptr) {
    topic = &create_on_first_send(broker, message.topic, options);
  }
  if (message.queue_id >= std::max(topic->read_queues, topic->write_queues)) {
    throw Refusal(Code::invalid_parameter,
                  fmt::format("request queueId[{}] is illegal, {} Producer: {}", message.queue_id,
                              as_java_prints(*topic), message.born_host.to_string()));
  }
  return *topic;
}

int32_t choose_queue(Broker& broker, const TopicConfig& topic, int32_t requested) {
  return requested >= 0 ? requested : any_queue_of(broker, topic.write_queues);
}

Receipt send(Broker& broker, Message message, const SendOptions& options) {
  const TopicConfig& topic = admit(broker, message, options);
  const Dialect& dialect = broker.model.dialect;
  Properties& properties = message.properties;
  message.queue_id = choose_queue(broker, topic, message.queue_id);
  message.sys_flag |= topic.multi_tag ? sys_flag::multi_tags : 0;
  Receipt receipt{.queue_id = message.queue_id};

  const bool is_retry = message.topic.starts_with(retry_prefix);
  if (is_retry) {
    const GroupConfig& group = group_for_retry(broker, std::string_view(topic.name).substr(retry_prefix.size()));
    const int64_t retries = int64_t{message.reconsume_times} + (dialect.retry_send_at_limit_is_dead ? 1 : 0);
    if (retries > group.retry_limit(options.max_retries) ||
        (options.group_is_orderly && dialect.retry_send_of_locking_group_is_dead)) {
      turn_to_dead_letter(broker, message, group.name);
      dialect.completes_properties ? properties.set("DELAY", "-1") : properties.erase("DELAY");
    }
  }
  properties.erase("POP_CK");
  if (!dialect.completes_properties && !is_transactional(properties) && !(to_integer(properties.get("DELAY")) > 0)) {
    properties.erase("WAIT");
  }
  if (dialect.completes_properties && properties.get("UNIQ_KEY").empty()) {
    properties.set("UNIQ_KEY", broker.model.new_message_id());
  }
  if (const std::string_view lite_topic = properties.get("__LITE_TOPIC");
      !lite_topic.empty() && dialect.has_attributes && broker.has_lite_topics()) {
    properties.set("INNER_MULTI_DISPATCH", lite_queue_name(topic.name, lite_topic));
  }
  if (!is_retry && dialect.has_attributes) {
    apply_priority(message, topic);
    receipt.queue_id = message.queue_id;
  }
  mark_arrival(broker, properties);
  properties.set("CLUSTER", broker.model.settings.cluster_name);

  // A committed message that a consumer sends back still says that it is transactional.
  const bool sent_back = message.reconsume_times > 0 && to_integer(properties.get("DELAY")) > 0;
  if (is_transactional(properties) && !sent_back) {
    receipt.stored = broker.transactions.prepare(std::move(message));
    return receipt;
  }
  receipt.stored = broker.put(std::move(message));
  if (receipt.stored->topic == timer_topic && !is_retry) {
    const Properties& kept = receipt.stored->properties;
    receipt.recall_handle = RecallHandle{topic.name, broker.name, to_integer(kept.get("TIMER_OUT_MS")).value_or(0) + 1,
                                         std::string(kept.get("UNIQ_KEY"))}
                                .encode();
  }
  return receipt;
}

std::vector<MessagePtr> send_batch(Broker& broker, const Message& envelope, std::vector<Message> parts,
                                   const SendOptions& options) {
  const TopicConfig& topic = admit(broker, envelope, options);
  if (broker.model.dialect.checks_batches_first && envelope.topic.starts_with(retry_prefix)) {
    throw Refusal(Code::message_illegal, "batch request does not support retry group " + envelope.topic);
  }
  const int32_t queue_id = choose_queue(broker, topic, envelope.queue_id);
  if ((!broker.model.dialect.checks_batches_first &&
       std::cmp_greater(envelope.body.size(), broker.settings.max_message_size)) ||
      (envelope.sys_flag & sys_flag::transaction_mask) != 0 || to_integer(envelope.properties.get("DELAY")) > 0) {
    broker.refuse_illegal_message();
  }
  for (Message& part : parts) {
    if (broker.model.dialect.copies_batch_properties) {
      Properties appended = envelope.properties;
      appended.set("CLUSTER", broker.model.settings.cluster_name);
      const std::string& own = part.properties.encoded();
      part.properties = Properties(own + (own.empty() || own.ends_with('\x02') ? "" : "\x02") + appended.encoded());
    }
    part.topic = envelope.topic;
    part.queue_id = queue_id;
    part.sys_flag = envelope.sys_flag | (topic.multi_tag ? sys_flag::multi_tags : 0);
    part.reconsume_times = envelope.reconsume_times;
    part.born_ms = envelope.born_ms;
    part.born_host = envelope.born_host;
  }
  return broker.put_batch(std::move(parts));
}

void send_back(Broker& broker, const SendBack& request) {
  const GroupConfig& group = group_for_retry(broker, request.group);
  if (!permission::writable(broker.settings.permission)) {
    refuse_read_only(broker);
  }
  if (group.retry_queues <= 0) {
    return;
  }
  const TopicConfig& retries = broker.ensure_topic(retry_topic(group.name), group.retry_queues);
  if (!permission::writable(retries.permission)) {
    throw Refusal(Code::no_permission, fmt::format("the topic[{}] sending message is forbidden", retries.name));
  }
  const MessagePtr original = broker.store.at_log_offset(request.log_offset);
  if (!original) {
    throw Refusal(Code::system_error, fmt::format("look message by offset failed, {}", request.log_offset));
  }

  Message copy = *original;
  if (!copy.properties.find("RETRY_TOPIC")) {
    copy.properties.set("RETRY_TOPIC", original->topic);
  }
  if (copy.properties.get("ORIGIN_MESSAGE_ID").empty()) {
    copy.properties.set("ORIGIN_MESSAGE_ID", request.offset_id);
  }
  copy.properties.set("WAIT", "false");
  copy.prepared_offset = 0;
  const int64_t retried = original->reconsume_times;
  copy.reconsume_times = static_cast<int32_t>(retried + 1);
  if (retried >= group.retry_limit(request.max_retries) || request.delay_level < 0) {
    turn_to_dead_letter(broker, copy, group.name);
    copy.properties.set("DELAY", "0");
  } else {
    copy.topic = retries.name;
    copy.queue_id = any_queue_of(broker, group.retry_queues);
    copy.properties.set("DELAY", std::to_string(request.delay_level != 0 ? request.delay_level : 3 + retried));
  }
  try {
    broker.put(std::move(copy));
  } catch (const Refusal& refused) {
    throw Refusal(Code::system_error,
                  refused.code() == Code::service_not_available ? "SERVICE_NOT_AVAILABLE" : "PROPERTIES_SIZE_EXCEEDED");
  }
}

Message message_to_verify(Broker& broker, std::string topic, const std::string& body, std::string_view tag) {
  Message message{.topic = std::move(topic), .body = Bytes(body.empty() ? "verify" : body)};
  message.properties.set("UNIQ_KEY", broker.model.new_message_id());
  if (!tag.empty()) {
    message.properties.set("TAGS", tag);
  }
  message.born_ms = message.stored_ms = broker.model.now();
  message.born_host = message.store_host = broker.store_host();
  return message;
}

}  // namespace rmqconform::model
