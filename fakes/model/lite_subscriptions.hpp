#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>
#include <cstdint>
#include <deque>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "fakes/model/config.hpp"

namespace rmqconform::model {

class Broker;

struct LiteOffset {
  enum class Kind : uint8_t { unchanged, max, absolute, back_from_committed };
  Kind kind = Kind::unchanged;
  int64_t value = 0;
};

struct LiteChange {
  std::string client_id;
  std::string group;
  std::string parent;
  std::vector<std::string> lite_topics;
};

// A client that lost a lite topic to another of its exclusive group, and must be told.
struct Eviction {
  std::string client_id;
  std::string lite_topic;

  auto operator<=>(const Eviction&) const = default;
};

// Which clients one broker gives which lite topics. Each client has a list of those that may have something for it,
// so that a poll does not look at the rest. Requests throw Refusal.
class LiteSubscriptions {
 public:
  using Names = std::set<std::string, std::less<>>;
  struct Subscriber {
    std::string client_id;
    std::string group;
    // For a wildcard group, just the prefix that all lite queues of its parent have.
    boost::unordered_flat_set<std::string, NameHash, std::equal_to<>> queues;
    Names evicted;  // Not delivered until the client adds them again, though its full lists may still name them.
    std::deque<std::string> ready;
    boost::unordered_flat_set<std::string_view, NameHash> is_ready;  // Views of the names in `ready`.

    bool reads(std::string_view queue) const;
  };

  explicit LiteSubscriptions(Broker& broker) : broker_(broker) {}

  std::vector<Eviction> add(const LiteChange& change, LiteOffset offset = {});
  void remove(const LiteChange& change);
  std::vector<Eviction> replace(const LiteChange& change);
  void remove_client(std::string_view client_id);

  // Says that this queue may have something to pop. Does nothing unless it is a lite queue with subscribers.
  void wake(std::string_view queue);
  // What Waiters is notified of when the client's list grows.
  static std::string wake_name(std::string_view client_id);
  // Takes a queue off the client's list.
  std::optional<std::string> next_ready(std::string_view client_id);

  std::vector<const Subscriber*> subscribers() const;

 private:
  const GroupConfig& consuming_group(const LiteChange& change);
  Subscriber& subscriber_of(const LiteChange& change);
  // These two return whether anything changed.
  bool subscribe(Subscriber& subscriber, const std::string& queue);
  bool unsubscribe(Subscriber& subscriber, std::string queue);
  std::vector<std::string> evict_others(const Subscriber& newcomer, const std::string& queue, const GroupConfig& group);
  void move_offset(const std::string& group, const std::string& queue, LiteOffset offset);
  void mark_ready(Subscriber& subscriber, std::string_view queue);

  Broker& broker_;
  ByName<Subscriber> subscribers_;
  boost::unordered_flat_map<std::string, std::vector<Subscriber*>, NameHash, std::equal_to<>> readers_by_queue_;
  int64_t subscriptions_ = 0;
};

}  // namespace rmqconform::model
