#include "harness/import/import.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "harness/import/finding_replays.hpp"
#include "harness/import/replayed_exchanges.hpp"
#include "harness/import/step_writer.hpp"
#include "harness/scenario/scenario.hpp"

namespace rmqconform::import {
namespace {

JsonObject groups_in(const ReplayPlan& plan) {
  JsonObject groups;
  for (const ReplayClient& client : plan.clients) {
    if (client.kind == "producer") {
      continue;
    }
    JsonObject& group = groups[client.group].emplace_object();
    if (client.kind.starts_with("lite")) {
      group["lite_parent"] = client.topics.front();
    } else if (client.options.contains("pop")) {
      group["pop"] = true;
    } else if (client.protocol == "grpc" && plan.topics.at(client.topics.front()).type == "fifo") {
      group["fifo"] = true;
    }
  }
  return groups;
}

JsonObject cluster_in(const ReplayPlan& plan) {
  constexpr int64_t usual_queues = 4;
  JsonObject cluster;
  const std::set<std::string>& brokers = plan.brokers;
  if (!brokers.empty() && brokers != std::set<std::string>{"broker-a"}) {
    JsonObject& named = cluster["brokers"].emplace_object();
    for (const std::string& broker : brokers) {
      named[broker] = JsonObject();
    }
  }
  const JsonObject groups = groups_in(plan);
  JsonObject& topics = cluster["topics"].emplace_object();
  for (const auto& [name, topic] : plan.topics) {
    JsonObject& settings = topics[name].emplace_object();
    if (topic.queues != 0 && topic.queues != usual_queues) {
      settings["queues"] = topic.queues;
    }
    if (!topic.type.empty() && topic.type != "normal") {
      settings["type"] = topic.type;
    }
    if (!topic.brokers.empty() && topic.brokers != brokers) {
      settings["brokers"] = JsonArray(topic.brokers.begin(), topic.brokers.end());
    }
    if (!topic.starts_routed) {
      settings["routed"] = false;
    }
  }
  for (const auto& group : groups) {
    if (has(group.value(), "lite_parent")) {
      topics[text(group.value(), "lite_parent")].as_object().emplace("type", "lite");
    }
  }
  if (!groups.empty()) {
    cluster["groups"] = groups;
  }
  return cluster;
}

std::vector<std::string> omissions_in(const ReplayPlan& plan, const StepWriter& writer) {
  std::vector<std::string> all;
  for (const auto* list : {&plan.left_out, &writer.left_out}) {
    for (const auto& [what, count] : *list) {
      all.push_back(count == 0 ? what : fmt::format("{} ({})", what, count));
    }
  }
  return all;
}

// A finding's own topic and group are enough to bring it back.
void narrow_to_finding(const ImportInput& input, const captures::Finding& finding, ImportOptions& options) {
  if (options.topics.empty()) {
    const std::string topic =
        is_wanted_topic(finding.topic, options) ? finding.topic : busiest_topic(input, options, finding);
    options.topics.resize(topic.empty() ? 0 : 1, topic);
  }
  options.group = finding.group;
}

}  // namespace

captures::TimeRange time_around(const captures::Finding& finding) {
  constexpr double margin_ms = 3000;
  constexpr double longest_ms = 60'000;
  // Of a stuck queue, only the start is needed: its steps do the rest.
  const double length_ms = finding.kind == "stuck-queue" ? 0 : std::min(finding.to_ms - finding.from_ms, longest_ms);
  // A message's story may begin long before the step at which it went wrong.
  const double before_ms = finding.message_id.empty() ? margin_ms : longest_ms;
  return {captures::CaptureTime(finding.from_ms - before_ms),
          captures::CaptureTime(finding.from_ms + length_ms + margin_ms)};
}

Imported import_scenario(const ImportInput& input, ImportOptions options) {
  if (options.finding) {
    narrow_to_finding(input, *options.finding, options);
  }
  const ReplayPlan plan(input, options);
  if (plan.clients.empty()) {
    throw UserError("there is nothing to replay: no client sends, consumes or is refused a route");
  }
  const FaultRules faults(input, plan);
  const StepWriter writer(plan, faults);

  JsonObject scenario{{"title", "A client handles what " + options.source + " shows"}};
  const std::vector<std::string> left_out = omissions_in(plan, writer);
  if (!left_out.empty()) {
    scenario["about"] = "Left out of the replay: " + join(left_out, "; ") + ".";
  }
  // What a client that fails it does to its application.
  const bool receives = std::ranges::any_of(writer.checks, [](const Json& check) { return has(check, "delivered"); });
  scenario["harm"] = receives ? "loss" : "refused";
  scenario["source"] = JsonArray(1, Json(options.source));
  if (faults.protocols.size() > 1) {
    throw UserError(
        "the capture shows faults that only gRPC has and others that only remoting has; choose one client "
        "with --client");
  }
  if (!faults.protocols.empty()) {
    scenario["requires"] = *faults.protocols.begin();
  }
  scenario["cluster"] = cluster_in(plan);
  // Only 5.x has gRPC, though its proxy may stand before older brokers.
  if (input.server == ServerVersion::v4_9 && std::ranges::count(plan.clients, "grpc", &ReplayClient::protocol) == 0) {
    scenario["cluster"].as_object()["server"] = name_of(*input.server);
  }
  if (!faults.rules.empty()) {
    scenario["faults"] = faults.rules;
  }
  scenario["steps"] = writer.steps;
  JsonArray checks = faults.checks;
  checks.insert(checks.end(), writer.checks.begin(), writer.checks.end());
  scenario["checks"] = std::move(checks);
  try {
    const Scenario as_read(options.source, parse_json(compact(scenario)));
    as_read.require_runnable();
    return {as_read.source, left_out};
  } catch (const ValueError& error) {
    throw UserError(
        fmt::format("a scenario cannot express this part of the capture, at {}: {}", error.pointer(), error.what()));
  }
}

}  // namespace rmqconform::import
