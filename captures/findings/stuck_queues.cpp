// A group is stuck on a queue if its offset stands, with messages waiting, for much longer than its offsets usually do.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/counted.hpp"
#include "captures/findings/detector.hpp"
#include "fakes/account/exchange_view.hpp"

namespace rmqconform::captures {
namespace {

constexpr double times_usual_wait = 4;
constexpr double shortest_stall_ms = 3000;
// Clients commit every 5 s, and first after 10 s. Without a baseline, only a longer stall says something.
constexpr double longest_commit_period_ms = 12'000;

// A time in which a group's offset on one queue stood.
struct Stall {
  int64_t offset = -1;
  double since_ms = 0;     // When a message began to wait; 0 if none does.
  double restated_ms = 0;  // When the group last showed that offset.
  double grown_ms = 0;
  int64_t first_end = 0;
  int64_t end = 0;
  bool was_delivered = false;
  bool has_ended = false;
};

struct GroupPosition {
  std::string node;
  Stall stall;
  double shown_ms = 0;  // When the group last showed an offset.
  int64_t delivered_end = 0;
  double idle_until_ms = 0;  // A poll at the offset found nothing that passes the group's filter.
  bool is_popped = false;
  std::vector<Stall> long_stalls;
};

struct QueueState {
  int64_t end = 0;
  double grown_ms = 0;
  std::map<std::string, GroupPosition, std::less<>> groups;
};

struct GroupState {
  Histogram waits;
  std::set<std::string, std::less<>> unfiltered_topics;
  std::set<std::string, std::less<>> members;
};

class StuckQueueDetector final : public Detector {
 public:
  void add(const Observation& seen) override {
    if (seen.op == "send") {
      add_send(seen);
    } else if (as_text(member(seen.fields, "mode")) == "pop") {
      add_pop(seen);
    } else if (seen.op == "receive" || seen.op == "commit") {
      add_pull_or_commit(seen);
    } else if ((seen.op == "ack" || seen.op == "dead_letter") && seen.answered) {
      add_ack(seen);
    } else if (seen.op == "heartbeat" || seen.op == "members") {
      add_members(seen);
    }
  }

  std::vector<Finding> findings(const Context& context) const override {
    std::vector<Finding> all;
    for (const auto& [key, queue] : queues_) {
      const auto& [topic, broker, id] = key;
      for (const auto& [group, position] : queue.groups) {
        std::vector<Stall> stalls = position.long_stalls;
        stalls.push_back(position.stall);
        for (const Stall& stall : stalls) {
          const double until_ms = stuck_until(stall, position, group, context);
          if (until_ms > 0) {
            const int64_t waiting = stall.end - stall.offset;
            all.push_back(
                {.from_ms = stall.since_ms,
                 .to_ms = until_ms,
                 .count = waiting,
                 .node = position.node,
                 .broker = broker,
                 .topic = topic,
                 .group = group,
                 .queue = id,
                 .text = fmt::format("group {} stayed at offset {} of {} queue {} on {} for {}, with {} waiting; {}",
                                     context.name(group), stall.offset, context.name(topic), id, context.node(broker),
                                     duration_text(until_ms - stall.since_ms), counted(waiting, "message"),
                                     stall.has_ended       ? "then it moved on"
                                     : stall.was_delivered ? "it has the first of them, and has not finished it"
                                                           : "it has not fetched them"),
                 .ops = {"receive", position.is_popped ? "ack" : "commit"},
                 .is_popped = position.is_popped,
                 .was_delivered = stall.was_delivered});
          }
        }
      }
    }
    return all;
  }

 private:
  // 0 if the stall is an ordinary one.
  double stuck_until(const Stall& stall, const GroupPosition& position, const std::string& name,
                     const Context& context) const {
    constexpr int64_t enough_waits = 8;
    static const GroupState unknown;
    const auto found = groups_.find(std::tie(name));
    const GroupState& group = found == groups_.end() ? unknown : found->second;
    const double usual_ms = times_usual_wait * group.waits.percentile(0.9);
    const bool has_baseline = group.waits.count() >= enough_waits && stall.end > stall.first_end;
    const double limit_ms = has_baseline ? std::max(usual_ms, shortest_stall_ms) : longest_commit_period_ms;
    const auto lasts = [&](double until_ms, double least_ms) {
      return stall.since_ms > 0 &&
             until_ms - stall.since_ms - context.outage_ms(position.node, stall.since_ms, until_ms) >= least_ms;
    };
    // A queue that the group no longer asks for may have gone to a member whose traffic is not in the capture.
    const bool sees_all_members = context.has_all_clients && std::ranges::includes(clients_, group.members);
    const bool is_stuck = lasts(stall.restated_ms, limit_ms) ||
                          (position.is_popped && stall.was_delivered && lasts(stall.grown_ms, limit_ms)) ||
                          (!position.is_popped && sees_all_members &&
                           lasts(stall.grown_ms, std::max(limit_ms, longest_commit_period_ms)));
    return is_stuck ? std::max(stall.restated_ms, stall.grown_ms) : 0;
  }

  static void grow(QueueState& queue, int64_t end, double time_ms) {
    if (end <= queue.end) {
      return;
    }
    queue.end = end;
    queue.grown_ms = std::max(queue.grown_ms, time_ms);
    for (auto& [group, position] : queue.groups) {
      Stall& stall = position.stall;
      if (stall.since_ms == 0 && stall.offset >= 0 && end > stall.offset) {
        stall.since_ms = std::max(time_ms, position.idle_until_ms);
        stall.first_end = end;
      }
      stall.end = end;
      stall.grown_ms = queue.grown_ms;
    }
  }

  static GroupPosition& position_in(QueueState& queue, const Observation& seen) {
    auto found = queue.groups.find(seen.group);
    if (found == queue.groups.end()) {
      found = queue.groups.emplace(seen.group, GroupPosition{.node = std::string(seen.node)}).first;
    }
    return found->second;
  }

  void show_offset(QueueState& queue, const Observation& seen, int64_t offset, double time_ms) {
    constexpr size_t most_stalls = 4;
    GroupPosition& position = position_in(queue, seen);
    // A held pull comes here when it ends, so later commits may have overtaken its offset.
    if (time_ms < position.shown_ms) {
      return;
    }
    position.shown_ms = time_ms;
    Stall& stall = position.stall;
    if (offset == stall.offset) {
      stall.restated_ms = time_ms;
      return;
    }
    if (stall.since_ms > 0) {
      const double waited_ms = std::max(0.0, time_ms - stall.since_ms);
      groups_(seen.group).waits.add(waited_ms);
      if (std::max(stall.restated_ms, stall.grown_ms) - stall.since_ms >= shortest_stall_ms) {
        stall.has_ended = true;
        position.long_stalls.push_back(stall);
      }
      if (position.long_stalls.size() > most_stalls) {
        position.long_stalls.erase(std::ranges::min_element(position.long_stalls, {}, [](const Stall& one) {
          return std::max(one.restated_ms, one.grown_ms) - one.since_ms;
        }));
      }
    }
    stall = {.offset = offset,
             .since_ms = queue.end > offset ? std::max({time_ms, queue.grown_ms, position.idle_until_ms}) : 0,
             .first_end = queue.end,
             .end = queue.end,
             .was_delivered = position.delivered_end > offset};
  }

  void add_send(const Observation& seen) {
    const JsonArray& messages = items(seen.fields, "messages");
    const JsonArray& receipts = items(seen.fields, "receipts");
    if (messages.empty() || receipts.empty() || !has(receipts.back(), "queue_offset") ||
        account::is_held_back(messages[0])) {
      return;
    }
    const int64_t end = bounded(receipts.back(), "queue_offset") + 1;
    if (seen.is_remoting) {
      grow(queues_(seen.topic, seen.broker, integer(receipts.back(), "queue")), end, seen.end_ms);
    } else if (const auto known =
                   by_message_group_.find(std::tuple(seen.topic, as_text(member(messages[0], "message_group"))));
               known != by_message_group_.end()) {
      // A gRPC receipt names no queue, but all the messages of one message group go to the same.
      grow(queues_(seen.topic, known->second.first, known->second.second), end, seen.end_ms);
    }
  }

  void add_pull_or_commit(const Observation& seen) {
    QueueState& queue = queues_(seen.topic, seen.broker, seen.queue);
    if (const int64_t offset = bounded(seen.fields, "commit_offset"); offset >= 0) {
      show_offset(queue, seen, offset, seen.start_ms);
    }
    if (seen.op == "commit") {
      return;
    }
    GroupPosition& position = position_in(queue, seen);
    Stall& stall = position.stall;
    const int64_t offset = bounded(seen.fields, "offset");
    const bool is_unfiltered =
        as_text(member(seen.fields, "expression")) == "*" || groups_(seen.group).unfiltered_topics.contains(seen.topic);
    if (!is_unfiltered && seen.error.empty() && offset <= std::max<int64_t>(stall.offset, 0) &&
        offset >= position.delivered_end) {
      position.idle_until_ms = seen.end_ms;
      stall.since_ms = stall.since_ms > 0 ? std::max(stall.since_ms, seen.end_ms) : 0;
    }
    if (const JsonArray& messages = items(seen.fields, "messages"); !messages.empty()) {
      position.delivered_end = bounded(messages.back(), "queue_offset") + 1;
      stall.was_delivered = position.delivered_end > stall.offset;
    }
    grow(queue, std::max(bounded(seen.fields, "max_offset"), position.delivered_end), seen.end_ms);
  }

  // An unacked message holds back a POP consumer's queue only if it is a FIFO message.
  void add_pop(const Observation& seen) {
    for (const Json& message : items(seen.fields, "messages")) {
      const std::string_view message_group = as_text(member(message, "message_group"));
      if (message_group.empty()) {
        continue;
      }
      const int64_t offset = bounded(message, "queue_offset");
      by_message_group_(seen.topic, message_group) = {std::string(seen.broker), integer(message, "queue")};
      QueueState& queue = queues_(seen.topic, seen.broker, integer(message, "queue"));
      GroupPosition& position = position_in(queue, seen);
      const bool is_first_unacked = !position.stall.was_delivered || offset <= position.stall.offset;
      position.is_popped = true;
      position.delivered_end = std::max(position.delivered_end, offset + 1);
      grow(queue, offset + 1, seen.end_ms);
      if (is_first_unacked) {
        show_offset(queue, seen, offset, seen.end_ms);
        position.stall.was_delivered = true;
      }
    }
  }

  void add_ack(const Observation& seen) {
    const auto ack = [&](const Json& entry) {
      const auto queue =
          queues_.find(std::tuple(seen.topic, as_text(member(entry, "broker"), seen.broker), integer(entry, "queue")));
      if (queue != queues_.end() && as_text(member(entry, "status")) == "OK" &&
          queue->second.groups.contains(seen.group)) {
        const int64_t acked = position_in(queue->second, seen).stall.offset;
        show_offset(queue->second, seen, std::max(acked, bounded(entry, "queue_offset") + 1), seen.end_ms);
      }
    };
    if (seen.op == "dead_letter") {
      ack(seen.fields);
    }
    std::ranges::for_each(items(seen.fields, "entries"), ack);
  }

  void add_members(const Observation& seen) {
    constexpr size_t most_names = 4096;
    const auto remember = [](auto& names, std::string_view name) {
      if (names.size() < most_names) {
        names.emplace(name);
      }
    };
    remember(clients_, as_text(member(seen.fields, "client_id")));
    for (const Json& id : items(seen.fields, "members")) {
      remember(groups_(seen.group).members, as_text(id));
    }
    for (const Json& consumer : items(seen.fields, "consumers")) {
      for (const Json& subscription : items(consumer, "subscriptions")) {
        if (as_text(member(subscription, "expression")) == "*") {
          remember(groups_(as_text(member(consumer, "group"))).unfiltered_topics,
                   as_text(member(subscription, "topic")));
        }
      }
    }
  }

  // -1 if it is absent. Sums of it cannot overflow.
  static int64_t bounded(const Json& fields, std::string_view key) {
    return std::clamp<int64_t>(integer(fields, key, -1), -1, INT64_MAX / 2);
  }

  KeyedTable<QueueState, std::string, std::string, int64_t> queues_;  // By topic, broker and queue.
  KeyedTable<GroupState, std::string> groups_;
  KeyedTable<std::pair<std::string, int64_t>, std::string, std::string> by_message_group_;
  std::set<std::string, std::less<>> clients_;
};

}  // namespace

std::unique_ptr<Detector> find_stuck_queues() {
  return std::make_unique<StuckQueueDetector>();
}

}  // namespace rmqconform::captures
