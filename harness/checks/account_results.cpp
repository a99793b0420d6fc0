#include "harness/checks/account_results.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"

namespace rmqconform {
namespace {

std::string finding_in_words(const account::Finding& finding) {
  constexpr size_t most_ids = 3;
  std::vector<std::string> details = finding.message_ids;
  details.resize(std::min(details.size(), most_ids));
  if (!details.empty() && std::cmp_greater(finding.count, details.size())) {
    details.emplace_back("...");
  }
  const std::string ids = join(details, ", ");
  const std::string& server = finding.broker.empty() ? finding.node : finding.broker;
  const std::string place = server + (server.empty() || ids.empty() ? "" : ": ") + ids;
  return place.empty() ? finding.text : fmt::format("{} [{}]", finding.text, place);
}

}  // namespace

std::vector<CheckResult> account_checks(const account::Report& account) {
  constexpr size_t most_findings_shown = 3;
  constexpr size_t most_evidence = 8;
  std::vector<CheckResult> results;
  for (const account::CheckSummary& check : account.checks) {
    CheckResult& result = results.emplace_back(
        CheckResult{.name = std::string(check.name),
                    .verdict = check.judged > 0 ? Verdict::pass : Verdict::unsupported,
                    .expected = std::string(check.expected),
                    .saw = check.judged > 0 ? fmt::format("held in {0} of {0}", check.judged) : "nothing to judge",
                    .judged = check.judged,
                    .harm = harm_named(check.harm)});
    size_t found = 0;
    for (const account::Finding& finding : account.findings) {
      if (finding.check != check.name || ++found > most_findings_shown) {
        continue;
      }
      if (found == 1) {
        result.verdict = finding.proven ? Verdict::fail : Verdict::warn;
        result.judged = std::max<int64_t>(result.judged, 1);
      }
      result.saw = (found == 1 ? "" : result.saw + "; ") + finding_in_words(finding);
      result.evidence.insert(result.evidence.end(), finding.seqs.begin(), finding.seqs.end());
    }
    result.evidence.resize(std::min(result.evidence.size(), most_evidence));
    if (found > most_findings_shown) {
      result.saw += fmt::format("; and {} more", found - most_findings_shown);
    }
  }
  return results;
}

MessageTotals account_totals(const account::Report& account) {
  const account::Totals& counts = account.totals;
  MessageTotals totals{.attempted = counts.attempted,
                       .stored = counts.stored,
                       .never_stored = counts.never_stored,
                       .stored_twice = counts.stored_twice,
                       .skipped = counts.skipped,
                       .dead_lettered = counts.dead_lettered,
                       .waiting = counts.waiting};
  for (const account::Example& example : account.examples) {
    totals.examples.push_back(
        {std::string(example.kind), example.text, example.message_id, example.topic, example.group});
  }
  return totals;
}

}  // namespace rmqconform
