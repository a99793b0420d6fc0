#include "reports/summary.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "base/counted.hpp"
#include "base/text.hpp"

namespace rmqconform {

Tally::Tally(const std::vector<ScenarioResult>& results) {
  for (const ScenarioResult& result : results) {
    add(result.verdict);
  }
}

size_t Tally::total() const {
  return std::accumulate(counts_.begin(), counts_.end(), size_t{0});
}

std::string Tally::to_string() const {
  std::vector<std::string> parts = {fmt::format("{} passed", of(Verdict::pass))};
  const auto mention = [&](Verdict verdict, const std::string& words) {
    if (of(verdict) > 0) {
      parts.push_back(words);
    }
  };
  mention(Verdict::fail, fmt::format("{} failed", of(Verdict::fail)));
  mention(Verdict::error, counted(of(Verdict::error), "error"));
  mention(Verdict::warn, counted(of(Verdict::warn), "warning"));
  mention(Verdict::known_failure, counted(of(Verdict::known_failure), "known failure"));
  mention(Verdict::unsupported, fmt::format("{} unsupported", of(Verdict::unsupported)));
  return join(parts, ", ");
}

std::string message_counts_text(const MessageTotals& totals, bool only_unsettled) {
  std::vector<std::string> parts;
  for (const MessageCount& count : message_counts) {
    if (count.is_unsettled ? totals.*count.field > 0 : !only_unsettled) {
      parts.push_back(fmt::format("{} {}", totals.*count.field, count.words));
    }
  }
  return join(parts, ", ");
}

std::string label_of(const ClientBuild& client) {
  const auto part = [](const char* before, const std::string& value) { return value.empty() ? "" : before + value; };
  return client.name + part("@", client.version) + part(" with ", client.with) + part(", server ", client.server);
}

std::string server_of(const Report& report) {
  return report.server.empty() ? std::string(default_server) : report.server;
}

bool has_several_clients(const Report& report) {
  return report.command == "merge" && report.clients.size() > 1;
}

std::vector<ClientBuild> judged_clients(const Report& report) {
  if (has_several_clients(report)) {
    return report.clients;
  }
  return {report.client.name.empty() ? ClientBuild{.name = report.command} : report.client};
}

std::string client_label(const Report& report, const ScenarioResult& result) {
  return has_several_clients(report) ? result.client : label_of(judged_clients(report).front());
}

std::string subject_of(const Report& report) {
  const std::vector<ClientBuild> clients = judged_clients(report);
  const std::string subject =
      label_of({.name = clients.size() == 1 ? label_of(clients.front()) : counted(clients.size(), "client"),
                .with = report.with ? label_of(*report.with) : "",
                .server = report.server == default_server ? "" : report.server});
  return report.shard ? fmt::format("{}, shard {}/{}", subject, report.shard->index, report.shard->count) : subject;
}

std::string totals_text(const Report& report) {
  // Scenarios refuse and drop messages on purpose, so the counts of an ordinary run would only alarm.
  const bool counts_messages = is_traffic_report(report) || overall_verdict(report) == Verdict::warn;
  const std::string unsettled =
      counts_messages ? message_counts_text(message_totals(report).value_or(MessageTotals()), true) : "";
  return fmt::format("{} in {}{}{}", Tally(report.scenarios).to_string(), duration_text(report.duration_ms),
                     unsettled.empty() ? "" : "; messages: ", unsettled);
}

void align_result_with_run(Report& report) {
  const Verdict verdict = overall_verdict(report);
  if (!is_traffic_report(report) || report.scenarios.size() != 1 || verdict == Verdict::pass) {
    return;
  }
  ScenarioResult& result = report.scenarios.front();
  if (result.verdict == Verdict::pass) {
    result.verdict = verdict;
    result.reason = (verdict == Verdict::fail    ? report.failures
                     : verdict == Verdict::error ? report.errors
                                                 : report.warnings)
                        .front();
  }
  if (result.id == "exec" || result.id == "capture") {
    result.title.clear();
  }
}

std::string_view area_of(std::string_view scenario_id) {
  // The id of a scenario from a file may be an absolute path.
  return scenario_id.substr(0, scenario_id.find('/', 1));
}

bool is_step(std::string_view check_name) {
  return check_name.starts_with("step:");
}

bool was_cut_short(const ScenarioResult& result) {
  return std::ranges::any_of(result.checks, [](const CheckResult& check) {
    return (is_step(check.name) || check.name == "no-crash") && is_broken(check.verdict);
  });
}

std::string finding_of(const CheckResult& check) {
  return fmt::format("{}: expected {}; saw {}", check.name, check.expected, check.saw);
}

std::string headline_of(const ScenarioResult& result) {
  auto check = std::ranges::find(result.checks, result.verdict, &CheckResult::verdict);
  if (check == result.checks.end() || result.verdict == Verdict::pass ||
      (!is_judged(result.verdict) && !result.reason.empty())) {
    return result.reason;
  }
  return result.verdict == Verdict::known_failure ? with_link(check->known_cause, check->known_link)
                                                  : finding_of(*check);
}

std::vector<std::string> run_errors(const Report& report) {
  const Tally tally(report.scenarios);
  if (report.errors.empty() && tally.judged() == 0 && tally.of(Verdict::error) == 0) {
    return {"no scenario was judged"};
  }
  return report.errors;
}

std::map<std::string, std::vector<std::string>> unsupported_by_reason(const Report& report) {
  std::map<std::string, std::vector<std::string>> ids;
  for (const ScenarioResult& result : report.scenarios) {
    if (result.verdict == Verdict::unsupported) {
      const std::string reason = headline_of(result);
      ids[result.client.empty() ? reason : result.client + ": " + reason].push_back(result.id);
    }
  }
  return ids;
}

std::string with_link(const std::string& cause, const std::string& link) {
  return link.empty() ? cause : cause + " (" + link + ")";
}

std::string duration_text(int64_t duration_ms) {
  return duration_ms < 1000 ? fmt::format("{} ms", duration_ms)
                            : fmt::format("{:.1f} s", static_cast<double>(duration_ms) / 1000);
}

std::string_view start_of(std::string_view source, size_t max_bytes) {
  size_t end = std::min(max_bytes, source.size());
  while (end > 0 && end < source.size() && (static_cast<unsigned char>(source[end]) & 0xc0U) == 0x80U) {
    --end;
  }
  return source.substr(0, end);
}

std::string clipped(std::string_view source, size_t max_bytes) {
  const std::string_view start = start_of(source, max_bytes);
  return start.size() == source.size()
             ? std::string(source)
             : fmt::format("{}... ({})", start, counted(source.size() - start.size(), "more byte"));
}

}  // namespace rmqconform
