#include "harness/checks/wire_verdict.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/counted.hpp"
#include "base/text.hpp"
#include "harness/checks/invariants.hpp"
#include "harness/checks/trace.hpp"

namespace rmqconform {
namespace {

bool needs_a_driver(const Json& selector) {
  const auto network_events = {"connected", "disconnected", "stream_ended"};
  const bool is_drivers_event =
      has(selector, "event") && std::ranges::find(network_events, text(selector, "event")) == network_events.end();
  const auto part_needs_one = [&](const char* key) {
    return std::ranges::any_of(as_list(member(selector, key)), needs_a_driver);
  };
  const auto parts = {"after", "before", "agrees", "either"};
  // A bare name is that of a step.
  return selector.is_string() || has(selector, "result") || has(selector, "delivered") || is_drivers_event ||
         std::ranges::any_of(parts, part_needs_one);
}

}  // namespace

std::vector<CheckResult> judge_invariants(const Evidence& evidence) {
  std::vector<CheckResult> results;
  for (const Invariant& invariant : invariants()) {
    results.push_back(invariant.judge(evidence));
  }
  return results;
}

CheckResult judge_on_wire(const Check& check, const Evidence& evidence, Verdict on_failure) {
  const auto was_spoken = [&](const Json& capability) {
    return std::ranges::any_of(evidence.exchanges,
                               [&](const Json& exchange) { return member(exchange, "protocol") == capability; });
  };
  const bool applies = std::ranges::all_of(as_list(member(check.source, "when")), was_spoken);
  if (applies && !needs_a_driver(check.source)) {
    return check.judge(evidence, on_failure);
  }
  return {.name = check.name,
          .verdict = Verdict::unsupported,
          .expected = check.expectation(),
          .saw = applies ? "it needs a scenario's steps, or what the application saw"
                         : "the wire does not show a client with " + compact(member(check.source, "when"))};
}

std::string doubt_about(const Evidence& evidence, const Json& rules) {
  for (const Json& event : evidence.events) {
    if (is(event, "event", "internal_error")) {
      return "the fake failed: " + text(event, "message");
    }
  }
  for (const Json& rule : rules.as_array()) {
    if (integer(rule, "hits") == 0 && !flag(rule, "mutant")) {
      return fmt::format("the fault \"{}\" never fired, so the scenario did not happen", text(rule, "id"));
    }
  }
  return evidence.lost > 0 ? "the journal lost " + counted(evidence.lost, "entry", "entries") : "";
}

std::string gap_in(const Evidence& evidence) {
  const auto gap = std::ranges::find_if(evidence.exchanges, [](const Json& exchange) { return flag(exchange, "gap"); });
  return gap == evidence.exchanges.end()
             ? ""
             : "the fake does not implement a request that the client made: " + summarize(*gap);
}

void conclude_on_wire(ScenarioResult& result, const Evidence& evidence, const std::string& doubt) {
  const auto some = [&](Verdict verdict) {
    return std::ranges::count(result.checks, verdict, &CheckResult::verdict) > 0;
  };
  if (some(Verdict::fail)) {
    result.verdict = Verdict::fail;
  } else if (!doubt.empty()) {
    result.verdict = Verdict::error;
  } else if (some(Verdict::warn)) {
    result.verdict = Verdict::warn;
  } else {
    result.verdict = some(Verdict::pass) ? Verdict::pass : Verdict::unsupported;
  }
  result.reason = result.verdict == Verdict::unsupported ? "the traffic gave nothing to judge" : doubt;
  if (result.verdict != Verdict::pass && result.verdict != Verdict::unsupported) {
    result.trace = trace_of(evidence, result.checks);
  }
}

void ClientCensus::add(const Json& exchange) {
  constexpr size_t most_kinds = 64;
  if (!is(exchange, "from", "client") || !has(exchange, "language") || seen_.size() == most_kinds) {
    return;
  }
  // The Node client calls itself HTTP.
  const std::string language =
      is(exchange, "language", "HTTP") && is(exchange, "protocol", "grpc") ? "node" : lower(text(exchange, "language"));
  ClientBuild build{.name = language == "golang" ? "go" : language,
                    .version = text(exchange, "version"),
                    .capabilities = {text(exchange, "protocol")}};
  if (is(exchange, "protocol", "remoting")) {
    build.name += "-remoting";
    build.version = fmt::format("protocol {}", integer(exchange, "version"));
  }
  const auto is_same = [&](const ClientBuild& other) {
    return other.name == build.name && other.version == build.version;
  };
  if (std::ranges::none_of(seen_, is_same)) {
    seen_.push_back(std::move(build));
  }
}

void ClientCensus::write_to(Report& report) const {
  report.clients = seen_;
  report.client = seen_.size() == 1 ? seen_.front() : ClientBuild{.name = fmt::format("{} clients", seen_.size())};
}

}  // namespace rmqconform
