#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "fakes/model/config.hpp"
#include "fakes/model/delays.hpp"
#include "fakes/model/lite_subscriptions.hpp"
#include "fakes/model/pop_polls.hpp"
#include "fakes/model/refusal.hpp"
#include "fakes/model/store.hpp"
#include "fakes/model/transactions.hpp"
#include "fakes/model/waiters.hpp"

namespace rmqconform::model {

class Model;

// A master and its slaves, which never lag and so share one state. Requests that clients send are in sending.hpp.
class Broker {
 public:
  Broker(Model& owner, std::string broker_name, std::vector<Address> node_addresses, Address ip_and_port);

  Model& model;
  const std::string name;
  const std::vector<Address> addresses;  // By broker id, so the master's is first.
  std::optional<Address> advertised;     // Replaces the master's address in routes.
  std::vector<std::string> proxies;      // The proxy nodes that gRPC routes name; none for the one that was asked.
  BrokerSettings settings;
  Accounts accounts;
  std::vector<std::string> trusted_addresses;  // On 4.x, clients at these need no signature.
  bool write_wiped = false;                    // The NameServers route its queues as read-only.
  Store store;
  Waiters waiters;
  Delays delays;
  Transactions transactions;
  Pops pops{*this};
  PopPolls pop_polls{pops, waiters};
  LiteSubscriptions lite_subscriptions{*this};

  const Address& store_host() const { return store_host_; }
  // Whether the feature is on. `use`, such as "an SQL92 filter", is for the warning about one that is on only by
  // default.
  bool may_use(Switch BrokerSettings::* feature, std::string_view use);
  bool has_lite_topics();
  bool requires_signatures() const { return settings.authentication && !accounts.empty(); }
  // Creates the topics that the settings call for, such as TBW102.
  void apply_settings();

  const TopicConfig* find_topic(std::string_view topic) const { return find_named(topics_, topic); }
  const ByName<TopicConfig>& topics() const { return topics_; }
  const TopicConfig& set_topic(TopicConfig config);
  // The topic as it is, or else a new one with that many queues.
  const TopicConfig& ensure_topic(std::string_view topic, int32_t queues);
  void delete_topic(std::string_view topic);
  bool is_system_topic(std::string_view topic) const;
  const std::vector<std::string>& system_topics() const { return system_topics_; }

  const GroupConfig* find_group(std::string_view group) const { return find_named(groups_, group); }
  // As a request finds a group: created if the settings allow and the name is legal, or else null.
  const GroupConfig* find_or_create_group(std::string_view group);
  const SortedByName<GroupConfig>& groups() const { return groups_; }
  const GroupConfig& set_group(GroupConfig config);
  void delete_group(std::string_view group);

  // Stores a message that needs no permission, such as a retry, or keeps it for later if it asks for a delay.
  // Throws Refusal if it is too large or the store is full.
  MessagePtr put(Message message);
  // Stores the message as it is, even past the store's limit, and wakes polls. For copies of what was accepted before.
  // See Store::append for `redelivered_to`.
  MessagePtr append(Message message, const Store::Redelivery& redelivered_to = {});
  // Stores all or none, and only then wakes polls.
  std::vector<MessagePtr> put_batch(std::vector<Message> messages);
  // Throws Refusal if the message is too large or the store is full.
  void require_room(const Message& message);

  // Stores a group's offset, and has its next read start there, whatever the consumer asks for.
  void reset_offset(std::string_view group, std::string_view topic, int32_t queue_id, int64_t offset);

  // Back to a new broker's state, but for its waiters. See Store::clear.
  void reset(const std::function<bool(std::string_view topic)>& in_use);
  void end_properties(Properties& properties) const;  // With or without a last separator, as this server does.
  // The store's answer to a message that it cannot hold.
  [[noreturn]] void refuse_illegal_message() const;

 private:
  void add_system_configs();
  MessagePtr stamp_and_store(Message message, const Store::Redelivery& redelivered_to = {});
  void wake_readers(const Message& stored);
  void require_room(int64_t count, int64_t record_bytes);
  void check_size(const Message& message) const;

  Address store_host_;
  ByName<TopicConfig> topics_;
  std::vector<std::string> system_topics_;
  SortedByName<GroupConfig> groups_;
};

}  // namespace rmqconform::model
