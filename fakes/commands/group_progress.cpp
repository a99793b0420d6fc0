// The `groups` command: each consumer group's members, and what it has still to consume.
#include <set>

#include "fakes/commands/fake_servers.hpp"
#include "fakes/commands/handlers.hpp"

namespace rmqconform::commands {
namespace {

class GroupProgress {
 public:
  // With a `topic`, only that topic counts, and the group need not have read it yet.
  GroupProgress(const FakeServers& servers, const std::vector<proxy::ConnectedClient>& grpc_clients, std::string name,
                const std::string& topic)
      : name_(std::move(name)) {
    for (const auto& [node_name, node] : servers.brokers) {
      add_remoting_members(node.clients.consumers(name_));
    }
    for (const proxy::ConnectedClient& client : grpc_clients) {
      if (client.group == name_) {
        members_.insert(client.id);
        topics_.insert(client.topics.begin(), client.topics.end());
      }
    }
    if (!topic.empty()) {
      topics_ = {topic};
    }
    for (const model::Broker& holder : servers.model.brokers) {
      add_topics_with_offsets(holder, topic.empty());
    }
    for (const model::Broker& holder : servers.model.brokers) {
      add_queues(holder);
    }
  }

  JsonObject to_json() && {
    JsonObject fields{{"name", name_},
                      {"members", JsonArray(members_.begin(), members_.end())},
                      {"topics", JsonArray(topics_.begin(), topics_.end())},
                      {"lag", lag_},
                      {"unacked", unacked_},
                      {"retrying", retrying_},
                      {"dead_letters", dead_letters_},
                      {"caught_up", !topics_.empty() && lag_ + unacked_ + retrying_ == 0}};
    fields["queues"] = std::move(queues_);
    return fields;
  }

 private:
  void add_remoting_members(const broker::ConsumerGroup* consumers) {
    if (consumers == nullptr) {
      return;
    }
    is_broadcast_ = consumers->is_broadcast();
    for (const auto& [id, client] : consumers->members) {
      members_.insert(id);
    }
    for (const auto& [topic, subscription] : consumers->subscriptions) {
      if (!topic.starts_with(model::retry_prefix)) {
        topics_.insert(topic);
      }
    }
  }

  // A group that says what it subscribes to is not held to what it once read.
  void add_topics_with_offsets(const model::Broker& holder, bool wanted) {
    uses_offsets_ = uses_offsets_ || (wanted && topics_.empty());
    if (!uses_offsets_) {
      return;
    }
    for (const auto& [topic, config] : holder.topics()) {
      if (!topic.starts_with(model::retry_prefix) &&
          std::ranges::any_of(holder.store.queues(topic),
                              [&](const auto& entry) { return entry.second.groups().contains(name_); })) {
        topics_.insert(topic);
      }
    }
    if (const model::GroupConfig* config = holder.find_group(name_);
        config != nullptr && !config->lite_parent().empty()) {
      topics_.emplace(config->lite_parent());
    }
  }

  void add_queues(const model::Broker& holder) {
    const model::GroupConfig* config = holder.find_group(name_);
    std::set<std::string> read = {model::retry_topic(name_)};
    for (const std::string& topic : topics_) {
      if (config != nullptr && config->lite_parent() == topic) {
        add_lite_queues(holder, topic);
      } else {
        read.insert({topic, model::pop_retry_topic(name_, topic)});
      }
    }
    for (const std::string& topic : read) {
      const model::TopicConfig* known = holder.find_topic(topic);
      for (int32_t id = 0; known != nullptr && id < known->read_queues; ++id) {
        add_queue(holder, topic, id, !topic.starts_with(model::retry_prefix));
      }
    }
    unacked_ += holder.pops.hidden_from(name_);
    retrying_ += holder.delays.waiting_for(model::retry_topic(name_));
    dead_letters_ += holder.store.queue(model::dead_letter_topic(name_), 0).size();
  }

  void add_lite_queues(const model::Broker& holder, const std::string& parent) {
    auto subscribers = holder.lite_subscriptions.subscribers();
    std::erase_if(subscribers, [&](const auto* subscriber) { return subscriber->group != name_; });
    const std::string prefix = model::lite_queue_name(parent, "");
    for (const auto& [queue_name, queues] : holder.store.topics()) {
      const auto reads = [&, &wanted = queue_name](const auto* subscriber) { return subscriber->reads(wanted); };
      if (queue_name.starts_with(prefix) &&
          (subscribers.empty() ? holder.store.queue(queue_name, 0).groups().contains(name_)
                               : std::ranges::any_of(subscribers, reads))) {
        add_queue(holder, queue_name, 0, false);
      }
    }
  }

  void add_queue(const model::Broker& holder, const std::string& topic, int32_t queue_id, bool is_listed_when_done) {
    constexpr size_t most_listed = 4096;
    const model::Queue& queue = holder.store.queue(topic, queue_id);
    const model::Progress* progress = model::find_named(queue.groups(), name_);
    std::optional<int64_t> offset;
    if (progress != nullptr) {
      offset = is_broadcast_ ? progress->pulled : progress->committed;  // Broadcast consumers commit nothing.
    }
    const int64_t lag = queue.count_from(offset.value_or(0), name_);
    lag_ += lag;
    if ((is_listed_when_done || lag > 0) && queues_.size() < most_listed) {
      JsonObject listed = listed_offset(topic, holder.name, queue_id, offset.value_or(-1), queue.max_offset());
      listed["lag"] = lag;
      queues_.push_back(std::move(listed));
    }
  }

  std::string name_;
  std::set<std::string> members_;
  std::set<std::string> topics_;
  bool uses_offsets_ = false;
  bool is_broadcast_ = false;
  JsonArray queues_;
  int64_t lag_ = 0;
  int64_t unacked_ = 0;
  int64_t retrying_ = 0;
  int64_t dead_letters_ = 0;
};

}  // namespace

Json list_groups(FakeServers& servers, const Json& arguments) {
  std::set<std::string> names;
  if (has(arguments, "group")) {
    require_group(servers.model, text(arguments, "group"));
    names.insert(text(arguments, "group"));
  }
  for (const model::Broker& holder : servers.model.brokers) {
    for (const auto& [name, config] : holder.groups()) {
      if (!has(arguments, "group") && !model::is_system_group(name)) {
        names.insert(name);
      }
    }
  }
  if (has(arguments, "topic")) {
    brokers_with_topic(servers.model, arguments, "topic");
  }
  const std::vector<proxy::ConnectedClient> grpc_clients = servers.proxies.clients();
  JsonArray listed;
  for (const std::string& name : names) {
    listed.push_back(GroupProgress(servers, grpc_clients, name, text(arguments, "topic")).to_json());
  }
  return listed;
}

}  // namespace rmqconform::commands
