#include "harness/import/capture_judge.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/counted.hpp"
#include "base/text.hpp"
#include "captures/findings/finder.hpp"
#include "harness/checks/client_census.hpp"
#include "harness/checks/loss_warnings.hpp"
#include "harness/checks/verdict.hpp"

namespace rmqconform::import {
namespace {

int64_t end_of(const Json& exchange) {
  return integer(exchange, "reply_seq", INT64_MAX);
}

// The findings for which the message account has no check. One that was not found is no pass, so it is not listed.
std::vector<CheckResult> checks_of(const std::vector<captures::Finding>& findings, double start_ms) {
  constexpr size_t most_shown = 3;
  std::vector<CheckResult> checks;
  for (const captures::Finding& finding : findings) {
    const std::string_view rule = captures::FindingTable::rule_of(finding.kind);
    if (rule.empty()) {
      continue;
    }
    if (checks.empty() || checks.back().name != finding.kind) {
      checks.push_back({.name = std::string(finding.kind), .verdict = Verdict::warn, .expected = std::string(rule)});
    }
    CheckResult& check = checks.back();
    if (const auto place = static_cast<size_t>(++check.judged); place <= most_shown) {
      check.saw += fmt::format("{}{} (from {:.1f} s)", place == 1 ? "" : "; ", finding.text,
                               (finding.from_ms - start_ms) / 1000);
    } else if (place == most_shown + 1) {
      check.saw += "; `capture summary` lists more";
    }
  }
  return checks;
}

std::vector<std::string> unread_warnings(const captures::Skipped& skipped) {
  const std::vector<std::string> causes = skipped.explain_unread();
  if (causes.empty()) {
    return {};
  }
  const uint64_t bytes = skipped.unread_bytes();
  return {fmt::format("{} that may be RocketMQ could not be read, so no check saw {} ({})",
                      bytes > 0 ? counted(bytes, "byte") : "some traffic", bytes > 1 ? "them" : "it",
                      join(causes, "; "))};
}

class CaptureJudge final : public captures::CaptureVisitor {
 public:
  explicit CaptureJudge(captures::Redactor& redactor)
      : redactor_(redactor),
        warnings_([&redactor](const Json& exchange) { return redactor.redact_for_checks(exchange); }) {}

  void add(const Exchange& exchange, Json& fields) override {
    constexpr size_t most_waiting = 20'000;
    ++chosen_;
    finder_.add(exchange, fields);
    clients_.add(fields);
    account_.add(fields);
    warnings_.add(fields);
    // Exchanges come in the order of their requests, and the checks need that of their ends.
    while (!waiting_.empty() && (waiting_.begin()->first < seq_of(fields) || waiting_.size() > most_waiting)) {
      judge_first_waiting();
    }
    waiting_.emplace(end_of(fields), redactor_.redact_for_checks(fields));
  }

  void add_connection(const captures::ConnectionEnd& ended) override { finder_.add_connection(ended); }

  JudgedCapture finish(captures::ReadSummary read, const captures::ReadOptions& options, Report& report) {
    while (!waiting_.empty()) {
      judge_first_waiting();
    }
    if (read.has_gaps()) {
      account_.note_gaps();
    }
    report.warnings = unread_warnings(read.skipped);
    evidence_.whole = report.warnings.empty() && read.partial_connections == 0 && !options.times.is_limited();
    evidence_.account_report = redacted_account();
    std::ranges::sort(evidence_.exchanges, {}, seq_of);
    std::ranges::for_each(evidence_.exchanges, [&](Json& exchange) { redactor_.hide_hosts(exchange); });

    ScenarioResult own{.id = "capture",
                       .title = "The clients' requests and the usual causes of lost messages",
                       .level = "must",
                       .basis = "stock",
                       .checks = warnings_.results()};
    auto findings = finder_.findings(read, options, account::Report(), redactor_);
    std::ranges::move(checks_of(findings, static_cast<double>(read.start_us) / 1000), std::back_inserter(own.checks));
    if (!report.warnings.empty() || read.partial_connections > 0) {
      own.checks.push_back({.name = "missing-traffic",
                            .verdict = Verdict::unsupported,
                            .expected = "the capture has all the traffic of every connection",
                            .saw = "some traffic is missing or unreadable, and no check saw it"});
    }
    ScenarioResult& result = report.scenarios.emplace_back(judge(std::move(own), {}, evidence_));
    // A name may have been quoted before the capture showed that it holds a host's.
    for (CheckResult& check : result.checks) {
      check.saw = redactor_.without_hosts(check.saw);
    }
    if (result.verdict == Verdict::pass && !report.warnings.empty()) {
      result.verdict = Verdict::warn;
      result.reason = report.warnings.front();
    }
    clients_.write_to(report);
    redactor_.hide_clients(read);
    return {std::move(read), chosen_};
  }

 private:
  // The first exchanges are kept too, so that the report of a short capture shows what came before a failure.
  void judge_first_waiting() {
    constexpr size_t most_kept_unblamed = 2000;
    constexpr size_t most_kept = 3000;
    Json exchange = std::move(waiting_.extract(waiting_.begin()).mapped());
    if (const bool is_blamed = evidence_.traffic.add(exchange);
        evidence_.exchanges.size() < (is_blamed ? most_kept : most_kept_unblamed)) {
      evidence_.exchanges.push_back(std::move(exchange));
    }
  }

  account::Report redacted_account() {
    account::Report messages = account_.report();
    for (account::Finding& finding : messages.findings) {
      finding.node = redactor_.node(finding.node);
      finding.broker = redactor_.node(finding.broker);
      std::ranges::for_each(finding.message_ids, [&](std::string& id) { id = redactor_.message_id(id); });
    }
    for (account::Example& example : messages.examples) {
      example = {example.kind, redactor_.without_hosts(example.text), redactor_.message_id(example.message_id),
                 redactor_.without_hosts(example.topic), redactor_.without_hosts(example.group)};
    }
    return messages;
  }

  captures::Redactor& redactor_;
  captures::Finder finder_;
  ClientCensus clients_;
  MessageAccount account_{{.whole = false}};
  LossWarnings warnings_;
  std::multimap<int64_t, Json> waiting_;  // By the place of their ends.
  Evidence evidence_;
  uint64_t chosen_ = 0;
};

}  // namespace

JudgedCapture judge_capture(const captures::CaptureSource& source, const captures::ReadOptions& options,
                            captures::Redactor& redactor, Report& report) {
  CaptureJudge visitor(redactor);
  return visitor.finish(captures::visit_capture(source, options, redactor, visitor), options, report);
}

std::set<uint64_t> blamed_exchanges(const std::vector<Json>& exchanges) {
  std::vector<const Json*> by_end;
  std::ranges::transform(exchanges, std::back_inserter(by_end), [](const Json& exchange) { return &exchange; });
  std::ranges::stable_sort(by_end, {}, [](const Json* exchange) { return end_of(*exchange); });
  Evidence evidence;
  evidence.whole = false;
  std::ranges::for_each(by_end, [&](const Json* exchange) { evidence.add_finished(*exchange); });
  std::set<uint64_t> blamed;
  const ScenarioResult result = judge({}, {}, evidence);
  for (const CheckResult& check : result.checks) {
    if (check.verdict == Verdict::fail) {
      blamed.insert(check.evidence.begin(), check.evidence.end());
    }
  }
  return blamed;
}

}  // namespace rmqconform::import
