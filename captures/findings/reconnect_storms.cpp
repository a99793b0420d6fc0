// Clients keep a connection for hours. In a storm, one short connection follows another.
#include <fmt/format.h>

#include <algorithm>

#include "captures/findings/detector.hpp"

namespace rmqconform::captures {
namespace {

class ReconnectStormDetector final : public Detector {
 public:
  void add_connection(const ConnectionEnd& ended) override {
    constexpr double longest_short_life_ms = 20'000;
    if (const double life_ms = ended.end_ms - ended.start_ms;
        ended.from_start && ended.carried_data && ended.ended_by && life_ms < longest_short_life_ms) {
      ends_(ended.server.host, ended.server.port, ended.ended_by == Sender::server)
          .add(ended.end_ms, ended.end_ms, life_ms);
    }
  }

  std::vector<Finding> findings(const Context& context) const override {
    constexpr double longest_pause_ms = 10'000;
    constexpr double shortest_storm_ms = 100;  // A restart closes all connections at once.
    std::vector<Finding> all;
    for (const auto& [key, ends] : ends_) {
      const auto& [host, port, by_server] = key;
      const std::string node = context.node_at({host, port});
      // A few tools or tests in a row also close their own connections.
      const double fewest_rounds = by_server ? 3.5 : 8;
      for (const Span& burst : ends.bursts(longest_pause_ms, context.end_ms - context.start_ms)) {
        const Span run = ends.without_stragglers(burst);
        const auto count = static_cast<double>(run.count);
        const double side_by_side = run.total / (run.duration_ms() + run.max + 1);
        const bool is_part_of_outage = context.outage_ms(node, run.from_ms, run.to_ms + 1) > run.duration_ms() / 2;
        if (!node.empty() && run.duration_ms() >= shortest_storm_ms &&
            count / std::max(1.0, side_by_side) >= fewest_rounds && !is_part_of_outage) {
          all.push_back(
              {.from_ms = run.from_ms,
               .to_ms = run.to_ms,
               .count = run.count,
               .node = node,
               .text = fmt::format(
                   "clients connected to {} {} times in {}; the {} closed each connection, on average after {}",
                   context.node(node), run.count, duration_text(run.duration_ms()), by_server ? "server" : "client",
                   duration_text(run.total / count))});
        }
      }
    }
    return all;
  }

 private:
  KeyedTable<Spans, std::string, uint16_t, bool> ends_;
};

}  // namespace

std::unique_ptr<Detector> find_reconnect_storms() {
  return std::make_unique<ReconnectStormDetector>();
}

}  // namespace rmqconform::captures
