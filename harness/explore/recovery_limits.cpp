#include "harness/explore/recovery_limits.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "harness/checks/verdict.hpp"

namespace rmqconform::explore {
namespace {

// Enough for a request timeout, a pause before a retry and a scan of the assignments, with time to spare.
constexpr int64_t usual_ms = 15'000;

// One of the clients' long timers.
struct SlowRecovery {
  std::string_view when;  // Capabilities, or parts of the names of triggers and client kinds, joined by "+".
  int64_t limit_ms;
  std::string_view unless;  // A capability.
};

constexpr auto slow_recoveries = std::to_array<SlowRecovery>({
    // A remoting client gives a pull 30 s, and may wait that long even if the connection has closed.
    {"remoting+receive gets no reply", 45'000},
    {"remoting+loses its connection", 45'000},
    {"remoting+node restarts", 45'000},
    // Some look at routes only every 30 s, and then rebalance. They also sleep 30 s while paused.
    {"route", 55'000, "fast_routes"},
    {"remoting+subscribe", 45'000, "fast_routes"},
    {"pause", 45'000, "fast_routes"},
    // A rebalance that fails is repeated after 20 s.
    {"remoting+query_offset", 45'000, "fast_routes"},
    {"remoting+members", 45'000, "fast_routes"},
    // A broker that missed a heartbeat does not know the consumer until the next, after 30 s.
    {"remoting+heartbeat", 55'000, "fast_routes"},
    // After five failed connections rust-remoting makes none for 30 s, and then waits for its next rebalance.
    {"remoting+node restarts", 55'000, "fast_routes"},
    // Its pull consumer does not rebalance again until the held polls of lost queues have ended.
    {"remoting+pull+rebalance", 45'000, "fast_routes"},
    // A queue's lock is renewed every 20 s.
    {"remoting+ordered+rebalance", 45'000},
    {"remoting+ordered+close", 45'000},
    {"remoting+ordered+lock", 45'000},
    {"remoting+ordered+subscribe", 45'000},
    // gRPC's pauses between attempts to connect grow.
    {"grpc+node restarts", 30'000},
    {"grpc+loses its connection", 30'000},
    {"server sends reconnect", 30'000},
    // Lite subscriptions are sent again every 30 s.
    {"lite_+loses its connection", 45'000},
    {"lite_+is aborted", 45'000},
    {"lite_+node restarts", 45'000},
    {"lite_+server sends reconnect", 45'000},
    // A simple consumer polls one topic on one broker at a time, and waits at each empty one.
    {"simple+subscribe", 30'000},
    {"send_many", 30'000},
    {"backlog", 45'000},
    {"kill", 45'000},
});

int64_t limit_for(const Features& features, const std::vector<std::string>& capabilities) {
  const auto can = [&](std::string_view name) { return std::ranges::count(capabilities, name) > 0; };
  const auto is_there = [&](std::string_view part) {
    const auto has_part = [&](const std::string& one) { return one.find(part) != std::string::npos; };
    return can(part) || std::ranges::any_of(features.triggers, has_part) ||
           std::ranges::any_of(features.clients, has_part);
  };
  int64_t limit_ms = usual_ms;
  for (const SlowRecovery& slow : slow_recoveries) {
    if (std::ranges::all_of(split(slow.when, '+'), is_there) && !can(slow.unless)) {
      limit_ms = std::max(limit_ms, slow.limit_ms);
    }
  }
  return limit_ms;
}

}  // namespace

Scenario with_recovery_limits(const Scenario& scenario, const std::vector<std::string>& capabilities) {
  Json source = scenario.source;
  JsonArray& steps = source.at("steps").as_array();
  for (size_t index = 0; index < steps.size(); ++index) {
    if (has(steps[index], "settle")) {
      // Only the steps before it count.
      const std::string check = std::string(step_check_prefix) + scenario.steps.at(index).name;
      steps[index].as_object()["within_ms"] = limit_for(Features(scenario, capabilities, check), capabilities);
    }
    for (size_t inner = 0; inner < items(steps[index], "loop").size(); ++inner) {
      if (Json& step = steps[index].at("loop").at(inner); has(step, "settle")) {
        step.as_object()["within_ms"] = limit_for(Features(scenario, capabilities), capabilities);
      }
    }
  }
  return {scenario.id, source};
}

}  // namespace rmqconform::explore
