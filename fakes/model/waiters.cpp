#include "fakes/model/waiters.hpp"

#include <algorithm>

namespace rmqconform::model {

Waiters::~Waiters() {
  for (const auto& [id, waiter] : waiters_) {
    timeline_.cancel(waiter.timer);
  }
}

Waiters::Id Waiters::add(std::vector<std::string> topics, int32_t queue_id, int64_t timeout_ms, Attempt attempt) {
  constexpr int64_t pause_when_ended_ms = 100;
  constexpr int64_t longest_wait_ms = int64_t{365} * 24 * 3600 * 1000;
  const Id id = ++last_id_;
  for (const std::string& topic : topics) {
    by_topic_[topic][queue_id].insert(id);
  }
  const int64_t wait_ms = std::clamp<int64_t>(timeout_ms, 0, ended_ ? pause_when_ended_ms : longest_wait_ms);
  waiters_.emplace(id, Waiter{std::move(topics), queue_id, timeline_.after(wait_ms, [this, id] { expire(id); }),
                              std::make_shared<Attempt>(std::move(attempt))});
  return id;
}

void Waiters::cancel(Id id) {
  const auto removed = waiters_.extract(id);
  if (removed.empty()) {
    return;
  }
  const Waiter& waiter = removed.mapped();
  timeline_.cancel(waiter.timer);
  for (const std::string& topic : waiter.topics) {
    auto& by_queue = by_topic_[topic];
    by_queue[waiter.queue_id].erase(id);
    if (by_queue[waiter.queue_id].empty()) {
      by_queue.erase(waiter.queue_id);
    }
    if (by_queue.empty()) {
      by_topic_.erase(topic);
    }
  }
}

void Waiters::expire(Id id) {
  const auto found = waiters_.find(id);
  if (found != waiters_.end()) {
    const auto attempt = found->second.attempt;
    cancel(id);
    (*attempt)(true);
  }
}

void Waiters::notify(std::string_view topic, int32_t queue_id) {
  const auto* by_queue = find_named(by_topic_, topic);
  if (by_queue == nullptr) {
    return;
  }
  const auto already_woken = std::ssize(woken_);
  for (const auto& [watched, ids] : *by_queue) {
    if (watched == queue_id || watched == any_queue || queue_id == any_queue) {
      woken_.insert(woken_.end(), ids.begin(), ids.end());
    }
  }
  std::sort(woken_.begin() + already_woken, woken_.end());
  if (waking_) {
    return;
  }
  const std::unique_ptr<bool, void (*)(bool*)> reset_on_exit(&waking_, [](bool* waking) { *waking = false; });
  waking_ = true;
  while (!woken_.empty()) {
    const Id id = woken_.front();
    woken_.pop_front();
    const auto found = waiters_.find(id);
    // The attempt may cancel its own waiter.
    if (const auto attempt = found == waiters_.end() ? nullptr : found->second.attempt; attempt && (*attempt)(false)) {
      cancel(id);
    }
  }
}

void Waiters::end_polls() {
  ended_ = true;
  expire_all();
}

void Waiters::expire_all() {
  const Id newest = last_id_;
  while (!waiters_.empty() && waiters_.begin()->first <= newest) {
    expire(waiters_.begin()->first);
  }
}

}  // namespace rmqconform::model
