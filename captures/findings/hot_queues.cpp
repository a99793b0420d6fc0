// One queue gets several times as many messages as the topic's other queues on the same broker.
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "captures/findings/detector.hpp"
#include "captures/findings/route_changes.hpp"

namespace rmqconform::captures {
namespace {

constexpr int64_t times_the_others = 3;
constexpr int64_t fewest_in_window = 32;
constexpr int64_t most_queues = 1024;

// A number of messages in a row, and how they were spread.
struct Window {
  std::map<int64_t, Span> by_queue;
  int64_t count = 0;
};

struct HotRun {
  int64_t queue = -1;
  Span messages;
  int64_t of = 0;
  int windows = 0;

  // One uneven window can be chance, unless nearly all went to one queue.
  bool is_clear() const { return windows > 1 || (windows == 1 && 5 * messages.count >= 4 * of); }
};

// A topic on one broker.
struct Spread {
  std::string node;
  int64_t queues = 0;
  Window sends;
  HotRun run;
  std::vector<HotRun> runs;
  // Where sends do not show their queue. A backlog is read queue by queue, so these are one window.
  Window deliveries;
  std::string group;  // The one whose deliveries are counted.
  bool is_pulled = false;
  bool has_sends = false;
};

HotRun hottest(const Window& window, int64_t queues) {
  const auto top = std::ranges::max_element(window.by_queue, {}, [](const auto& queue) { return queue.second.count; });
  const bool is_hot = queues > 1 && top != window.by_queue.end() &&
                      top->second.count * (queues - 1) >= times_the_others * (window.count - top->second.count);
  return is_hot ? HotRun{top->first, top->second, window.count, 1} : HotRun();
}

void end_run(Spread& spread) {
  constexpr size_t most_runs = 16;
  if (const HotRun run = std::exchange(spread.run, {}); run.is_clear() && spread.runs.size() < most_runs) {
    spread.runs.push_back(run);
  }
}

void close_window(Spread& spread, bool is_full) {
  const HotRun hot = hottest(std::exchange(spread.sends, {}), spread.queues);
  if (hot.windows > 0 && hot.queue == spread.run.queue) {
    spread.run.messages.merge(hot.messages);
    spread.run.of += hot.of;
    spread.run.windows += is_full ? 1 : 0;
    return;
  }
  end_run(spread);
  spread.run = is_full ? hot : HotRun();
}

class HotQueueDetector final : public Detector {
 public:
  void add(const Observation& seen) override {
    if ((seen.op != "route" && seen.op != "send" && seen.op != "receive") || is_system_topic(seen.topic)) {
      return;
    }
    if (seen.op == "route") {
      for (const auto& [name, broker] : brokers_in_route(seen.fields)) {
        spreads_(seen.topic, name).queues = broker.writable;
      }
      return;
    }
    if (seen.broker.empty()) {
      return;
    }
    Spread& spread = spreads_(seen.topic, seen.broker);
    spread.node = seen.node;
    if (seen.op == "receive") {
      add_deliveries(spread, seen);
    } else if (seen.queue >= 0 && seen.queue < most_queues) {
      spread.queues = std::max(spread.queues, seen.queue + 1);
      spread.sends.by_queue[seen.queue].merge({1, seen.start_ms, seen.start_ms});
      spread.has_sends = true;
      if (++spread.sends.count >= std::max(fewest_in_window, 8 * spread.queues)) {
        close_window(spread, true);
      }
    }
  }

  std::vector<Finding> findings(const Context& context) const override {
    std::vector<Finding> all;
    for (auto [key, spread] : spreads_) {
      const auto& [topic, broker] = key;
      const bool has_sends = spread.has_sends;
      close_window(spread, false);
      end_run(spread);
      // A pulling member has only its own share of the queues.
      const int64_t queues = spread.is_pulled ? std::ssize(spread.deliveries.by_queue) : spread.queues;
      if (const HotRun hot = hottest(spread.deliveries, queues);
          !has_sends && hot.of >= (hot.is_clear() ? 1 : 2) * std::max(fewest_in_window, 8 * queues)) {
        spread.runs.push_back(hot);
      }
      for (const HotRun& run : spread.runs) {
        all.push_back(
            {.from_ms = run.messages.from_ms,
             .to_ms = run.messages.to_ms,
             .count = run.messages.count,
             .node = spread.node,
             .broker = broker,
             .topic = topic,
             .queue = run.queue,
             .text = fmt::format("queue {} of {} on {} had {} of the {} {} there, though the topic has {} queues",
                                 run.queue, context.name(topic), context.node(broker), run.messages.count, run.of,
                                 has_sends ? "sends" : "deliveries", std::max(spread.queues, queues)),
             .ops = {has_sends ? "send" : "receive"},
             .is_popped = !has_sends && !spread.is_pulled});
      }
    }
    return all;
  }

 private:
  static void add_deliveries(Spread& spread, const Observation& seen) {
    if (spread.group.empty()) {
      spread.group = seen.group;
    }
    if (spread.has_sends || spread.group != seen.group || std::ssize(spread.deliveries.by_queue) > most_queues) {
      return;
    }
    spread.is_pulled = as_text(member(seen.fields, "mode")) == "pull";
    if (spread.is_pulled) {
      spread.deliveries.by_queue.try_emplace(seen.queue);
    }
    for (const Json& message : items(seen.fields, "messages")) {
      if (integer(message, "attempt") <= 1 && !has(message, "lite_topic")) {
        spread.deliveries.by_queue[integer(message, "queue")].merge({1, seen.end_ms, seen.end_ms});
        ++spread.deliveries.count;
      }
    }
  }

  KeyedTable<Spread, std::string, std::string> spreads_;
};

}  // namespace

std::unique_ptr<Detector> find_hot_queues() {
  return std::make_unique<HotQueueDetector>();
}

}  // namespace rmqconform::captures
