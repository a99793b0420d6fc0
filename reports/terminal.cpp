#include "reports/terminal.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <set>

#include "base/counted.hpp"
#include "base/text.hpp"
#include "reports/causes.hpp"
#include "reports/colours.hpp"
#include "reports/summary.hpp"

namespace rmqconform {
namespace {

constexpr size_t longest_line = 1000;
constexpr size_t most_lines = 30;
constexpr size_t most_trace_anchors = 4;
constexpr size_t trace_entries_before = 3;
constexpr size_t trace_entries_after = 1;

// The entries just around the first few that are blamed, and the last injected fault before them. With nothing to
// blame, the end of the trace is where things stopped.
std::set<size_t> trace_excerpt(const std::vector<TraceEntry>& trace, const std::set<uint64_t>& blamed) {
  std::vector<size_t> anchors;
  for (size_t i = 0; i < trace.size() && anchors.size() < most_trace_anchors; ++i) {
    if (blamed.contains(trace[i].seq)) {
      anchors.push_back(i);
    }
  }
  if (anchors.empty() && !trace.empty()) {
    anchors.push_back(trace.size() - 1);
  }
  std::set<size_t> shown;
  for (const size_t anchor : anchors) {
    const size_t last = std::min(anchor + trace_entries_after, trace.size() - 1);
    for (size_t i = anchor - std::min(anchor, trace_entries_before); i <= last; ++i) {
      shown.insert(i);
    }
    for (size_t i = anchor + 1; i-- > 0;) {
      if (!trace[i].fault.empty()) {
        shown.insert(i);
        break;
      }
    }
  }
  return shown;
}

std::string trace_lines(const std::vector<TraceEntry>& trace, const std::set<uint64_t>& blamed, Painter paint) {
  const auto parties = [](const TraceEntry& entry) {
    return one_line(entry.to.empty() ? entry.from : entry.from + " -> " + entry.to);
  };
  const std::set<size_t> shown = trace_excerpt(trace, blamed);
  size_t width = 0;
  for (const size_t i : shown) {
    width = std::max(width, parties(trace[i]).size());
  }
  std::string out;
  int64_t left_out = 0;
  for (size_t i = 0; i < trace.size(); ++i) {
    const TraceEntry& entry = trace[i];
    left_out += entry.left_out_before + (shown.contains(i) ? 0 : 1);
    if (!shown.contains(i)) {
      continue;
    }
    if (const int64_t gap = std::exchange(left_out, 0); gap > 0 && !out.empty()) {
      out += fmt::format("{}{}\n", details_margin, paint(sgr::dim, fmt::format("        ... {} more", gap)));
    }
    const std::string reply = entry.oneway ? " (one-way)" : entry.reply.empty() ? "" : " => " + one_line(entry.reply);
    const bool is_blamed = blamed.contains(entry.seq);
    const std::string story =
        fmt::format("{:>9.0f} ms  {:<{}}  {}{}", entry.time_ms, parties(entry), width, one_line(entry.request), reply);
    out += fmt::format("{}{} {}", details_margin, is_blamed ? paint(sgr::red, ">") : " ",
                       paint(is_blamed ? sgr::bold : sgr::dim, story));
    out += entry.fault.empty() ? "\n" : "  " + paint(sgr::yellow, "[injected: " + one_line(entry.fault) + "]") + "\n";
  }
  return out;
}

std::string check_lines(const CheckResult& check, Painter paint) {
  if (check.verdict == Verdict::known_failure) {
    return labelled("known", check.name + ": " + with_link(check.known_cause, check.known_link));
  }
  const std::string_view label = check.verdict == Verdict::fail ? "failed" : name_of(check.verdict);
  return fmt::format("{}{:<11}{}\n", details_margin, label, paint(sgr::bold, one_line(check.name))) +
         labelled("  expected", check.expected) + labelled("  saw", check.saw) +
         labelled("  cause", check.published_cause.empty()
                                 ? ""
                                 : "the published client fails this too: " +
                                       with_link(check.published_cause, check.published_link));
}

std::string repeats_text(const ScenarioResult& result) {
  std::vector<std::string> parts;
  for (const auto& [verdict, count] : result.repeats) {
    parts.push_back(fmt::format("{} {}", count, name_of(verdict)));
  }
  return join(parts, ", ");
}

std::string name_with_client(const ScenarioResult& result) {
  return one_line(result.client.empty() ? result.id : result.id + " on " + result.client);
}

}  // namespace

bool use_colour(int fd) {
  const auto variable = [](const char* name) {
    const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): we never change the environment.
    return std::string_view(value == nullptr ? "" : value);
  };
  return isatty(fd) == 1 && variable("NO_COLOR").empty() && variable("TERM") != "dumb";
}

std::string one_line(std::string_view source) {
  return printable(clipped(source, longest_line));
}

std::string result_line(const ScenarioResult& result, bool colour) {
  const Painter paint{colour};
  const std::string note = result.verdict == Verdict::unsupported ? "unsupported: " + one_line(headline_of(result))
                                                                  : duration_text(result.duration_ms);
  return fmt::format("{} {} {}\n", paint.tag(result.verdict), name_with_client(result),
                     paint(sgr::dim, "(" + note + ")"));
}

std::string failure_details(const ScenarioResult& result, bool colour) {
  if (result.verdict == Verdict::pass || result.verdict == Verdict::unsupported) {
    return "";
  }
  const Painter paint{colour};
  std::string checks;
  std::set<uint64_t> blamed;
  for (const CheckResult& check : result.checks) {
    if (is_broken(check.verdict) || check.verdict == Verdict::error) {
      checks += check_lines(check, paint);
    }
    if (check.verdict == Verdict::fail || check.verdict == Verdict::warn) {
      blamed.insert(check.evidence.begin(), check.evidence.end());
    }
  }
  if (result.verdict == Verdict::known_failure) {
    return checks;
  }
  // The command is never clipped, since it must run as printed.
  const std::string reproduce = fmt::format("{}{:<11}{}\n", details_margin, "reproduce", printable(result.reproduce));
  const std::optional<Harm> harm = harm_of(result);
  return labelled("rule", result.title) + labelled("harm", harm ? name_of(*harm) : "") +
         labelled("reason", result.reason) + labelled("repeats", repeats_text(result)) + checks +
         trace_lines(result.trace, blamed, paint) + labelled("log", result.log) +
         (result.reproduce.empty() ? "" : reproduce);
}

std::string message_lines(const ScenarioResult& result) {
  if (!result.messages) {
    return "";
  }
  const MessageTotals& totals = *result.messages;
  std::string out = labelled("messages", message_counts_text(totals));
  for (const MessageExample& example : totals.examples) {
    const std::string id = example.message_id.empty() ? "" : " (message " + example.message_id + ")";
    out += labelled("  example", one_line(example.text + id));
  }
  return out;
}

std::string labelled(std::string_view label, std::string_view value) {
  std::vector<std::string_view> lines = split(value, '\n');
  std::string out;
  for (size_t i = 0; i < lines.size(); ++i) {
    if (lines.size() > most_lines && i == most_lines / 2) {
      out += fmt::format("{}{:>11}... {}\n", details_margin, "| ", counted(lines.size() - most_lines, "more line"));
      i += lines.size() - most_lines;
    }
    lines[i].remove_suffix(lines[i].ends_with('\r') ? 1 : 0);
    out += fmt::format("{}{:<11}{}\n", details_margin, i == 0 ? label : "         |",
                       printable(clipped(lines[i], longest_line), "\t"));
  }
  return out;
}

}  // namespace rmqconform
