#include "reports/terminal.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <set>

#include "base/counted.hpp"
#include "base/text.hpp"
#include "reports/summary.hpp"

namespace rmqconform {
namespace {

constexpr size_t longest_line = 1000;
constexpr size_t most_lines = 30;
constexpr size_t most_ids = 4;
constexpr size_t most_trace_anchors = 4;
constexpr size_t trace_entries_before = 3;
constexpr size_t trace_entries_after = 1;

namespace sgr {
constexpr std::string_view bold = "1";
constexpr std::string_view dim = "2";
constexpr std::string_view red = "1;31";
constexpr std::string_view green = "32";
constexpr std::string_view yellow = "33";
constexpr std::string_view magenta = "1;35";
constexpr std::string_view cyan = "36";
}  // namespace sgr

struct Painter {
  bool colour;

  std::string operator()(std::string_view style, std::string_view words) const {
    return colour ? fmt::format("\x1b[{}m{}\x1b[0m", style, words) : std::string(words);
  }

  std::string tag(Verdict verdict) const {
    constexpr std::array tags = {"PASS ", "FAIL ", "WARN ", "SKIP ", "KNOWN", "ERROR"};
    constexpr std::array styles = {sgr::green, sgr::red, sgr::yellow, sgr::dim, sgr::cyan, sgr::magenta};
    const auto index = static_cast<size_t>(verdict);
    return (*this)(styles.at(index), tags.at(index));
  }
};

// Later lines stand behind a bar, so that a client's text cannot pose as a result, or as a command to a CI system.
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
  for (const size_t i : shown) {
    const TraceEntry& entry = trace[i];
    if (!out.empty() && !shown.contains(i - 1)) {
      out += fmt::format("{}{}\n", details_margin, paint(sgr::dim, "        ..."));
    }
    const bool is_blamed = blamed.contains(entry.seq);
    const std::string story =
        fmt::format("{:>9.0f} ms  {:<{}}  {}{}{}", entry.time_ms, parties(entry), width, one_line(entry.request),
                    entry.reply.empty() ? "" : " => ", one_line(entry.reply));
    out += fmt::format("{}{} {}", details_margin, is_blamed ? paint(sgr::red, ">") : " ",
                       paint(is_blamed ? sgr::bold : sgr::dim, story));
    out += entry.fault.empty() ? "\n" : "  " + paint(sgr::yellow, "[injected: " + one_line(entry.fault) + "]") + "\n";
  }
  return out;
}

std::string check_lines(const CheckResult& check, Painter paint) {
  if (check.verdict == Verdict::known_failure) {
    return labelled("known", check.name + ": " + check.known_cause);
  }
  const std::string_view label = check.verdict == Verdict::fail ? "failed" : name_of(check.verdict);
  return fmt::format("{}{:<11}{}\n", details_margin, label, paint(sgr::bold, one_line(check.name))) +
         labelled("  expected", check.expected) + labelled("  saw", check.saw);
}

std::string some_ids(const std::vector<std::string>& ids) {
  const size_t shown = ids.size() <= most_ids ? ids.size() : most_ids - 1;
  const std::string first = one_line(join({ids.begin(), ids.begin() + static_cast<ptrdiff_t>(shown)}, ", "));
  return shown == ids.size() ? first : fmt::format("{} and {} more", first, ids.size() - shown);
}

// A line for each reason of each client would bury the rest of the summary.
std::map<std::string, std::vector<std::string>> unsupported_by_client(const Report& report) {
  std::map<std::string, std::vector<std::string>> ids;
  for (const ScenarioResult& result : report.scenarios) {
    if (result.verdict == Verdict::unsupported) {
      ids[result.client].push_back(result.id);
    }
  }
  return ids;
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
  return labelled("rule", result.title) + labelled("reason", result.reason) + checks +
         trace_lines(result.trace, blamed, paint) + labelled("log", result.log) +
         (result.reproduce.empty() ? "" : reproduce);
}

std::string run_summary(const Report& report, bool colour) {
  const Painter paint{colour};
  const Tally tally(report.scenarios);
  std::string out;
  if (tally.of(Verdict::unsupported) > 0) {
    out += "Unsupported:\n";
    for (const auto& [heading, ids] :
         has_several_clients(report) ? unsupported_by_client(report) : unsupported_by_reason(report)) {
      out += fmt::format("  - {} ({}): {}\n", one_line(heading), ids.size(), paint(sgr::dim, some_ids(ids)));
    }
  }
  if (!report.left_in_slow_tier.empty()) {
    out += fmt::format("Left in the slow tier, which --slow runs ({}): {}\n", report.left_in_slow_tier.size(),
                       paint(sgr::dim, some_ids(report.left_in_slow_tier)));
  }
  for (const Verdict verdict : {Verdict::error, Verdict::fail}) {
    for (const ScenarioResult& result : report.scenarios) {
      if (result.verdict == verdict && report.scenarios.size() > 1) {
        out += fmt::format("{} {}\n", paint(sgr::bold, verdict == Verdict::fail ? "Failed:" : "Not judged:"),
                           name_with_client(result));
      }
    }
  }
  for (const std::string& error : run_errors(report)) {
    out += fmt::format("{} {}\n", paint(sgr::magenta, "Run error:"), one_line(error));
  }
  for (const std::string& failure : report.failures) {
    out += fmt::format("{} {}\n", paint(sgr::red, "Run failure:"), one_line(failure));
  }
  for (const std::string& warning : report.warnings) {
    out += fmt::format("{} {}\n", paint(sgr::yellow, "Run warning:"), one_line(warning));
  }
  const Verdict verdict = overall_verdict(report);
  const std::optional<MessageTotals> messages = message_totals(report);
  const std::string unsettled =
      messages && (verdict == Verdict::warn || is_traffic_report(report)) ? unsettled_text(*messages) : "";
  return out + fmt::format("{} {}: {} in {}{}\n", paint.tag(verdict), one_line(subject_of(report)), tally.to_string(),
                           duration_text(report.duration_ms), unsettled.empty() ? "" : "; " + unsettled);
}

}  // namespace rmqconform
