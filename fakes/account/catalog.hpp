#pragma once

#include <set>
#include <string>
#include <vector>

#include "fakes/account/exchange_view.hpp"
#include "fakes/account/tables.hpp"

// The topics, queues and groups that the traffic names.
namespace rmqconform::account {

struct Subscription;
class PullPosition;

struct Topic {
  std::string name;
  Key key = 0;
  std::vector<Subscription*> subscriptions;
  int64_t forgotten = 0;  // Stored messages that have left the message table.
};

struct Queue {
  const Topic* topic = nullptr;
  std::string broker;
  int64_t id = 0;
  Key key = 0;
  int64_t min_offset = no_offset;     // As the broker first gave it.
  int64_t lowest_stored = no_offset;  // Among the sends in the traffic.
  int64_t end = 0;
  bool end_is_known = false;  // The broker gave it, so it is more than how far someone has read.

  void note_end(int64_t offset);
};

struct Group {
  std::string name;
  Key key = 0;
  bool broadcast = false;
  bool has_push_member = false;
  bool has_pull_member = false;
  bool orderly = false;
  int64_t max_retries = 16;
  int64_t forgotten_retries = 0;  // Awaited ones past the limit of those that are kept.
  std::vector<PullPosition*> positions;
};

// An offset that a test has set. An empty broker or a negative queue stands for all.
struct PresetOffset {
  std::string broker;
  int64_t queue = -1;
  int64_t offset = 0;

  bool applies_to(const Queue& to) const {
    return (broker.empty() || broker == to.broker) && (queue < 0 || queue == to.id);
  }
};

// Stands for a message's tag or lite topic.
using Selector = uint32_t;
Selector selector_of(std::string_view name);

// One group on one topic.
struct Subscription {
  Group* group = nullptr;
  Topic* topic = nullptr;
  Key key = 0;
  uint64_t bit = 0;  // In a message's `delivered_to`. Zero after the topic's 64th group.
  std::optional<std::string> expression;
  bool is_sql = false;
  bool may_hide_messages = false;  // A filter, a fault or a cut-off packet may have kept some out of its replies.
  std::set<Selector> tags;
  bool is_lite = false;
  std::set<Selector> lite_topics;
  std::vector<PresetOffset> presets;
  std::vector<PullPosition*> positions;
  int64_t forgotten_done = 0;     // Of the topic's forgotten messages, those that the group had or did not want.
  int64_t forgotten_unacked = 0;  // POP deliveries past the limit of those that are kept.

  // Reads `expression` and `filter`.
  void set_filter(const Json& fields);
  // False also where only the broker can tell, as with an SQL filter.
  bool wants(Selector tag, Selector lite_topic) const;
};

// Each look-up adds what is new. Past the limit it gives null instead.
class Catalog {
 public:
  Topic* topic(std::string_view name);
  Queue* queue(const Topic& topic, std::string_view broker, int64_t id);
  Group* group(std::string_view name);
  Subscription* subscription(std::string_view group_name, std::string_view topic_name);
  // Counts one more thing that is never forgotten, if there is room for it.
  bool make_room();

  bool overflowed() const { return overflowed_; }
  const std::deque<Topic>& topics() const { return topics_.values(); }
  const std::deque<Group>& groups() const { return groups_.values(); }
  const Group* find_group(std::string_view name) const { return groups_.find(key_of(name)); }

 private:
  StableMap<Topic> topics_;
  StableMap<Queue> queues_;
  StableMap<Group> groups_;
  StableMap<Subscription> subscriptions_;
  size_t size_ = 0;
  bool overflowed_ = false;
};

}  // namespace rmqconform::account
