#include "harness/checks/trace.hpp"

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "harness/checks/fault_words.hpp"

namespace rmqconform {
namespace {

bool is_routine(const Json& record) {
  if (has(record, "event")) {
    const bool is_empty_poll =
        is(record, "call", "receive") && !has(record, "error") && items(record, "messages").empty();
    return is_empty_poll || is(record, "event", "connected") ||
           (is(record, "event", "step") && !has(record, "command"));
  }
  const auto background = {"heartbeat", "route", "members", "members_changed", "assignment", "commit", "lock"};
  const bool is_quiet = granted(record) || !is(record, "outcome", "answered");
  return !has(record, "faults") &&
         ((is_quiet && std::ranges::find(background, text(record, "op")) != background.end()) ||
          is(record, "topic", "TBW102") ||
          (is(record, "op", "receive") && (is(record, "status", "MESSAGE_NOT_FOUND") || !has(record, "status"))));
}

TraceEntry entry_of(const Json& record, double start_ms, const Json& rules) {
  TraceEntry entry{.seq = static_cast<uint64_t>(seq_of(record)),
                   .time_ms = real(record, "time_ms") - start_ms,
                   .from = "client",
                   .to = text(record, "node"),
                   .request = summarize_record(record)};
  if (!has(record, "event")) {
    constexpr std::string_view arrow = " -> ";
    if (const size_t at = entry.request.find(arrow); at != std::string::npos) {
      entry.reply = entry.request.substr(at + arrow.size());
      entry.request.resize(at);
    }
    for (const Json& id : items(record, "faults")) {
      const Json& rule = rule_with_id(rules, as_text(id));
      entry.fault = rule.is_null() ? "the fault " + std::string(as_text(id)) : actions_in_words(rule);
    }
    entry.oneway = is(record, "outcome", "oneway");
    entry.reply = entry.oneway ? "" : entry.reply;
  } else if (is(record, "event", "step") || is(record, "event", "usage")) {
    entry.from = entry.to = "harness";
    entry.request = text(record, "command", entry.request);
  } else if (entry.to.empty()) {
    entry.to = "application";
  }
  if (is(record, "from", "server") || is(record, "event", "call") || is(record, "event", "processed")) {
    std::swap(entry.from, entry.to);
  }
  return entry;
}

}  // namespace

std::vector<TraceEntry> trace_of(const Evidence& evidence, const std::vector<CheckResult>& checks) {
  constexpr size_t most_before = 12;
  constexpr size_t most_after = 3;
  constexpr size_t most_faults = 6;
  constexpr size_t most_actions = 12;

  std::set<int64_t> blamed;
  for (const CheckResult& check : checks) {
    blamed.insert(check.evidence.begin(), check.evidence.end());
  }
  std::vector<const Json*> story;
  double start_ms = std::numeric_limits<double>::max();
  const auto consider = [&](const Json& record) {
    start_ms = std::min(start_ms, time_of(record));
    if (blamed.contains(seq_of(record)) || !is_routine(record)) {
      story.push_back(&record);
    }
  };
  std::ranges::for_each(evidence.exchanges, consider);
  std::ranges::for_each(evidence.events, consider, &EventRecord::fields);
  std::ranges::sort(story, {}, [](const Json* record) { return seq_of(*record); });

  std::set<size_t> shown;
  size_t faults = 0;
  size_t actions = 0;
  for (size_t i = 0; i < story.size(); ++i) {
    if (has(*story[i], "faults") && ++faults <= most_faults) {
      shown.insert(i);
    }
    // What the application and the harness did decides a scenario, so the first of it is always shown.
    const bool is_action = is(*story[i], "event", "call") || is(*story[i], "event", "step");
    if (is_action && ++actions <= most_actions) {
      shown.insert(i);
    }
    if (blamed.contains(seq_of(*story[i])) || (blamed.empty() && i + 1 == story.size())) {
      for (size_t near = i - std::min(i, most_before); near < std::min(i + most_after + 1, story.size()); ++near) {
        shown.insert(near);
      }
    }
  }
  std::vector<TraceEntry> trace;
  trace.reserve(shown.size());
  size_t next = 0;
  for (const size_t index : shown) {
    trace.push_back(entry_of(*story[index], start_ms, evidence.rules));
    trace.back().left_out_before = static_cast<int64_t>(index - std::exchange(next, index + 1));
  }
  return trace;
}

}  // namespace rmqconform
