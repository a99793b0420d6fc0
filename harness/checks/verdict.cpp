#include "harness/checks/verdict.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/counted.hpp"
#include "base/text.hpp"
#include "harness/checks/account_results.hpp"
#include "harness/checks/fault_words.hpp"
#include "harness/checks/invariants.hpp"
#include "harness/checks/stall_effects.hpp"
#include "harness/checks/trace.hpp"

namespace rmqconform {
namespace {

using Cause = EarlyEnd::Cause;

bool ended_by(const Evidence& evidence, Cause cause) {
  return evidence.early_end && evidence.early_end->cause == cause;
}

CheckResult judge_step(const StepOutcome& step, const Severity& severity) {
  CheckResult result{.name = std::string(step_check_prefix) + step.name,
                     .verdict = step.passed ? Verdict::pass : severity.on_failure(),
                     .expected = step.passed ? "this step succeeds" : step.expected,
                     .saw = step.passed ? "it did" : step.saw,
                     .judged = 1,
                     .harm = severity.harm};
  result.evidence.resize(step.blamed_seq != 0 ? 1 : 0, static_cast<uint64_t>(step.blamed_seq));
  return result;
}

// A driver names its capabilities. Of any other program the wire shows only its protocols.
std::vector<std::string> capabilities_in(const Evidence& evidence) {
  std::vector<std::string> capabilities = evidence.capabilities;
  for (const char* protocol : {"grpc", "remoting"}) {
    if (std::ranges::any_of(evidence.exchanges, [&](const Json& one) { return is(one, "protocol", protocol); }) &&
        !evidence.has_application()) {
      capabilities.emplace_back(protocol);
    }
  }
  return capabilities;
}

// Empty if it can be judged.
std::string why_not_judged(const Check& check, const Evidence& evidence, const std::vector<std::string>& capabilities) {
  if (const std::string missing = missing_capability(check.when, capabilities); !missing.empty()) {
    return "it is for a client with " + missing;
  }
  if (check.needs_driver() && !evidence.has_application()) {
    return "it needs a scenario's steps, or what the application saw";
  }
  const bool speaks_grpc = missing_capability({"grpc"}, capabilities).empty();
  if (speaks_grpc != missing_capability({"remoting"}, capabilities).empty() &&
      check.is_empty_on(speaks_grpc ? wire::Protocol::grpc : wire::Protocol::remoting)) {
    return "the client's protocol has no such request";
  }
  return {};
}

std::vector<CheckResult> judge_own_checks(const Expectations& expectations, const Evidence& evidence) {
  std::vector<CheckResult> results;
  const std::vector<std::string> capabilities = capabilities_in(evidence);
  for (const Check& check : expectations.checks) {
    std::string skipped = why_not_judged(check, evidence, capabilities);
    if (!skipped.empty() && evidence.has_application()) {
      continue;
    }
    CheckResult judged = skipped.empty() ? check.judge(evidence) : CheckResult();
    // What is merely missing from a run that was cut short says nothing, and neither does a pass.
    if (!evidence.finished_steps && judged.evidence.empty()) {
      skipped = "not reached";
    }
    if (!skipped.empty()) {
      judged = {.name = check.name, .verdict = Verdict::unsupported, .expected = check.expectation(), .saw = skipped};
    } else if (const std::string doubt = judged.verdict == Verdict::pass ? lag_behind_pass(check, evidence) : "";
               !doubt.empty()) {
      judged.verdict = Verdict::error;
      judged.saw = doubt;
    }
    results.push_back(std::move(judged));
  }
  return results;
}

// Those that hold whatever else went wrong in the run.
std::vector<CheckResult> judge_universal_checks(const Expectations& expectations, const Evidence& evidence) {
  std::vector<CheckResult> results;
  for (const Invariant& invariant : invariants()) {
    const bool is_for_drivers = invariant.needs == Invariant::Needs::application;
    if (CheckResult judged = invariant.judge(evidence);
        judged.verdict != Verdict::unsupported || (!evidence.has_application() && !is_for_drivers)) {
      results.push_back(std::move(judged));
    }
  }
  for (const CheckResult& check :
       evidence.account_report ? account_checks(*evidence.account_report) : std::vector<CheckResult>()) {
    // A scenario causes refusals, retries and dead letters on purpose, and its driver says what became of them.
    if (!evidence.has_application() || check.verdict == Verdict::fail) {
      results.push_back(check);
    }
  }
  std::erase_if(results, [&](const CheckResult& one) {
    return std::ranges::count(expectations.waived, one.name) +
               std::ranges::count(expectations.checks, one.name, &Check::name) >
           0;
  });
  // A status of 0 says nothing about a client, so it must not count as something judged.
  if (evidence.exit_status.value_or(0) != 0) {
    results.push_back({.name = "command-succeeds",
                       .verdict = Verdict::fail,
                       .expected = "the command exits with status 0",
                       .saw = fmt::format("it exited with status {}", *evidence.exit_status),
                       .judged = 1});
  }
  return results;
}

// Why even a failed step or check may be no fault of the client; empty if there is no such reason.
std::string fault_of_ours(const Evidence& evidence) {
  if (ended_by(evidence, Cause::our_fault) || ended_by(evidence, Cause::shared_crash)) {
    return evidence.early_end->reason;
  }
  for (const EventRecord& event : evidence.events) {
    if (event.kind == EventKind::internal_error) {
      return "the fake failed: " + text(event.fields, "message");
    }
  }
  const std::string& gap = evidence.traffic.first_gap();
  return gap.empty() ? "" : "the fake does not implement a request that the client made: " + gap;
}

// Why the evidence cannot support a pass; empty if it can.
std::string doubt_about_pass(const std::vector<CheckResult>& own, const Evidence& evidence) {
  if (!evidence.has_application() && !own.empty()) {
    if (evidence.traffic.requests() == 0) {
      return "no request came";
    }
    if (std::ranges::all_of(own, [](const CheckResult& one) { return one.verdict == Verdict::unsupported; })) {
      return "none of the scenario's checks can be judged from the network traffic alone";
    }
  }
  for (const Json& rule : evidence.rules.as_array()) {
    if (integer(rule, "hits") == 0 && !flag(rule, "mutant") && !flag(rule, "optional")) {
      return fmt::format("the fault \"{}\" never fired, so the scenario tested nothing", text(rule, "id"));
    }
  }
  if (const auto unsure = std::ranges::find(own, Verdict::error, &CheckResult::verdict); unsure != own.end()) {
    return fmt::format("check \"{}\": {}", unsure->name, unsure->saw);
  }
  if (!evidence.doubt.empty()) {
    return evidence.doubt;
  }
  if (evidence.lost > 0) {
    return "the journal lost " + counted(evidence.lost, "entry", "entries");
  }
  if (evidence.has_application()) {
    return lag_during_quiet_steps(evidence);
  }
  if (evidence.not_kept > 0 && !own.empty()) {
    return fmt::format("the program made more than the {} requests that a scenario's checks can read",
                       evidence.exchanges.size());
  }
  // A scenario's checks may be about refusals. A capture may show only the NameServer's part of the traffic.
  const bool needs_service = evidence.account_report && own.empty() &&
                             (evidence.account_report->service.refused > 0 ||
                              (evidence.origin == Evidence::Origin::program && evidence.traffic.requests() > 0));
  return needs_service ? evidence.account_report->service.problem() : "";
}

bool any_has(const std::vector<CheckResult>& checks, Verdict verdict) {
  return std::ranges::count(checks, verdict, &CheckResult::verdict) > 0;
}

std::pair<Verdict, std::string> decide(const std::vector<CheckResult>& all, const std::vector<CheckResult>& own,
                                       bool broke_an_invariant, const Expectations& expectations,
                                       const Evidence& evidence) {
  if (const std::string ours = fault_of_ours(evidence); !ours.empty()) {
    return {broke_an_invariant ? Verdict::fail : Verdict::error, ours};
  }
  if (any_has(all, Verdict::fail)) {
    return {Verdict::fail, ""};
  }
  if (ended_by(evidence, Cause::unsupported)) {
    return {Verdict::unsupported, evidence.early_end->reason};
  }
  // A warning does not fail the run, so it must not hide that a `must` scenario never happened.
  const std::string doubt = doubt_about_pass(own, evidence);
  if (any_has(all, Verdict::warn) && (doubt.empty() || !expectations.severity.is_must)) {
    return {Verdict::warn, ""};
  }
  if (!doubt.empty()) {
    return {Verdict::error, doubt};
  }
  if (!expectations.checks.empty() && own.empty()) {
    return {Verdict::unsupported, "none of its checks applies to this client"};
  }
  if (any_has(all, Verdict::pass)) {
    return {Verdict::pass, ""};
  }
  return {Verdict::unsupported,
          evidence.origin == Evidence::Origin::program
              ? "the traffic had no request to judge; give the program {nameserver} or {proxy}, or add --standard-ports"
              : "the traffic had no request to judge"};
}

}  // namespace

ScenarioResult judge(ScenarioResult result, const Expectations& expectations, const Evidence& evidence) {
  // A scenario's own checks would misjudge a run that something else cut short.
  const bool judges_own = evidence.finished_steps || !evidence.early_end || ended_by(evidence, Cause::crash);
  const std::vector<CheckResult> own =
      judges_own ? judge_own_checks(expectations, evidence) : std::vector<CheckResult>();
  const std::vector<CheckResult> universal = judge_universal_checks(expectations, evidence);
  std::vector<CheckResult> all;
  for (const StepOutcome& step : evidence.steps) {
    all.push_back(judge_step(step, expectations.severity));
  }
  for (const auto* part : {&own, &universal, &std::as_const(result.checks)}) {
    all.insert(all.end(), part->begin(), part->end());
  }
  std::tie(result.verdict, result.reason) = decide(all, own, any_has(universal, Verdict::fail), expectations, evidence);
  result.checks = std::move(all);
  result.faults = summarize_faults(evidence.rules);
  result.coverage = coverage_of(evidence);
  if (evidence.account_report) {
    result.messages = account_totals(*evidence.account_report);
  }
  if (result.verdict != Verdict::pass && result.verdict != Verdict::unsupported) {
    result.trace = trace_of(evidence, result.checks);
  }
  return result;
}

}  // namespace rmqconform
