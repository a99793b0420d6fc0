#include "harness/import/finding_replays.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "harness/import/replayed_exchanges.hpp"

namespace rmqconform::import {
namespace {

using captures::Finding;

// Empty if the scenario's cluster has no such node.
std::string node_in(const ReplayPlan& plan, const std::string& captured) {
  for (const char* role : {"nameserver", "proxy"}) {
    if (captured.starts_with(role)) {
      return role;
    }
  }
  if (plan.brokers.contains(captured)) {
    return captured;
  }
  const bool is_slave =
      std::ranges::any_of(plan.brokers, [&](const auto& master) { return captured.starts_with(master + "-s"); });
  return is_slave || plan.brokers.size() > 1 ? "" : plan.brokers.empty() ? "broker-a" : *plan.brokers.begin();
}

bool has_its_requests(const Finding& finding, const ReplayPlan& plan) {
  return std::ranges::any_of(plan.exchanges, [&](const Json& exchange) {
    return is(exchange, "op", finding.ops.front()) &&
           (finding.topic.empty() || (is(exchange, "topic", finding.topic) && plan.topics.contains(finding.topic)));
  });
}

// Each gives the reason why a scenario cannot bring the finding back, or nothing.

std::string prepare_outage(FindingReplay& replay, const ReplayPlan& plan) {
  const std::string protocol = replay.finding.node == "proxy" ? "grpc" : "remoting";
  const bool is_used = std::ranges::count(plan.clients, protocol, &ReplayClient::protocol) > 0;
  return replay.finding.node.empty() || !is_used ? "the replayed clients do not use that server" : "";
}

std::string prepare_slow(FindingReplay& replay, const ReplayPlan& plan) {
  const std::string& op = replay.finding.ops.front();
  return !has_its_requests(replay.finding, plan) || op == "unregister" ||
                 (op == "send" && !plan.topics.contains(replay.topic))
             ? "the replayed clients make no such request"
             : "";
}

std::string prepare_stuck_queue(FindingReplay& replay, const ReplayPlan& plan) {
  const ReplayClient* consumer = plan.consumer_of(replay.finding.group);
  if (consumer == nullptr || std::ranges::count(consumer->topics, replay.topic) == 0) {
    return "that group is not replayed";
  }
  if (!replay.finding.was_delivered) {
    return "the consumer stopped fetching, and the wire does not show why";
  }
  if (consumer->kind != "push") {
    return "the application did not commit or ack, and a scenario replays only the client and the server";
  }
  const std::set<std::string>& brokers = plan.topics.at(replay.topic).brokers;
  if (!brokers.contains(replay.finding.broker)) {
    replay.finding.broker = brokers.empty() ? node_in(plan, "") : *brokers.begin();
  }
  return "";
}

std::string prepare_rebalance_storm(FindingReplay& replay, const ReplayPlan& plan) {
  const ReplayClient* consumer = plan.consumer_of(replay.finding.group);
  return consumer == nullptr || consumer->protocol != "remoting" || consumer->options.contains("pop")
             ? "only a replayed group that pulls can be made to rebalance"
             : "";
}

}  // namespace

std::string busiest_topic(const ImportInput& input, const ImportOptions& options, const Finding& finding) {
  std::map<std::string, std::pair<size_t, size_t>> counts;
  for (const Json& exchange : input.exchanges) {
    const bool is_slow_one =
        is(exchange, "node", finding.node) && real(exchange, "latency_ms") >= finding.least_latency_ms;
    if (const std::string topic = text(exchange, "topic");
        is_wanted_topic(topic, options) && (finding.kind != "slow" || is_slow_one || finding.ops.front() != "send")) {
      counts[topic].first += is(exchange, "op", "send") ? 1 : 0;
      counts[topic].second += is(exchange, "op", "receive") ? 1 : 0;
    }
  }
  const auto busiest = std::ranges::max_element(counts, {}, [](const auto& topic) { return topic.second; });
  return busiest == counts.end() ? "" : busiest->first;
}

std::vector<FindingReplay> replays_of(const ImportInput& input, const ImportOptions& options, ReplayPlan& plan) {
  constexpr size_t most_of_a_kind = 3;
  using Prepare = std::string (*)(FindingReplay&, const ReplayPlan&);
  static const std::map<std::string_view, Prepare> replayed = {{"outage", prepare_outage},
                                                               {"slow", prepare_slow},
                                                               {"stuck-queue", prepare_stuck_queue},
                                                               {"rebalance-storm", prepare_rebalance_storm}};
  std::vector<FindingReplay> all;
  const auto leave_out = [&](const Finding& finding, std::string_view reason) {
    plan.left_out[fmt::format("{} \"{}\": {}", finding.kind, finding.text, reason)] = 0;
  };
  if (options.finding && options.finding->kind == "lost" && !options.finding->group.empty()) {
    plan.left_out
        ["the lost messages themselves: the group's own commits, a seek or an offset reset skipped them, so "
         "they are lost again only on a client that does the same"] = 0;
  }
  for (const Finding& finding : input.findings) {
    // Single requests show these, and become rules or steps.
    if (finding.kind == "errors" || finding.kind == "route-change" ||
        (finding.kind == "slow" && finding.ops.front() == "send" && finding.latency_ms >= notable_delay_ms)) {
      if (!has_its_requests(finding, plan)) {
        leave_out(finding, "those requests are not replayed");
      } else if (finding.text.ends_with(captures::moved_to_another_address)) {
        leave_out(finding, "a scenario's broker keeps its address");
      }
      continue;
    }
    const auto is_slow_refusal = [&](const Json& exchange) {
      return is_among_slow(exchange, finding) && went_wrong(exchange);
    };
    if (finding.kind == "slow" && finding.ops.front() == "send" &&
        2 * std::ranges::count_if(input.exchanges, is_slow_refusal) > finding.count) {
      plan.slow_refusals.push_back(finding);
      continue;
    }
    const auto same_kind =
        static_cast<size_t>(std::ranges::count(all, finding.kind, [](const auto& one) { return one.finding.kind; }));
    FindingReplay replay{finding, finding.topic.empty() ? busiest_topic(input, options, finding) : finding.topic,
                         std::string(finding.kind) + (same_kind == 0 ? "" : fmt::format("-{}", same_kind + 1))};
    replay.finding.node = node_in(plan, finding.node);
    replay.earlier_requests = std::ranges::count_if(input.exchanges, [&](const Json& exchange) {
      return is(exchange, "op", "send") && is(exchange, "node", finding.node) && is(exchange, "topic", replay.topic) &&
             real(exchange, "time_ms") < finding.from_ms;
    });
    const bool is_same_group = std::ranges::any_of(all, [&](const FindingReplay& other) {
      return other.finding.kind == finding.kind && !finding.group.empty() && other.finding.group == finding.group;
    });
    std::string reason;
    if (options.finding && (options.finding->kind != finding.kind || options.finding->from_ms != finding.from_ms)) {
      reason = "it is not the one that --finding names";
    } else if (!replayed.contains(finding.kind)) {
      reason = finding.kind == "hot-queue"
                   ? "the application's keys chose the queue, and they are not kept"
                   : "at most 3 of the connections are closed again, and none that a client closed";
    } else if (same_kind == most_of_a_kind || is_same_group) {
      reason = "others like it are replayed";
    } else {
      reason = replayed.at(finding.kind)(replay, plan);
    }
    if (reason.empty()) {
      all.push_back(std::move(replay));
    } else {
      leave_out(finding, reason);
    }
  }
  std::ranges::stable_sort(all, {}, [](const FindingReplay& one) { return one.finding.from_ms; });
  return all;
}

}  // namespace rmqconform::import
