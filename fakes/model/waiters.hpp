#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/timeline.hpp"
#include "fakes/model/names.hpp"

namespace rmqconform::model {

constexpr int32_t any_queue = -1;

// One broker's long polls.
class Waiters {
 public:
  using Id = uint64_t;
  // Returns whether it answered the poll. With `last_chance` it must, and is not called again.
  using Attempt = std::function<bool(bool last_chance)>;

  explicit Waiters(Timeline& timeline) : timeline_(timeline) {}
  ~Waiters();
  Waiters(const Waiters&) = delete;
  Waiters& operator=(const Waiters&) = delete;

  // Calls `attempt` whenever one of the topics is notified, oldest waiter first, and at the timeout; never from here.
  Id add(std::vector<std::string> topics, int32_t queue_id, int64_t timeout_ms, Attempt attempt);
  void cancel(Id id);  // Does nothing for one that has ended.
  // Every put calls this, for a lite message with both its parent and its lite queue. An attempt may call it too.
  void notify(std::string_view topic, int32_t queue_id = any_queue);
  void expire_all();
  // Ends all waits now, and later ones after a short pause.
  void end_polls();
  size_t size() const { return waiters_.size(); }

 private:
  struct Waiter {
    std::vector<std::string> topics;
    int32_t queue_id;
    Timeline::Timer timer;
    std::shared_ptr<Attempt> attempt;
  };
  void expire(Id id);

  Timeline& timeline_;
  std::map<Id, Waiter> waiters_;
  ByName<std::map<int32_t, std::set<Id>>> by_topic_;
  std::deque<Id> woken_;
  Id last_id_ = 0;
  bool waking_ = false;
  bool ended_ = false;
};

}  // namespace rmqconform::model
