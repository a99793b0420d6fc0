#include "captures/summary/traffic_statistics.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "base/release_name.hpp"
#include "base/text.hpp"

namespace rmqconform::captures {
namespace {

double rounded(double value) {
  return std::round(value * 1000) / 1000;
}

// Cuts the capture into equal steps, which are the points of each line in a chart.
class ChartSteps {
 public:
  ChartSteps(double from_ms, double to_ms) : from_ms_(from_ms) {
    constexpr double most_steps = 240;
    while (step_ms_ * most_steps < to_ms - from_ms) {
      step_ms_ *= 2;
    }
    count_ = static_cast<size_t>((to_ms - from_ms) / step_ms_) + 1;
  }

  double step_ms() const { return step_ms_; }

  // A step with no event is null, unless the line is a rate.
  JsonObject line(const std::string& name, const Spans& spans, bool is_rate) const {
    std::vector<Span> steps(count_);
    for (const Span& slot : spans.slots()) {
      const double step = std::clamp((slot.from_ms - from_ms_) / step_ms_, 0.0, static_cast<double>(count_ - 1));
      steps[static_cast<size_t>(step)].merge(slot);
    }
    JsonArray values;
    for (const Span& step : steps) {
      values.push_back(is_rate          ? Json(rounded(step.total * 1000 / step_ms_))
                       : step.count > 0 ? Json(rounded(step.max))
                                        : Json());
    }
    return {{"name", name}, {"values", std::move(values)}};
  }

  // Those with the highest peaks.
  JsonArray highest_lines(std::vector<std::pair<std::string, const Spans*>> all) const {
    constexpr size_t most_lines = 6;
    std::ranges::stable_sort(all, std::greater(), [](const auto& one) { return one.second->between(0, HUGE_VAL).max; });
    all.resize(std::min(all.size(), most_lines));
    JsonArray lines;
    for (const auto& [name, spans] : all) {
      lines.push_back(line(name, *spans, false));
    }
    return lines;
  }

 private:
  double from_ms_;
  double step_ms_ = 250;
  size_t count_ = 0;
};

}  // namespace

void TrafficStatistics::add(const Observation& seen, const Connection& connection) {
  if (!seen.from_client) {
    return;
  }
  add_client(seen, connection);
  Operation& operation = operations_(seen.node, seen.op);
  ++operation.count;
  if (!seen.error.empty()) {
    ++operation.errors;
    errors_.add(seen.answered ? seen.end_ms : seen.start_ms, seen.end_ms, 1);
  }
  if (seen.answered) {
    operation.latencies.add(seen.latency_ms());
  }
  if (seen.op == "send" || seen.op == "receive") {
    const double time_ms = seen.op == "send" ? seen.start_ms : seen.end_ms;
    (seen.op == "send" ? sent_ : delivered_)
        .add(time_ms, time_ms, static_cast<double>(items(seen.fields, "messages").size()));
  }
  if (seen.answered && seen.op != "receive") {
    latencies_(seen.node).add(seen.start_ms, seen.end_ms, seen.latency_ms());
  }
}

void TrafficStatistics::add_client(const Observation& seen, const Connection& connection) {
  const std::string_view id = as_text(member(seen.fields, "client_id"));
  if (!has(seen.fields, "language") ||
      (seen.op != "heartbeat" && std::exchange(known_connections_(connection.id, id.empty()), true))) {
    return;
  }
  const std::string_view language = as_text(member(seen.fields, "language"));
  // The Node.js client calls itself HTTP.
  const std::string shown = !seen.is_remoting && language == "HTTP" ? "node"
                            : language == "GOLANG"                  ? "go"
                                                                    : lower(language);
  const std::string release = seen.is_remoting ? remoting_client_version(language, integer(seen.fields, "version"))
                                               : text(seen.fields, "version");
  clients_(connection.client.host, id, std::string_view(seen.is_remoting ? "remoting" : "grpc"), shown, release) = true;
}

void TrafficStatistics::sample_lag(double time_ms, const MessageAccount& account, bool is_last) {
  constexpr double shortest_pause_ms = 250;
  constexpr size_t most_groups = 256;
  exchanges_until_sample_ -= exchanges_until_sample_ > 0 ? 1 : 0;
  if (!is_last && (time_ms < next_sample_ms_ || exchanges_until_sample_ > 0)) {
    return;
  }
  const std::vector<account::QueueProgress> queues = account.queues();
  std::map<std::string_view, int64_t> totals;
  for (const account::QueueProgress& queue : queues) {
    totals[queue.group] += std::min<int64_t>(queue.lag, INT32_MAX);
  }
  for (const auto& [group, lag] : totals) {
    if (lags_.size() < most_groups || lags_.contains(std::string(group))) {
      lags_[std::string(group)].add(time_ms, time_ms, static_cast<double>(lag));
    }
  }
  // A sample takes time for each queue, which must stay small beside the time for the exchanges.
  exchanges_until_sample_ = queues.size() / 2;
  next_sample_ms_ = time_ms + std::max(shortest_pause_ms, sent_.slot_ms());
}

JsonArray TrafficStatistics::clients(Redactor& redactor) const {
  std::set<std::vector<std::string>> named;
  for (const auto& [key, unused] : clients_) {
    if (const auto& [host, id, protocol, language, release] = key; !id.empty()) {
      named.insert({host, protocol, language, release});
    }
  }
  JsonArray all;
  for (const auto& [key, unused] : clients_) {
    const auto& [host, id, protocol, language, release] = key;
    if (!id.empty() || !named.contains({host, protocol, language, release})) {
      all.push_back(JsonObject{{"id", id.empty() ? Json() : Json(redactor.client(id))},
                               {"host", redactor.host(host)},
                               {"protocol", protocol},
                               {"language", language},
                               {"release", release}});
    }
  }
  return all;
}

JsonArray TrafficStatistics::operations(const Finder& names, Redactor& redactor) const {
  JsonArray all;
  for (const auto& [key, operation] : operations_) {
    JsonObject row{{"node", redactor.node(names.last_name(std::get<0>(key)))},
                   {"op", std::get<1>(key)},
                   {"count", operation.count},
                   {"errors", operation.errors}};
    if (const Histogram& latencies = operation.latencies; latencies.count() > 0) {
      row.insert({{"p50_ms", rounded(latencies.percentile(0.5))},
                  {"p99_ms", rounded(latencies.percentile(0.99))},
                  {"max_ms", rounded(latencies.max())}});
    }
    all.push_back(std::move(row));
  }
  return all;
}

JsonObject TrafficStatistics::charts(double from_ms, double to_ms, const Finder& names, Redactor& redactor) const {
  const ChartSteps steps(from_ms, to_ms);
  std::vector<std::pair<std::string, const Spans*>> latencies;
  for (const auto& [key, spans] : latencies_) {
    latencies.emplace_back(redactor.node(names.last_name(std::get<0>(key))), &spans);
  }
  std::vector<std::pair<std::string, const Spans*>> lags;
  lags.reserve(lags_.size());
  for (const auto& [group, spans] : lags_) {
    lags.emplace_back(redactor.without_hosts(group), &spans);
  }
  return {{"step_ms", steps.step_ms()},
          {"rates", JsonArray{steps.line("sent", sent_, true), steps.line("delivered", delivered_, true),
                              steps.line("errors", errors_, true)}},
          {"latency", steps.highest_lines(std::move(latencies))},
          {"lag", steps.highest_lines(std::move(lags))}};
}

JsonArray lag_by_group(const std::vector<account::QueueProgress>& queues, const Finder& names, Redactor& redactor) {
  std::map<std::string, std::pair<int64_t, JsonArray>> groups;
  for (const account::QueueProgress& queue : queues) {
    auto& [lag, rows] = groups[queue.group];
    lag += std::min(queue.lag, INT64_MAX - lag);
    rows.push_back(JsonObject{{"topic", redactor.without_hosts(queue.topic)},
                              {"broker", redactor.node(names.last_name(queue.broker))},
                              {"queue", queue.queue},
                              {"offset", queue.committed ? Json(*queue.committed) : Json()},
                              {"end", queue.end},
                              {"lag", queue.lag}});
  }
  JsonArray all;
  for (auto& [name, group] : groups) {
    all.push_back(
        JsonObject{{"group", redactor.without_hosts(name)}, {"lag", group.first}, {"queues", std::move(group.second)}});
  }
  std::stable_sort(all.begin(), all.end(),
                   [](const Json& left, const Json& right) { return integer(left, "lag") > integer(right, "lag"); });
  return all;
}

}  // namespace rmqconform::captures
