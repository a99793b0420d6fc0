// What must hold once a client has closed, or has failed to start.
#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <map>

#include "base/counted.hpp"
#include "fakes/journal/trace_records.hpp"
#include "harness/checks/fault_words.hpp"
#include "harness/checks/invariants.hpp"

namespace rmqconform {
namespace {

// Time for what was already on its way when the close returned.
constexpr double request_grace_ms = 1000;
constexpr double connection_grace_ms = 3000;
constexpr int64_t end_of_run = std::numeric_limits<int64_t>::max();

// A time in which some clients are all closed, with no call of theirs still running.
struct ClosedPeriod {
  const EventRecord* from;
  int64_t to_seq = end_of_run;
  double to_ms;

  bool is_longer_than(double duration_ms, const Evidence& evidence) const {
    return evidence.running_ms(*from, to_seq, to_ms) > duration_ms;
  }
  bool has_late(int64_t seq, double time_ms, const Evidence& evidence) const {
    return seq > from->seq && seq < to_seq && evidence.running_ms(*from, seq, time_ms) > request_grace_ms;
  }
};

// A listener that outlasts the close may still lead to requests, such as its ack. It excuses no further callback.
enum class RunningListeners : uint8_t { awaited, ignored };

// Of the clients whose events `is_among` accepts.
std::vector<ClosedPeriod> closed_periods(const Evidence& evidence,
                                         const std::function<bool(const EventRecord&)>& is_among,
                                         RunningListeners listeners = RunningListeners::awaited) {
  std::vector<ClosedPeriod> periods;
  std::set<const StartedClient*> open;
  std::set<int64_t> running_calls;
  int64_t running_listeners = 0;
  bool was_closed = false;
  for (const EventRecord& event : evidence.events) {
    const StartedClient* client = event.client.empty() || !is_among(event) ? nullptr : evidence.client_of(event);
    if (client == nullptr) {
      continue;
    }
    if (event.kind == EventKind::call) {
      running_calls.insert(event.seq);
    } else if (event.kind == EventKind::result) {
      running_calls.erase(event.call_seq);
    } else if (event.kind == EventKind::delivered && !was_closed && has_listener(*event.client_kind)) {
      ++running_listeners;
    } else if (event.kind == EventKind::processed) {
      running_listeners = std::max<int64_t>(running_listeners - 1, 0);
    }
    if (event.is_call(ApiCall::start)) {
      open.insert(client);
    } else if (event.is_result(ApiCall::close) ? event.ok : event.is_result(ApiCall::start) && !event.ok) {
      open.erase(client);
    }
    std::erase_if(open, [&](const StartedClient* one) { return one->killed_seq != 0 && one->killed_seq < event.seq; });
    const bool is_closed =
        open.empty() && running_calls.empty() && (running_listeners == 0 || listeners == RunningListeners::ignored);
    if (is_closed && !was_closed) {
      periods.push_back({.from = &event, .to_ms = evidence.ended_ms});
    } else if (was_closed && !is_closed) {
      periods.back().to_seq = event.seq;
      periods.back().to_ms = event.time_ms;
    }
    was_closed = is_closed;
  }
  return periods;
}

std::vector<ClosedPeriod> all_closed_periods(const Evidence& evidence) {
  return closed_periods(evidence, [](const EventRecord&) { return true; });
}

std::string after_what(const ClosedPeriod& period, double time_ms) {
  return fmt::format("{:.1f} s after the {}", (time_ms - period.from->time_ms) / 1000,
                     period.from->is_result(ApiCall::start) && !period.from->ok ? "start failed" : "close");
}

// Requests of one group, or of any.
void judge_requests(const Evidence& evidence, const ClosedPeriod& period, const std::string& group,
                    std::set<int64_t>& blamed, Findings& findings) {
  findings.judged(period.is_longer_than(request_grace_ms, evidence) ? 1 : 0);
  for (const Json& exchange : evidence.exchanges) {
    if (is(exchange, "from", "client") && (group.empty() || same_resource(group, text(exchange, "group"))) &&
        period.has_late(seq_of(exchange), time_of(exchange), evidence) && blamed.insert(seq_of(exchange)).second) {
      findings.blame(exchange, "a request came " + after_what(period, time_of(exchange)));
    }
  }
}

std::map<const StartedClient*, const EventRecord*> first_closes(const Evidence& evidence) {
  std::map<const StartedClient*, const EventRecord*> closes;
  for (const EventRecord& event : evidence.events) {
    if (event.is_call(ApiCall::close)) {
      closes.emplace(evidence.client_of(event), &event);
    }
  }
  return closes;
}

// A trace record's type and message id.
using TraceKey = std::pair<std::string, std::string>;

// Nothing if a fault may have lost some records.
std::optional<std::map<TraceKey, size_t>> count_traces(const Evidence& evidence) {
  const auto is_cut_off = [](const EventRecord& event) {
    // A node may stop before the client has a connection to it.
    return is(event.fields, "by", "server") || text(event.fields, "command").find(R"("stop":)") != std::string::npos;
  };
  if (std::ranges::any_of(evidence.events, is_cut_off)) {
    return std::nullopt;
  }
  const auto is_brief_delay = [&](const Json& id) {
    constexpr int64_t longest_ms = 500;
    const JsonObject& actions = members(rule_with_id(evidence.rules, as_text(id)), "do");
    return actions.size() == 1 && actions.contains("delay_ms") && as_integer(actions.at("delay_ms")) <= longest_ms;
  };
  const auto may_lose_traces = [&](const Json& exchange) {
    const auto is_writable = [](const Json& queue) { return flag(queue, "writable"); };
    const bool has_no_place = is(exchange, "op", "route") && granted(exchange) &&
                              std::ranges::none_of(items(exchange, "queues"), is_writable);
    return has_no_place || (has(exchange, "status") && !granted(exchange)) ||
           !std::ranges::all_of(items(exchange, "faults"), is_brief_delay);
  };
  std::map<TraceKey, size_t> counts;
  for (const Json& exchange : evidence.exchanges) {
    // A client looks its routes up one at a time, so a fault on any lookup can hold up that of the trace topic.
    const bool matters = is(exchange, "topic", trace_topic) || (is(exchange, "op", "route") && has(exchange, "faults"));
    if (matters && may_lose_traces(exchange)) {
      return std::nullopt;
    }
    for (const Json& record : items(exchange, "traces")) {
      ++counts[{text(record, "type"), text(record, "message_id")}];
    }
  }
  return counts;
}

}  // namespace

void find_life_after_close(const Evidence& evidence, Findings& findings) {
  std::set<int64_t> blamed;
  for (const ClosedPeriod& period : all_closed_periods(evidence)) {
    judge_requests(evidence, period, {}, blamed, findings);
  }
  std::set<std::string> groups;
  std::set<std::string> clients;
  for (const EventRecord& event : evidence.events) {
    if (event.is_call(ApiCall::start)) {
      clients.insert(event.client);
      groups.insert(event.client_kind == ClientKind::producer ? "" : event.group);
    }
  }
  groups.erase("");
  for (const std::string& group : groups) {
    for (const auto& period : closed_periods(evidence, [&](const EventRecord& one) { return one.group == group; })) {
      judge_requests(evidence, period, group, blamed, findings);
    }
  }
  for (const std::string& client : clients) {
    const auto is_its_own = [&](const EventRecord& one) { return one.client == client; };
    for (const auto& period : closed_periods(evidence, is_its_own, RunningListeners::ignored)) {
      for (const EventRecord& event : evidence.events) {
        if ((event.kind == EventKind::delivered || event.kind == EventKind::check) && event.client == client &&
            period.has_late(event.seq, event.time_ms, evidence)) {
          findings.blame(event.seq, "the client called the application " + after_what(period, event.time_ms));
        }
      }
    }
  }
}

void find_open_connections(const Evidence& evidence, Findings& findings) {
  for (const ClosedPeriod& period : all_closed_periods(evidence)) {
    if (!period.is_longer_than(connection_grace_ms, evidence)) {
      continue;
    }
    findings.judged();
    std::map<int64_t, const EventRecord*> open;
    for (const EventRecord& event : evidence.events) {
      if (event.seq > period.from->seq &&
          evidence.running_ms(*period.from, event.seq, event.time_ms) > connection_grace_ms) {
        break;
      }
      if (event.kind == EventKind::connected) {
        open[integer(event.fields, "connection")] = &event;
      } else if (event.kind == EventKind::disconnected) {
        open.erase(integer(event.fields, "connection"));
      }
    }
    for (const auto& [number, connected] : open) {
      findings.blame(period.from->seq,
                     fmt::format("connection {} to {} was still open {}", number, text(connected->fields, "node"),
                                 after_what(period, period.from->time_ms + connection_grace_ms)));
      findings.add_part(text(connected->fields, "node").starts_with("nameserver") ? "nameserver" : "broker or proxy");
    }
  }
}

// Clients send their traces in batches, so only a close settles what was traced.
void find_wrong_traces(const Evidence& evidence, Findings& findings) {
  // A client that is about to close may not get to write the record of a listener's result.
  constexpr double time_to_trace_result_ms = 300;
  if (std::ranges::none_of(evidence.clients, &StartedClient::is_traced)) {
    return;
  }
  const std::vector<ClosedPeriod> periods = all_closed_periods(evidence);
  auto traces = count_traces(evidence);
  if (periods.empty() || periods.back().to_seq != end_of_run ||
      !periods.back().is_longer_than(request_grace_ms, evidence) || !traces) {
    return;
  }
  const auto judge = [&](const EventRecord& event, std::string_view what, const TraceKey& key, size_t least,
                         size_t most) {
    findings.judged();
    if (const size_t count = (*traces)[key]; count < least || count > most) {
      findings.blame(event.seq, fmt::format("{} has {}", what, counted(count, "trace record")));
    }
  };
  struct Tally {
    const EventRecord* last = nullptr;
    size_t all = 0;
    size_t due = 0;  // A close may stop the tracing first.
  };
  std::map<TraceKey, Tally> tallies;
  const auto closes = first_closes(evidence);
  for (const EventRecord& event : evidence.events) {
    const StartedClient* client = event.client.empty() ? nullptr : evidence.client_of(event);
    if (client == nullptr || !client->is_traced) {
      continue;
    }
    if (event.kind == EventKind::delivered || event.kind == EventKind::processed) {
      const bool is_result = event.kind == EventKind::processed;
      const EventRecord* close = closes.contains(client) ? closes.at(client) : nullptr;
      const bool had_time = close != nullptr && !is(event.fields, "answer", "throw") &&
                            evidence.running_ms(event, close->seq, close->time_ms) > time_to_trace_result_ms;
      Tally& tally = tallies[{is_result ? "SubAfter" : "SubBefore", event.shown_id()}];
      tally.last = &event;
      ++tally.all;
      tally.due += (close == nullptr || close->seq > event.seq) && (!is_result || had_time) ? 1 : 0;
    } else if (event.is_result(ApiCall::send) && event.ok && event.mode != SendMode::batch &&
               !event.message_id.empty()) {
      // Clients may trace each attempt.
      judge(event, "the send of " + message_label(items(event.fields, "sent").at(0)), {"Pub", event.message_id}, 1,
            std::max<size_t>(attempts_of(evidence, event).size(), 1));
    }
  }
  for (const auto& [key, tally] : tallies) {
    judge(*tally.last,
          fmt::format("{}, {} {},", message_label(tally.last->fields),
                      tally.last->kind == EventKind::processed ? "processed" : "delivered", counted(tally.all, "time")),
          key, tally.due, tally.all);
  }
}

}  // namespace rmqconform
