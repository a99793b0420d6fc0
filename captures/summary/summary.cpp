#include "captures/summary/summary.hpp"

#include <fmt/format.h>

#include <cmath>

#include "base/text.hpp"

namespace rmqconform::captures {

CaptureSummary::CaptureSummary(const CaptureSource& source, ReadOptions options, Redactor& redactor)
    : options_(options) {
  options.times = {};
  read_ = visit_capture(source, std::move(options), redactor, *this);
  if (read_.has_gaps()) {
    account_.note_gaps();
  }
  messages_ = account_.report();
  statistics_.sample_lag(end_ms(), account_, true);
  // A broker may be named after its host, and a group after a broker.
  for (const auto& [address, node] : read_.nodes) {
    redactor.learn_host(address);
    redactor.node(node);
  }
}

void CaptureSummary::add(const Exchange& exchange, Json& fields) {
  ++chosen_;
  const Observation seen = finder_.add(exchange, fields);
  statistics_.add(seen, *exchange.connection);
  account_.add(fields);
  statistics_.sample_lag(seen.start_ms, account_);
}

bool is_in_range(const Finding& finding, const TimeRange& times, const ReadSummary& read) {
  return times.includes(finding.from_ms, finding.to_ms, read.start_us);
}

std::vector<Finding> CaptureSummary::findings(Redactor& redactor) const {
  return finder_.findings(read_, options_, messages_, redactor);
}

// A name that the redactor changes would match nothing, so it is left out.
std::string CaptureSummary::filter_for(const Finding& finding, Redactor& redactor) const {
  if (!finding.message_id.empty() && redactor.reveals()) {
    return " --message " + shell_quote(finding.message_id);
  }
  // The exchanges on both sides of an outage are what shows it.
  const double margin_ms = finding.ops.empty() ? 1000 : 10;
  std::string flags =
      fmt::format(" --from {:.2f}s --to {:.2f}s", std::max(0.0, finding.from_ms - margin_ms - start_ms()) / 1000,
                  (finding.to_ms + margin_ms - start_ms()) / 1000);
  const auto add = [&](std::string_view flag, const std::string& value, bool is_shown = true) {
    flags += value.empty() || !is_shown ? "" : fmt::format(" --{} {}", flag, shell_quote(value));
  };
  add("node", join(finder_.names_of(finding.node), ","), redactor.reveals() || finding.node == "nameserver");
  add("op", join(finding.ops, ","));
  add("topic", finding.topic, redactor.without_hosts(finding.topic) == finding.topic);
  add("group", finding.group, !finding.ops.empty() && redactor.without_hosts(finding.group) == finding.group);
  add("status", finding.status, !to_integer(finding.status));
  JsonObject where;
  if (finding.queue && !finding.ops.empty()) {
    where["queue"] = *finding.queue;
    if (finding.is_popped) {
      where = {{"any", JsonArray{where, JsonObject{{"messages.queue", *finding.queue}}}}};
    }
  }
  if (finding.least_latency_ms > 0) {
    where["latency_ms"] = JsonObject{{"min", static_cast<int64_t>(finding.least_latency_ms)}};
  }
  add("where", where.empty() ? "" : compact(where));
  return flags;
}

Json CaptureSummary::to_json(Redactor& redactor, const std::string& decode) const {
  JsonArray listed;
  int64_t number = 0;
  for (const Finding& finding : findings(redactor)) {
    JsonObject one{{"number", ++number},
                   {"kind", finding.kind},
                   {"from_ms", static_cast<int64_t>(std::floor(finding.from_ms))},
                   {"to_ms", static_cast<int64_t>(std::ceil(finding.to_ms))}};
    const auto put = [&](std::string_view key, const std::string& value) {
      if (!value.empty()) {
        one[key] = value;
      }
    };
    put("node", redactor.node(finding.node.empty() ? finding.broker : finding.node));
    put("topic", redactor.without_hosts(finding.topic));
    put("group", redactor.without_hosts(finding.group));
    if (finding.queue) {
      one["queue"] = *finding.queue;
    }
    one.insert({{"count", finding.count}, {"text", finding.text}, {"command", decode + filter_for(finding, redactor)}});
    if (is_in_range(finding, options_.times, read_)) {
      listed.push_back(std::move(one));
    }
  }
  const account::Totals& totals = messages_.totals;
  const std::vector<std::string> unread = read_.skipped.explain_unread();
  return JsonObject{{"start_ms", static_cast<int64_t>(start_ms())},
                    {"end_ms", static_cast<int64_t>(std::ceil(end_ms()))},
                    {"packets", read_.packets},
                    {"connections", read_.connections},
                    {"exchanges", chosen_},
                    {"unread_bytes", read_.skipped.unread_bytes()},
                    {"unread", JsonArray(unread.begin(), unread.end())},
                    {"findings", std::move(listed)},
                    {"messages", JsonObject{{"attempted", totals.attempted},
                                            {"stored", totals.stored},
                                            {"never_stored", totals.never_stored},
                                            {"stored_twice", totals.stored_twice},
                                            {"skipped", totals.skipped},
                                            {"dead_lettered", totals.dead_lettered},
                                            {"waiting", totals.waiting}}},
                    {"clients", statistics_.clients(redactor)},
                    {"operations", statistics_.operations(finder_, redactor)},
                    {"groups", lag_by_group(messages_.queues, finder_, redactor)}};
}

JsonObject CaptureSummary::charts(Redactor& redactor) const {
  return statistics_.charts(start_ms(), end_ms(), finder_, redactor);
}

}  // namespace rmqconform::captures
