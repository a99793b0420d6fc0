#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/counted.hpp"
#include "base/text.hpp"
#include "reports/causes.hpp"
#include "reports/colours.hpp"
#include "reports/known_failures.hpp"
#include "reports/summary.hpp"
#include "reports/terminal.hpp"

namespace rmqconform {
namespace {

// These keep the summary on one screen.
constexpr size_t most_causes = 8;
constexpr size_t most_fixes = 2;
constexpr size_t most_run_problems = 3;
constexpr size_t longest_cause = 200;

constexpr size_t most_scenarios_in_detail = 12;

std::string some_ids(const std::vector<std::string>& ids) {
  constexpr size_t most_ids = 4;
  const size_t shown = ids.size() <= most_ids ? ids.size() : most_ids - 1;
  const std::string first = one_line(join({ids.begin(), ids.begin() + static_cast<ptrdiff_t>(shown)}, ", "));
  return shown == ids.size() ? first : fmt::format("{} and {} more", first, ids.size() - shown);
}

std::string not_run_lines(const Report& report, Painter paint, bool in_detail) {
  std::string out;
  if (const auto unsupported = unsupported_by_reason(report); in_detail && !unsupported.empty()) {
    out += "Unsupported:\n";
    for (const auto& [reason, ids] : unsupported) {
      out += fmt::format("  - {} ({}): {}\n", one_line(reason), ids.size(), paint(sgr::dim, some_ids(ids)));
    }
  }
  if (const std::vector<std::string>& slow = report.left_in_slow_tier; !slow.empty()) {
    out += fmt::format("Left in the slow tier, which --slow runs ({}){}\n", slow.size(),
                       in_detail ? ": " + paint(sgr::dim, some_ids(slow)) : "");
  }
  return out;
}

// New causes get the room first, then the worst. Known failures are accepted, so they get none.
std::set<const Cause*> causes_that_fit(const std::vector<Cause>& causes) {
  std::vector<const Cause*> open;
  std::set<const Cause*> shown;
  for (const Cause& cause : causes) {
    if (cause.verdict == Verdict::pass && shown.size() < most_fixes) {
      shown.insert(&cause);
    } else if (cause.verdict != Verdict::pass && cause.verdict != Verdict::known_failure) {
      open.push_back(&cause);
    }
  }
  std::ranges::stable_partition(open, [](const Cause* cause) { return cause->novelty != Novelty::published; });
  open.resize(std::min(open.size(), most_causes));
  shown.insert(open.begin(), open.end());
  return shown;
}

std::string cause_lines(const Report& report, const Cause& cause, Painter paint, bool verbose) {
  const bool is_open = cause.verdict != Verdict::pass && cause.verdict != Verdict::known_failure;
  std::string mark;
  if (is_open && cause.novelty != Novelty::not_compared) {
    mark = cause.novelty == Novelty::is_new ? paint(sgr::red, "[new] ") : paint(sgr::cyan, "[published] ");
  }
  const std::string_view start = start_of(cause.text, longest_cause);
  const std::string words = verbose || start == cause.text ? one_line(cause.text) : printable(start) + "...";
  std::string out = fmt::format("{:>5}  {}{}{}{}\n", cause.results.size(), mark,
                                cause.client.empty() ? "" : one_line(cause.client) + ": ", words,
                                cause.link.empty() ? "" : " " + one_line(cause.link));
  if (cause.verdict != Verdict::pass) {
    // The command is never clipped, since it must run as printed.
    const ScenarioResult& first = report.scenarios[cause.results.front()];
    out += fmt::format("       {} {}\n", paint(sgr::dim, "$"),
                       printable(first.reproduce.empty() ? first.id : first.reproduce));
  }
  return out;
}

std::string cause_sections(const Report& report, Painter paint, bool verbose) {
  const std::vector<Cause> causes = causes_of(report);
  const std::set<const Cause*> fitting = causes_that_fit(causes);
  std::vector<std::pair<std::string, std::vector<const Cause*>>> sections;
  for (const Cause& cause : causes) {
    if (sections.empty() || sections.back().first != heading_of(cause)) {
      sections.emplace_back(heading_of(cause), std::vector<const Cause*>());
    }
    sections.back().second.push_back(&cause);
  }

  std::string out;
  std::vector<std::string> left_out;
  for (const auto& [heading, members] : sections) {
    std::string lines;
    size_t hidden = 0;
    for (const Cause* cause : members) {
      const bool is_shown = verbose || fitting.contains(cause);
      lines += is_shown ? cause_lines(report, *cause, paint, verbose) : "";
      hidden += is_shown ? 0 : 1;
    }
    if (!lines.empty()) {
      out += fmt::format("{}: {} in {}\n{}", paint(members.front()->verdict, heading), counted(members.size(), "cause"),
                         counted(scenario_count(members), "scenario"), lines);
    }
    if (hidden > 0 && members.front()->verdict != Verdict::known_failure) {
      left_out.push_back(fmt::format("{} {}", heading, hidden));
    }
  }
  if (!left_out.empty()) {
    out += fmt::format("More causes, which --verbose shows: {}\n", join(left_out, ", "));
  }
  const std::string comparison = comparison_text(report, causes);
  return out + (comparison.empty() ? "" : one_line(comparison) + "\n");
}

std::string run_problem_lines(const Report& report, Painter paint, bool in_detail) {
  std::string out;
  const auto add = [&](Verdict verdict, std::string_view label, const std::vector<std::string>& messages) {
    const size_t shown = in_detail || messages.size() <= most_run_problems + 1 ? messages.size() : most_run_problems;
    for (size_t i = 0; i < shown; ++i) {
      out += fmt::format("{} {}\n", paint(verdict, label), one_line(messages[i]));
    }
    if (shown < messages.size()) {
      out += fmt::format("{} and {} more, which --verbose shows\n", paint(verdict, label), messages.size() - shown);
    }
  };
  add(Verdict::warn, "Run warning:", report.warnings);
  add(Verdict::error, "Run error:", run_errors(report));
  add(Verdict::fail, "Run failure:", report.failures);
  if (std::ranges::any_of(report.failures, is_about_stale_entry)) {
    out += "To remove the entries that now pass: rmqconform report known-failures REPORT -o LIST\n";
  }
  return out;
}

std::string last_line(const Report& report, Painter paint) {
  return fmt::format("{} {}: {}\n", paint.tag(overall_verdict(report)), one_line(subject_of(report)),
                     totals_text(report));
}

// What held and what could not be judged. It comes after all that went wrong.
std::string traffic_notes(const Report& report) {
  std::string out;
  const ScenarioResult& result = report.scenarios.front();
  std::vector<std::string> not_judged;
  for (const CheckResult& check : result.checks) {
    if (check.verdict == Verdict::unsupported) {
      not_judged.push_back(check.name);
    } else if (check.verdict == Verdict::pass) {
      out += labelled("passed", one_line(check.name) + ": " + one_line(check.saw));
    }
  }
  out += labelled("not judged", printable(join(not_judged, ", ")));
  for (const ClientBuild& client : report.clients) {
    out += labelled("client", one_line(client.name + " " + client.version));
  }
  return out;
}

}  // namespace

bool shows_details(size_t scenario_count, bool verbose) {
  return verbose || scenario_count <= most_scenarios_in_detail;
}

std::string run_summary(const Report& report, bool colour, bool verbose) {
  const Painter paint{colour};
  const bool in_detail = shows_details(report.scenarios.size(), verbose);
  // The details of a single scenario say it all, unless it passed.
  const bool is_told = report.scenarios.size() == 1 && report.scenarios.front().verdict != Verdict::pass;
  return not_run_lines(report, paint, in_detail) + (is_told ? "" : cause_sections(report, paint, in_detail)) +
         run_problem_lines(report, paint, in_detail) + last_line(report, paint);
}

std::string report_text(Report report, bool colour, bool verbose) {
  align_result_with_run(report);
  if (is_traffic_report(report) && report.scenarios.size() == 1) {
    const Painter paint{colour};
    const ScenarioResult& result = report.scenarios.front();
    return result_line(result, colour) + failure_details(result, colour) + message_lines(result) +
           run_problem_lines(report, paint, true) + traffic_notes(report) + last_line(report, paint);
  }
  std::string out;
  for (const ScenarioResult& result : report.scenarios) {
    if (const std::string details =
            shows_details(report.scenarios.size(), verbose) ? failure_details(result, colour) : "";
        !details.empty()) {
      out += result_line(result, colour) + details;
    }
  }
  return out + run_summary(report, colour, verbose);
}

}  // namespace rmqconform
