#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <vector>

#include "base/json.hpp"
#include "fakes/journal/exchange.hpp"

namespace rmqconform {

// Something that happened off the wire: a step, a driver's result or callback, a connection opening or closing.
struct Event {
  uint64_t seq = 0;
  int64_t time_us = 0;
  JsonObject fields;  // `event` names its kind.
};

struct JournalLimits {
  size_t entries = 500'000;
  size_t bytes = size_t{256} << 20U;
};

// What happened, in order. Past its limits it forgets the oldest entries and counts them. Safe from any thread.
class Journal {
 public:
  explicit Journal(JournalLimits limits = {}) : limits_(limits) {}

  // Both give the entry its place in the order, and return it.
  uint64_t add(Exchange exchange);
  uint64_t add(JsonObject event, int64_t time_us);
  // Changes the exchange at `seq`, if it is still here. One that stops being open gets its reply_seq.
  void update(uint64_t seq, const std::function<void(Exchange&)>& change);
  void clear();

  struct Changes {
    std::vector<Exchange> exchanges;  // Those that began or changed after the given place, in order of their start.
    std::vector<Event> events;
    uint64_t last_seq = 0;
    uint64_t lost = 0;         // Entries forgotten since the last clear().
    bool missed_some = false;  // Something that happened after the given place is forgotten.
  };
  Changes since(uint64_t seq) const;
  // Whether an entry that began or ended after `seq` is forgotten. This copies nothing.
  bool has_forgotten_after(uint64_t seq) const;
  // Returns false if the deadline came before anything happened after `seq`.
  bool wait_past(uint64_t seq, std::chrono::steady_clock::time_point deadline) const;

 private:
  void forget_oldest();

  JournalLimits limits_;
  mutable std::mutex mutex_;
  mutable std::condition_variable changed_;
  std::deque<Exchange> exchanges_;
  std::deque<Event> events_;
  std::deque<std::pair<uint64_t, uint64_t>> changes_;  // When and which, so that since() need not scan.
  uint64_t last_seq_ = 0;
  uint64_t cleared_at_ = 0;
  uint64_t last_forgotten_ = 0;  // The latest place of a forgotten entry, or of a change to one.
  uint64_t lost_ = 0;
  size_t bytes_ = 0;
};

}  // namespace rmqconform
