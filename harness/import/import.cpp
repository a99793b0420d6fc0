#include "harness/import/import.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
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
  std::set<std::string> brokers;
  for (const auto& entry : plan.topics) {
    brokers.insert(entry.second.brokers.begin(), entry.second.brokers.end());
  }
  if (brokers.size() > 1) {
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

std::string omissions_in(const ReplayPlan& plan) {
  std::vector<std::string> parts;
  for (const auto& [what, count] : plan.left_out) {
    parts.push_back(fmt::format("{} ({})", what, count));
  }
  return "Left out of the replay: " + join(parts, ", ") + ".";
}

}  // namespace

Json import_scenario(const Evidence& evidence, const ImportOptions& options) {
  const ReplayPlan plan(evidence, options);
  if (plan.clients.empty()) {
    throw UserError("there is nothing to replay: no client sends, consumes or is refused a route");
  }
  const FaultRules faults(evidence, plan);
  const StepWriter writer(plan, faults);

  JsonObject scenario{{"title", "A client copes with what " + options.source + " shows"}};
  if (!plan.left_out.empty()) {
    scenario["about"] = omissions_in(plan);
  }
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
    return as_read.source;
  } catch (const ValueError& error) {
    throw UserError(
        fmt::format("the capture holds something that a scenario cannot, at {}: {}", error.pointer(), error.what()));
  }
}

}  // namespace rmqconform::import
