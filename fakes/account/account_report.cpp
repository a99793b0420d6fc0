#include "fakes/account/account_report.hpp"

#include <fmt/format.h>

#include "base/counted.hpp"

namespace rmqconform::account {
namespace {

void put_names(JsonObject& fields, std::initializer_list<std::pair<std::string_view, std::string_view>> names) {
  for (const auto& [key, name] : names) {
    if (!name.empty()) {
      fields[key] = name;
    }
  }
}

JsonObject describe_finding(const Finding& finding) {
  JsonObject fields = {{"check", finding.check}, {"cause", finding.cause}, {"proven", finding.proven},
                       {"count", finding.count}, {"text", finding.text},   {"from_ms", finding.from_ms},
                       {"to_ms", finding.to_ms}};
  put_names(fields,
            {{"node", finding.node}, {"broker", finding.broker}, {"topic", finding.topic}, {"group", finding.group}});
  if (finding.queue) {
    fields["queue"] = *finding.queue;
  }
  if (finding.total == "stored_twice") {
    fields["forced"] = finding.forced;
  }
  fields["seqs"] = JsonArray(finding.seqs.begin(), finding.seqs.end());
  fields["message_ids"] = JsonArray(finding.message_ids.begin(), finding.message_ids.end());
  return fields;
}

}  // namespace

std::string Service::problem() const {
  if (granted > 0) {
    return {};
  }
  std::string nothing = "no send, poll or administrative request was granted";
  if (refused == 0) {
    return nothing;
  }
  return fmt::format("{}: the cluster refused {}, such as {} with {}", nothing, counted(refused, "request"), refused_op,
                     refused_status);
}

Json to_json(const Report& report) {
  JsonArray examples;
  for (const Example& example : report.examples) {
    JsonObject fields = {{"kind", example.kind}, {"text", example.text}};
    put_names(fields, {{"message_id", example.message_id}, {"topic", example.topic}, {"group", example.group}});
    examples.push_back(std::move(fields));
  }
  JsonArray findings;
  for (const Finding& finding : report.findings) {
    findings.push_back(describe_finding(finding));
  }
  JsonArray queues;
  for (const QueueProgress& queue : report.queues) {
    JsonObject fields = {{"group", queue.group}, {"topic", queue.topic}, {"broker", queue.broker},
                         {"queue", queue.queue}, {"end", queue.end},     {"lag", queue.lag}};
    if (queue.committed) {
      fields["committed"] = *queue.committed;
    }
    queues.push_back(std::move(fields));
  }
  const Totals& totals = report.totals;
  return JsonObject{{"attempted", totals.attempted},
                    {"stored", totals.stored},
                    {"never_stored", totals.never_stored},
                    {"unconfirmed", totals.unconfirmed},
                    {"stored_twice", totals.stored_twice},
                    {"skipped", totals.skipped},
                    {"dead_lettered", totals.dead_lettered},
                    {"waiting", totals.waiting},
                    {"examples", std::move(examples)},
                    {"findings", std::move(findings)},
                    {"queues", std::move(queues)}};
}

}  // namespace rmqconform::account
