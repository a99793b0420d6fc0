// A reply is slow if it takes ten times as long as is usual for its operation.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/counted.hpp"
#include "captures/findings/detector.hpp"

namespace rmqconform::captures {
namespace {

constexpr double times_usual = 10;
// However fast a server is, nobody notices less than this in one reply, or in all the slow replies together.
constexpr double noticeable_reply_ms = 100;
constexpr double noticeable_total_ms = 500;
constexpr double steps_in_octave = 4;

struct Latencies {
  Histogram all;
  std::map<int, Spans> long_ones;  // By step above noticeable_reply_ms, as the baseline is known only at the end.
};

struct QueueEnd {
  int64_t offset = 0;
  double seen_ms = 0;
};

class SlowReplyDetector final : public Detector {
 public:
  void add(const Observation& seen) override {
    if (!seen.answered || !seen.from_client || (seen.op == "receive" && may_have_waited(seen))) {
      return;
    }
    Latencies& latencies = latencies_(seen.node, seen.op);
    latencies.all.add(seen.latency_ms());
    if (seen.latency_ms() >= noticeable_reply_ms) {
      const auto step = static_cast<int>(std::log2(seen.latency_ms() / noticeable_reply_ms) * steps_in_octave);
      latencies.long_ones[step].add(seen.start_ms, seen.end_ms, seen.latency_ms());
    }
  }

  std::vector<Finding> findings(const Context& context) const override {
    constexpr double longest_pause_ms = 5000;
    std::vector<Finding> all;
    for (const auto& [key, latencies] : latencies_) {
      const auto& [node, op] = key;
      const double usual_ms = latencies.long_ones.empty() ? 0 : usual_latency(node, op, latencies.all);
      Spans slow;
      double least_ms = 0;
      for (const auto& [step, spans] : latencies.long_ones) {
        if (const double step_ms = noticeable_reply_ms * std::exp2(step / steps_in_octave);
            step_ms >= times_usual * usual_ms) {
          least_ms = least_ms == 0 ? step_ms : least_ms;
          std::ranges::for_each(spans.slots(), [&](const Span& slot) { slow.add(slot); });
        }
      }
      for (const Span& run : slow.bursts(longest_pause_ms, context.end_ms - context.start_ms)) {
        // Requests that waited side by side count once.
        double waited_ms = 0;
        for (const Span& part : slow.runs(0)) {
          waited_ms +=
              part.from_ms >= run.from_ms && part.to_ms <= run.to_ms ? std::min(part.total, part.duration_ms()) : 0;
        }
        const double mean_ms = run.total / static_cast<double>(run.count);
        if (waited_ms >= noticeable_total_ms) {
          all.push_back({.from_ms = run.from_ms,
                         .to_ms = run.to_ms,
                         .count = run.count,
                         .node = node,
                         .text = fmt::format("{} took {} to answer {}{}; {} is usual", context.node(node),
                                             duration_text(mean_ms), counted(run.count, op + " request"),
                                             run.max > 1.2 * mean_ms ? ", and at most " + duration_text(run.max) : "",
                                             duration_text(usual_ms)),
                         .ops = {op},
                         .least_latency_ms = std::floor(least_ms),
                         .latency_ms = mean_ms});
        }
      }
    }
    return all;
  }

 private:
  // A server holds a poll until there is a message. It has no reason to if an earlier reply showed the message.
  bool may_have_waited(const Observation& poll) {
    if (as_text(member(poll.fields, "mode")) != "pull") {
      return true;
    }
    const QueueEnd earlier = std::exchange(queue_ends_(poll.group, poll.topic, poll.node, poll.queue),
                                           {integer(poll.fields, "max_offset"), poll.end_ms});
    // One new message ends the polls of all who wait for it.
    const int64_t known_end = earlier.seen_ms <= poll.start_ms ? earlier.offset : 0;
    const JsonArray& messages = items(poll.fields, "messages");
    return has(poll.fields, "poll_ms") && (messages.empty() || integer(messages.front(), "queue_offset") >= known_end);
  }

  // The server's own faster replies. If most of them were slow, those of its peers or of other operations show it.
  double usual_latency(const std::string& node, const std::string& op, const Histogram& own) const {
    constexpr double fast_share = 0.25;
    constexpr int64_t enough = 8;
    constexpr double most_times_other_ops = 20;
    constexpr double most_times_peers = 5;
    Histogram peers;
    Histogram other_ops;
    for (const auto& [key, latencies] : latencies_) {
      if (const bool same_op = std::get<1>(key) == op; same_op != (std::get<0>(key) == node)) {
        (same_op ? peers : other_ops).merge(latencies.all);
      }
    }
    const double usual_ms = own.percentile(fast_share);
    const bool is_far_away = other_ops.count() > 0 && usual_ms < most_times_peers * other_ops.percentile(fast_share);
    if (peers.count() >= enough && usual_ms > most_times_peers * peers.percentile(fast_share) &&
        (!is_far_away || usual_ms >= 4 * noticeable_reply_ms)) {
      return peers.percentile(fast_share);
    }
    if (other_ops.count() > 0 && usual_ms >= noticeable_reply_ms &&
        usual_ms > most_times_other_ops * other_ops.percentile(0.5)) {
      return other_ops.percentile(0.5);
    }
    return usual_ms;
  }

  KeyedTable<Latencies, std::string, std::string> latencies_;
  KeyedTable<QueueEnd, std::string, std::string, std::string, int64_t> queue_ends_;
};

}  // namespace

std::unique_ptr<Detector> find_slow_replies() {
  return std::make_unique<SlowReplyDetector>();
}

}  // namespace rmqconform::captures
