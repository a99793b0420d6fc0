#include "reports/markdown.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <map>

#include "base/counted.hpp"
#include "base/text.hpp"
#include "reports/causes.hpp"
#include "reports/summary.hpp"
#include "reports/terminal.hpp"

namespace rmqconform {
namespace {

// GitHub refuses a comment of more than 65,536 characters.
constexpr size_t markdown_budget = 60'000;

// Text from outside always goes in code, the one place where no site makes links, mentions or markup of it.
// Parsers disagree on long fences and on escaped bars in tables, so those characters are written as escapes.
std::string code_span(std::string_view source) {
  std::string content = one_line(source);
  boost::replace_all(content, "`", "\\x60");
  boost::replace_all(content, "|", "\\x7c");
  return content.empty() ? "" : "`" + content + "`";
}

// Each of the lines begins with a label of ours, so none can end the block.
std::string code_block(const std::string& lines) {
  return "```text" + boost::replace_all_copy("\n" + lines, "\n" + std::string(details_margin), "\n") + "```\n";
}

std::string table_cell(const Tally& tally) {
  std::vector<std::string> parts;
  if (tally.judged() > 0) {
    parts.push_back(fmt::format("{}/{}", tally.of(Verdict::pass), tally.judged()));
  }
  const std::array<std::pair<Verdict, std::string_view>, 5> notes = {{{Verdict::fail, "**{} fail**"},
                                                                      {Verdict::error, "**{} error**"},
                                                                      {Verdict::warn, "{} warn"},
                                                                      {Verdict::known_failure, "{} known"},
                                                                      {Verdict::unsupported, "{} n/a"}}};
  for (const auto& [verdict, pattern] : notes) {
    if (tally.of(verdict) > 0) {
      parts.push_back(fmt::format(fmt::runtime(pattern), tally.of(verdict)));
    }
  }
  return parts.empty() ? "not run" : join(parts, ", ");
}

// Takes sections, the most urgent first, until the budget is spent.
class BoundedPage {
 public:
  explicit BoundedPage(std::string opening) : text_(std::move(opening)) {}

  void add_section(std::string_view heading, const std::vector<std::string>& entries, bool folded = false) {
    if (entries.empty()) {
      return;
    }
    const std::string title = fmt::format("{} ({})", heading, entries.size());
    text_ += folded ? "\n<details><summary>" + title + "</summary>\n\n" : "\n### " + title + "\n\n";
    size_t shown = 0;
    for (; shown < entries.size() && text_.size() + entries[shown].size() <= markdown_budget; ++shown) {
      text_ += entries[shown];
    }
    if (shown < entries.size()) {
      text_ += fmt::format("\n{} more did not fit; the JSON and HTML reports have them all.\n", entries.size() - shown);
    }
    text_ += folded ? "\n</details>\n" : "";
  }

  void add_if_it_fits(const std::string& block) {
    text_ += text_.size() + block.size() <= markdown_budget ? block : "";
  }
  const std::string& text() const { return text_; }

 private:
  std::string text_;
};

std::vector<std::string> bullets(const std::vector<std::string>& lines) {
  std::vector<std::string> entries;
  entries.reserve(lines.size());
  for (const std::string& line : lines) {
    entries.push_back("- " + code_span(line) + "\n");
  }
  return entries;
}

std::vector<std::string> entries_with(const Report& report, Verdict verdict) {
  std::multimap<Harm, const ScenarioResult*> worst_first;
  for (const ScenarioResult& result : report.scenarios) {
    if (result.verdict == verdict) {
      worst_first.emplace(harm_of(result).value_or(Harm::minor), &result);
    }
  }
  std::vector<std::string> entries;
  for (const auto& entry : worst_first) {
    const ScenarioResult& result = *entry.second;
    const std::string name = code_span(result.id) + (result.client.empty() ? "" : " on " + code_span(result.client));
    entries.push_back(verdict == Verdict::known_failure
                          ? fmt::format("- {}: {}\n", name, code_span(headline_of(result)))
                          : fmt::format("#### {}\n\n{}", name, code_block(failure_details(result, false))));
  }
  return entries;
}

std::vector<std::string> cause_entries(const std::vector<Cause>& causes, bool fixed) {
  std::vector<std::string> entries;
  for (const Cause& cause : causes) {
    if (cause.verdict != Verdict::known_failure && (cause.verdict == Verdict::pass) == fixed) {
      entries.push_back(fmt::format(
          "- **{}**{}, {}{}: {}\n", heading_of(cause), cause.novelty == Novelty::is_new ? ", **new**" : "",
          counted(cause.results.size(), "scenario"), cause.client.empty() ? "" : " on " + code_span(cause.client),
          code_span(with_link(cause.text, cause.link))));
    }
  }
  return entries;
}

std::vector<std::string> unjudged_checks(const Report& report) {
  std::vector<std::string> lines;
  for (const ScenarioResult& result : report.scenarios) {
    for (const CheckResult& check : result.checks) {
      if (check.verdict == Verdict::unsupported) {
        lines.push_back(check.name + ": " + check.saw);
      }
    }
  }
  return lines;
}

}  // namespace

std::string area_table(const Report& report) {
  using Row = std::map<std::string, Tally>;
  std::map<std::string_view, Row> areas;
  Row totals;
  for (const ScenarioResult& result : report.scenarios) {
    const std::string client = client_label(report, result);
    areas[area_of(result.id)][client].add(result.verdict);
    totals[client].add(result.verdict);
  }

  const std::vector<ClientBuild> clients = judged_clients(report);
  std::string out = "| Area |";
  std::string rule = "|---|";
  for (const ClientBuild& client : clients) {
    out += " " + code_span(label_of(client)) + " |";
    rule += "---|";
  }
  out += "\n" + rule + "\n";
  const auto add_row = [&](const std::string& name, Row& row) {
    out += "| " + name + " |";
    for (const ClientBuild& client : clients) {
      out += " " + table_cell(row[label_of(client)]) + " |";
    }
    out += "\n";
  };
  for (auto& [area, row] : areas) {
    add_row(code_span(area), row);
  }
  add_row("**All**", totals);
  return out + "\nCells show scenarios passed out of those judged. `known` is a known failure; `n/a` is unsupported.\n";
}

std::string to_markdown(const Report& report) {
  BoundedPage page(fmt::format("## RocketMQ conformance of {}: {}\n\n{}.\n", code_span(subject_of(report)),
                               upper(name_of(overall_verdict(report))), totals_text(report)));
  const std::vector<Cause> causes = causes_of(report);
  if (const std::string comparison = comparison_text(report, causes); !comparison.empty()) {
    page.add_if_it_fits("\n" + code_span(comparison) + "\n");
  }
  page.add_section("Failures of the run", bullets(report.failures));
  page.add_section("Errors of the run", bullets(run_errors(report)));
  page.add_section("Warnings of the run", bullets(report.warnings));
  if (report.scenarios.size() > 1) {
    page.add_section("Causes, worst first", cause_entries(causes, false));
    page.add_section("Fixed since the published version", cause_entries(causes, true));
    page.add_if_it_fits("\n" + area_table(report));
  }
  page.add_section("Failed", entries_with(report, Verdict::fail));
  page.add_section("Could not be judged", entries_with(report, Verdict::error));
  page.add_section("Warnings", entries_with(report, Verdict::warn), overall_verdict(report) != Verdict::warn);
  if (is_traffic_report(report)) {
    std::vector<std::string> examples;
    const MessageTotals messages = message_totals(report).value_or(MessageTotals());
    for (const MessageExample& example : messages.examples) {
      examples.push_back(example.text);
    }
    page.add_section("Examples of unsettled messages", bullets(examples));
    page.add_section("Checks that were not judged", bullets(unjudged_checks(report)));
  }
  page.add_section("Known failures", entries_with(report, Verdict::known_failure), true);

  std::vector<std::string> unsupported;
  for (const auto& [reason, ids] : unsupported_by_reason(report)) {
    unsupported.push_back(fmt::format("- {}: {}\n", code_span(reason), counted(ids.size(), "scenario")));
  }
  page.add_section("Reasons for unsupported scenarios", unsupported, true);
  page.add_section("Left in the slow tier", bullets(report.left_in_slow_tier), true);
  return page.text();
}

}  // namespace rmqconform
