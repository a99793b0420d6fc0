// An outage is a time with no reply from a server, in which connections to it failed or requests went unanswered.
#include <fmt/format.h>

#include <algorithm>

#include "base/counted.hpp"
#include "captures/findings/detector.hpp"

namespace rmqconform::captures {
namespace {

constexpr double shortest_silence_ms = 1000;
constexpr int64_t fewest_unanswered = 3;

struct NodeContacts {
  Spans replies;
  Spans unanswered;
  Spans failed_connects;
  Spans accepted;
  Spans closed_by_server;

  void merge(const NodeContacts& other) {
    for (const auto list : {&NodeContacts::failed_connects, &NodeContacts::accepted, &NodeContacts::closed_by_server}) {
      for (const Span& slot : (other.*list).slots()) {
        (this->*list).add(slot);
      }
    }
  }
};

class OutageDetector final : public Detector {
 public:
  void add(const Observation& seen) override {
    constexpr double poll_cut_at_once_ms = 100;
    if (seen.answered && seen.from_client && seen.error != "UNAVAILABLE") {
      by_node_(seen.node).replies.add(seen.end_ms, seen.end_ms);
    } else if (!seen.error.empty() ||
               (seen.unanswered && (seen.op != "receive" || seen.latency_ms() < poll_cut_at_once_ms))) {
      by_node_(seen.node).unanswered.add(seen.start_ms, seen.start_ms);
    }
  }

  void add_connection(const ConnectionEnd& ended) override {
    constexpr double longest_handshake_ms = 2500;  // One lost SYN costs a second.
    NodeContacts& server = by_address_(ended.server.host, ended.server.port);
    if (ended.from_start && !ended.accepted_ms && !ended.carried_data) {
      // The value says whether it was refused. Otherwise, the capture may have ended before the answer.
      server.failed_connects.add(ended.start_ms, ended.start_ms, ended.ended_by ? 1 : 0);
      return;
    }
    if (ended.from_start && ended.accepted_ms) {
      server.accepted.add(*ended.accepted_ms, *ended.accepted_ms);
      if (*ended.accepted_ms - ended.start_ms > longest_handshake_ms) {
        server.failed_connects.add(ended.start_ms, ended.start_ms, 1);
      }
    }
    if (ended.ended_by == Sender::server) {
      server.closed_by_server.add(ended.end_ms, ended.end_ms);
    }
  }

  std::vector<Finding> findings(const Context& context) const override {
    auto nodes = by_node_;
    for (const auto& [address, server] : by_address_) {
      if (const std::string node = context.node_at({std::get<0>(address), std::get<1>(address)}); !node.empty()) {
        nodes(node).merge(server);
      }
    }
    std::vector<Finding> all;
    for (const auto& [key, node] : nodes) {
      std::vector<Span> replies = node.replies.slots();
      replies.push_back({.from_ms = context.end_ms});
      double last_reply_ms = context.start_ms;
      for (const Span& next : replies) {
        if (auto found = outage_between(std::get<0>(key), node, last_reply_ms, next.from_ms, context)) {
          all.push_back(std::move(*found));
        }
        last_reply_ms = next.to_ms;
      }
    }
    return all;
  }

 private:
  static std::optional<Finding> outage_between(const std::string& name, const NodeContacts& node, double from_ms,
                                               double to_ms, const Context& context) {
    constexpr double shortest_outage_ms = 100;
    const Span failed = node.failed_connects.between(from_ms, to_ms);
    const Span unanswered = node.unanswered.between(from_ms, to_ms);
    const bool is_unreachable =
        failed.count > 0 && to_ms - failed.from_ms >= (failed.max > 0 ? shortest_outage_ms : shortest_silence_ms);
    const bool is_silent = unanswered.count >= fewest_unanswered && unanswered.duration_ms() >= shortest_silence_ms;
    if (!is_unreachable && !is_silent) {
      return std::nullopt;
    }
    Span signs = failed;
    signs.merge(unanswered);
    const Span closed = node.closed_by_server.between(from_ms, signs.from_ms);
    const Span accepted = node.accepted.between(signs.to_ms, to_ms);
    const double start_ms = closed.count > 0 ? closed.to_ms : signs.from_ms;
    const double end_ms = is_unreachable && accepted.count > 0 ? accepted.from_ms : to_ms;
    return Finding{.from_ms = start_ms,
                   .to_ms = end_ms,
                   .count = signs.count,
                   .node = name,
                   .text = fmt::format("{} {} for {}{}: {}", context.node(name),
                                       is_unreachable ? "was down" : "did not answer", duration_text(end_ms - start_ms),
                                       end_ms == context.end_ms ? ", until the capture ended" : "",
                                       is_unreachable ? counted(failed.count, "attempt") + " to connect failed"
                                                      : counted(unanswered.count, "request") + " got no reply")};
  }

  KeyedTable<NodeContacts, std::string> by_node_;
  KeyedTable<NodeContacts, std::string, uint16_t> by_address_;
};

}  // namespace

std::unique_ptr<Detector> find_outages() {
  return std::make_unique<OutageDetector>();
}

}  // namespace rmqconform::captures
