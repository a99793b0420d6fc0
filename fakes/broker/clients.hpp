#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "fakes/model/broker.hpp"
#include "fakes/wire/service.hpp"

namespace rmqconform::broker {

using Peer = std::shared_ptr<wire::RemotingPeer>;

struct Client {
  std::string id;
  Peer peer;  // Null for a silent member that a command added.
  std::string language;
  int32_t version = 0;
  int64_t heard_ms = 0;
};

struct Subscription {
  std::string expression;
  std::string type;  // "TAG" or "SQL92"
  int64_t version = 0;
  std::optional<model::Filter> filter;  // Nothing if the expression does not parse.
};

// Throws model::Refusal if the expression does not parse. An empty type is "TAG".
model::Filter compile_filter(std::string_view type, std::string_view expression);

struct ConsumerGroup {
  std::string consume_type = "CONSUME_PASSIVELY";
  std::string message_model = "CLUSTERING";
  std::string start_from = "CONSUME_FROM_LAST_OFFSET";
  int64_t fingerprint = 0;                          // Of the last heartbeat, in its second version.
  model::SortedByName<Subscription> subscriptions;  // By topic.
  model::SortedByName<Client> members;              // By client id.

  bool is_broadcast() const { return message_model == "BROADCASTING"; }
};

// The remoting clients that have sent one node a heartbeat.
class Clients {
 public:
  explicit Clients(model::Broker& broker) : broker_(broker) {}

  // `declared` has no members. Tells the group if its members or its topics change.
  void add_consumer(std::string_view group, const Client& client, ConsumerGroup declared, bool with_subscriptions);
  void add_silent_member(std::string_view group, const std::string& client_id);
  void remove_consumer(std::string_view group, std::string_view client_id);
  void add_producer(std::string_view group, const Client& client);
  void remove_producer(std::string_view group, std::string_view client_id);
  void disconnected(const wire::RemotingPeer& peer);
  void clear();
  void remove_silent_members();

  const ConsumerGroup* consumers(std::string_view group) const { return model::find_named(consumers_, group); }
  const model::SortedByName<ConsumerGroup>& consumer_groups() const { return consumers_; }
  const Subscription* subscription(std::string_view group, std::string_view topic) const;
  const model::SortedByName<model::SortedByName<Client>>& producer_groups() const { return producers_; }
  const Client* next_producer(std::string_view group);  // Each in turn.
  const Client* find_producer(std::string_view client_id) const;

  // A copy, since writing to a member may close its connection.
  std::vector<Client> connected_members(std::string_view group) const;
  int64_t tell_members_changed(std::string_view group) const;  // Returns how many were told.

  // Held polls end with their connection.
  void hold(const wire::RemotingPeer& peer, model::Waiters::Id poll);
  void release(const wire::RemotingPeer& peer, model::Waiters::Id poll);
  // Topics that open connections have pulled, and so hold offsets of.
  void note_reader(const wire::RemotingPeer& peer, std::string_view topic);
  void add_topics_being_read(std::set<std::string, std::less<>>& topics) const;

 private:
  struct Connection {
    std::set<std::string> consumer_groups;
    std::set<std::string> producer_groups;
    std::set<model::Waiters::Id> polls;
    std::set<std::string, std::less<>> topics_read;
  };
  void changed(std::string_view group) const;

  model::Broker& broker_;
  model::SortedByName<ConsumerGroup> consumers_;
  model::SortedByName<model::SortedByName<Client>> producers_;
  std::map<const wire::RemotingPeer*, Connection> connections_;
  size_t producer_turn_ = 0;
};

}  // namespace rmqconform::broker
