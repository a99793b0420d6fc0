// Differences: members are known by client id, so two connections with one id count once; and a client that stops
// sending heartbeats stays until its connection closes, so that moving the clock evicts nobody.
#include "fakes/broker/clients.hpp"

#include <fmt/core.h>

#include <utility>

#include "fakes/broker/calls.hpp"

namespace rmqconform::broker {
namespace {

// Returns whether the set of topics changed. An expression is replaced only by a later version.
bool merge_subscriptions(model::SortedByName<Subscription>& kept, model::SortedByName<Subscription> declared) {
  bool topics_changed = std::erase_if(kept, [&](const auto& entry) { return !declared.contains(entry.first); }) != 0;
  for (auto& [topic, subscription] : declared) {
    const auto [entry, is_new] = kept.try_emplace(topic, subscription);
    topics_changed = topics_changed || is_new;
    if (subscription.version > entry->second.version) {
      entry->second = std::move(subscription);
    }
  }
  return topics_changed;
}

std::vector<std::string> ids_on(const model::SortedByName<Client>& members, const wire::RemotingPeer& peer) {
  std::vector<std::string> ids;
  for (const auto& [id, client] : members) {
    if (client.peer.get() == &peer) {
      ids.push_back(id);
    }
  }
  return ids;
}

}  // namespace

model::Filter compile_filter(std::string_view type, std::string_view expression) {
  if (type.empty() || type == "TAG") {
    return model::Filter::tags(expression);
  }
  if (type != "SQL92") {
    throw model::Refusal(model::Code::subscription_parse_failed, fmt::format("unknown expression type {}", type));
  }
  return model::Filter::sql(expression);
}

void Clients::add_consumer(std::string_view group, const Client& client, ConsumerGroup declared,
                           bool with_subscriptions) {
  ConsumerGroup& kept = model::entry_named(consumers_, group);
  auto subscriptions = std::exchange(declared.subscriptions, std::move(kept.subscriptions));
  declared.members = std::move(kept.members);
  kept = std::move(declared);
  const bool topics_changed = with_subscriptions && merge_subscriptions(kept.subscriptions, std::move(subscriptions));
  const bool is_new = std::exchange(kept.members[client.id], client).peer != client.peer;
  connections_[client.peer.get()].consumer_groups.emplace(group);
  if (is_new || topics_changed) {
    changed(group);
  }
}

void Clients::add_silent_member(std::string_view group, const std::string& client_id) {
  if (model::entry_named(consumers_, group).members.try_emplace(client_id, Client{client_id, nullptr, "JAVA"}).second) {
    changed(group);
  }
}

void Clients::remove_consumer(std::string_view group, std::string_view client_id) {
  const auto found = consumers_.find(group);
  if (found == consumers_.end() || found->second.members.erase(std::string(client_id)) == 0) {
    return;
  }
  if (found->second.members.empty()) {
    consumers_.erase(found);
  } else {
    changed(group);
  }
}

void Clients::add_producer(std::string_view group, const Client& client) {
  model::entry_named(producers_, group)[client.id] = client;
  connections_[client.peer.get()].producer_groups.emplace(group);
}

void Clients::remove_producer(std::string_view group, std::string_view client_id) {
  const auto found = producers_.find(group);
  if (found != producers_.end() && found->second.erase(std::string(client_id)) != 0 && found->second.empty()) {
    producers_.erase(found);
  }
}

void Clients::disconnected(const wire::RemotingPeer& peer) {
  const auto removed = connections_.extract(&peer);
  if (removed.empty()) {
    return;
  }
  for (const model::Waiters::Id poll : removed.mapped().polls) {
    broker_.waiters.cancel(poll);
  }
  for (const std::string& group : removed.mapped().producer_groups) {
    const auto* members = model::find_named(producers_, group);
    for (const std::string& id : members != nullptr ? ids_on(*members, peer) : std::vector<std::string>()) {
      remove_producer(group, id);
    }
  }
  for (const std::string& group : removed.mapped().consumer_groups) {
    const ConsumerGroup* known = consumers(group);
    for (const std::string& id : known != nullptr ? ids_on(known->members, peer) : std::vector<std::string>()) {
      remove_consumer(group, id);
    }
  }
}

void Clients::clear() {
  consumers_.clear();
  producers_.clear();
}

void Clients::remove_silent_members() {
  std::vector<std::pair<std::string, std::string>> silent;
  for (const auto& [name, group] : consumers_) {
    for (const auto& [id, client] : group.members) {
      if (!client.peer) {
        silent.emplace_back(name, id);
      }
    }
  }
  for (const auto& [group, id] : silent) {
    remove_consumer(group, id);
  }
}

const Subscription* Clients::subscription(std::string_view group, std::string_view topic) const {
  const ConsumerGroup* known = consumers(group);
  return known != nullptr ? model::find_named(known->subscriptions, topic) : nullptr;
}

const Client* Clients::next_producer(std::string_view group) {
  const auto* members = model::find_named(producers_, group);
  if (members == nullptr) {
    return nullptr;
  }
  return &std::next(members->begin(), static_cast<ptrdiff_t>(producer_turn_++ % members->size()))->second;
}

const Client* Clients::find_producer(std::string_view client_id) const {
  for (const auto& [group, members] : producers_) {
    if (const Client* found = model::find_named(members, client_id)) {
      return found;
    }
  }
  return nullptr;
}

std::vector<Client> Clients::connected_members(std::string_view group) const {
  std::vector<Client> connected;
  if (const ConsumerGroup* known = consumers(group)) {
    for (const auto& [id, client] : known->members) {
      if (client.peer) {
        connected.push_back(client);
      }
    }
  }
  return connected;
}

int64_t Clients::tell_members_changed(std::string_view group) const {
  wire::Frame notice{.code = wire::code_of("NOTIFY_CONSUMER_IDS_CHANGED"), .oneway = true};
  notice.set("consumerGroup", group);
  const std::vector<Client> members = connected_members(group);
  for (const Client& member : members) {
    notify(broker_.model, *member.peer, notice);
  }
  return std::ssize(members);
}

void Clients::changed(std::string_view group) const {
  const model::GroupConfig* config = broker_.find_group(group);
  if (broker_.settings.notify_members && (config == nullptr || config->notify_members) &&
      !consumers(group)->is_broadcast()) {
    tell_members_changed(group);
  }
}

void Clients::hold(const wire::RemotingPeer& peer, model::Waiters::Id poll) {
  connections_[&peer].polls.insert(poll);
}

void Clients::release(const wire::RemotingPeer& peer, model::Waiters::Id poll) {
  if (const auto found = connections_.find(&peer); found != connections_.end()) {
    found->second.polls.erase(poll);
  }
}

void Clients::note_reader(const wire::RemotingPeer& peer, std::string_view topic) {
  auto& topics = connections_[&peer].topics_read;
  if (!topics.contains(topic)) {
    topics.emplace(topic);
  }
}

void Clients::add_topics_being_read(std::set<std::string, std::less<>>& topics) const {
  for (const auto& [peer, connection] : connections_) {
    topics.insert(connection.topics_read.begin(), connection.topics_read.end());
  }
}

}  // namespace rmqconform::broker
