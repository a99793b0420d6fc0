#include "fakes/model/broker.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "fakes/model/model.hpp"

namespace rmqconform::model {

Broker::Broker(Model& owner, std::string broker_name, std::vector<Address> node_addresses, Address ip_and_port)
    : model(owner),
      name(std::move(broker_name)),
      addresses(std::move(node_addresses)),
      store(owner.settings.limits.store_bytes),
      waiters(owner.timeline),
      delays(*this),
      transactions(*this),
      store_host_(std::move(ip_and_port)) {
  add_system_configs();
}

void Broker::add_system_configs() {
  settings = model.settings.broker;
  accounts = model.settings.accounts;
  const std::string& cluster = model.settings.cluster_name;
  system_topics_ = {std::string(auto_create_topic), std::string(abandoned_transaction_topic), "RMQ_SYS_TRACE_TOPIC"};
  const auto add = [&](std::string_view topic, int32_t queues = 1, int32_t bits = permission::read_write) {
    system_topics_.emplace_back(topic);
    set_topic({.name = std::string(topic), .read_queues = queues, .write_queues = queues, .permission = bits});
  };
  for (const std::string_view topic : std::initializer_list<std::string_view>{
           "SELF_TEST_TOPIC", "OFFSET_MOVED_EVENT", half_topic, "RMQ_SYS_TRANS_OP_HALF_TOPIC"}) {
    add(topic);
  }
  add("BenchmarkTest", 1024);
  add(schedule_topic, max_delay_level);
  add(cluster, 16, permission::as_template);
  add(name, 1, permission::as_template);
  add(cluster + "_REPLY_TOPIC");
  if (model.dialect.has_system_topics_of_5) {
    system_topics_.emplace_back("CHECKPOINT_TOPIC");
    add("RMQ_SYS_ROCKSDB_TRANS_HALF_TOPIC");
    add("RMQ_SYS_ROCKSDB_TRANS_OP_HALF_TOPIC");
    add(timer_topic);
    add("rmq_sys_REVIVE_LOG_" + cluster, 8);
    add("rmq_sys_SYNC_BROKER_MEMBER_" + name, 1, permission::inherit);
  }
  for (const std::string_view group : system_groups) {
    set_group({.name = std::string(group)});
  }
  apply_settings();
}

void Broker::apply_settings() {
  if (settings.auto_create_topics) {
    set_topic({.name = std::string(auto_create_topic),
               .read_queues = settings.default_queues,
               .write_queues = settings.default_queues,
               .permission = permission::as_template});
  }
  if (settings.trace_topic) {
    ensure_topic(settings.trace_topic_name, 1);
  }
}

bool Broker::may_use(Switch BrokerSettings::* feature, std::string_view use) {
  if (settings.*feature == Switch::on_with_warning) {
    settings.*feature = Switch::on;
    model.warn_once(fmt::format("a client used {}, which a stock broker does not serve: it needs the setting {}", use,
                                key_of(model.dialect.server, feature)));
  }
  return settings.*feature == Switch::on;
}

bool Broker::has_lite_topics() {
  return may_use(&BrokerSettings::lite_queues, "a lite topic") &&
         may_use(&BrokerSettings::multi_dispatch, "a lite topic");
}

bool Broker::is_system_topic(std::string_view topic) const {
  return topic.starts_with("rmq_sys_") || std::ranges::count(system_topics_, topic) != 0;
}

const TopicConfig& Broker::set_topic(TopicConfig config) {
  TopicConfig& kept = topics_[config.name];
  kept = std::move(config);
  return kept;
}

const TopicConfig& Broker::ensure_topic(std::string_view topic, int32_t queues) {
  const TopicConfig* found = find_topic(topic);
  return found != nullptr ? *found
                          : set_topic({.name = std::string(topic), .read_queues = queues, .write_queues = queues});
}

void Broker::delete_topic(std::string_view topic) {
  const std::string doomed(topic);
  topics_.erase(doomed);
  pops.forget_topic(doomed);
  store.delete_topic(doomed);
}

const GroupConfig* Broker::find_or_create_group(std::string_view group) {
  const GroupConfig* found = find_group(group);
  if (found != nullptr || !(settings.auto_create_groups || group.starts_with("CID_RMQ_SYS_"))) {
    return found;
  }
  try {
    if (model.dialect.checks_group_names) {
      check_group_name(group);
    }
  } catch (const Refusal&) {
    return nullptr;
  }
  return &set_group({.name = std::string(group)});
}

const GroupConfig& Broker::set_group(GroupConfig config) {
  GroupConfig& kept = groups_[config.name];
  kept = std::move(config);
  return kept;
}

void Broker::delete_group(std::string_view group) {
  pops.forget_group(group);
  groups_.erase(std::string(group));
}

void Broker::refuse_illegal_message() const {
  throw Refusal(Code::message_illegal,
                fmt::format("the message is illegal, maybe msg body or properties length not matched. msg body "
                            "length limit {}B, msg properties length limit 32KB.",
                            settings.max_message_size));
}

void Broker::check_size(const Message& message) const {
  if (std::cmp_greater(message.body.size(), settings.max_message_size) ||
      message.properties.encoded().size() > INT16_MAX) {
    refuse_illegal_message();
  }
}

void Broker::require_room(int64_t count, int64_t record_bytes) {
  if (!store.make_room(count, record_bytes)) {
    throw Refusal(Code::service_not_available,
                  "service not available now. It may be caused by one of the following reasons: the broker's disk is "
                  "full [limits.store_bytes is used up by unconsumed messages], messages are put to the slave, message "
                  "store has been shut down, etc.");
  }
}

void Broker::require_room(const Message& message) {
  check_size(message);
  require_room(1, record_size(message));
}

MessagePtr Broker::put(Message message) {
  const auto due_ms = delays.divert(message);
  require_room(message);
  MessagePtr stored = stamp_and_store(std::move(message));
  if (due_ms) {
    delays.deliver_at(*due_ms, stored);
  }
  wake_readers(*stored);
  return stored;
}

MessagePtr Broker::append(Message message, const Store::Redelivery& redelivered_to) {
  store.make_room(1, record_size(message));
  MessagePtr stored = stamp_and_store(std::move(message), redelivered_to);
  wake_readers(*stored);
  return stored;
}

std::vector<MessagePtr> Broker::put_batch(std::vector<Message> messages) {
  int64_t bytes = 0;
  for (const Message& message : messages) {
    check_size(message);
    bytes += record_size(message);
  }
  require_room(std::ssize(messages), bytes);
  std::vector<MessagePtr> stored;
  stored.reserve(messages.size());
  for (Message& message : messages) {
    stored.push_back(stamp_and_store(std::move(message)));
  }
  for (const MessagePtr& message : stored) {
    wake_readers(*message);
  }
  return stored;
}

void Broker::end_properties(Properties& properties) const {
  if (const std::string& encoded = properties.encoded();
      !model.dialect.completes_properties && encoded.ends_with('\x02')) {
    properties = Properties(encoded.substr(0, encoded.size() - 1));
  }
}

MessagePtr Broker::stamp_and_store(Message message, const Store::Redelivery& redelivered_to) {
  end_properties(message.properties);
  message.stored_ms = model.now();
  message.store_host = store_host();
  message.sys_flag &= ~(sys_flag::born_host_v6 | sys_flag::store_host_v6);
  message.sys_flag |= (message.born_host.is_ipv6() ? sys_flag::born_host_v6 : 0) |
                      (message.store_host.is_ipv6() ? sys_flag::store_host_v6 : 0);
  return store.append(std::move(message), redelivered_to);
}

void Broker::wake_readers(const Message& stored) {
  if (const auto lite_queue = stored.properties.find("INNER_MULTI_DISPATCH")) {
    lite_subscriptions.wake(*lite_queue);
    waiters.notify(*lite_queue, 0);
  }
  waiters.notify(stored.topic, stored.queue_id);
}

void Broker::reset_offset(std::string_view group, std::string_view topic, int32_t queue_id, int64_t offset) {
  store.commit(group, topic, queue_id, offset);
  store.progress(group, topic, queue_id).reset_to = offset;
  waiters.notify(topic, queue_id);
}

void Broker::reset(const std::function<bool(std::string_view topic)>& in_use) {
  delays.clear();
  transactions.clear();
  pops.clear();
  store.clear(in_use);
  topics_.clear();
  groups_.clear();
  advertised.reset();
  trusted_addresses.clear();
  write_wiped = false;
  add_system_configs();
}

}  // namespace rmqconform::model
