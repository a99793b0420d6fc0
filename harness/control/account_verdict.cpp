#include "harness/control/account_verdict.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "harness/checks/account_results.hpp"

namespace rmqconform::control {

Json account_with_verdict(const LiveAccount::Snapshot& account, const std::vector<std::string>& settings_warnings,
                          bool strict) {
  std::vector<std::string> failures;
  std::vector<std::string> warnings;
  for (const CheckResult& check : account_checks(account.report)) {
    if (check.verdict == Verdict::fail || check.verdict == Verdict::warn) {
      (check.verdict == Verdict::fail ? failures : warnings).push_back(check.saw);
    }
  }
  if (const std::string problem = account.report.service.problem(); !problem.empty()) {
    (account.report.service.refused > 0 ? failures : warnings).push_back(problem);
  }
  if (account.missed_some) {
    warnings.emplace_back(
        "the traffic came too fast, so the account misses part of it; start serve with --whole-account");
  }
  warnings.insert(warnings.end(), settings_warnings.begin(), settings_warnings.end());

  std::string verdict = warnings.empty() ? "pass" : "warn";
  if (!failures.empty() || (strict && !warnings.empty())) {
    verdict = "fail";
  }
  const account::Totals& totals = account.report.totals;
  std::string words = fmt::format(
      "{}  {} attempted, {} stored, {} never stored, {} stored twice, {} skipped, {} dead-lettered, {} waiting",
      upper(verdict), totals.attempted, totals.stored, totals.never_stored, totals.stored_twice, totals.skipped,
      totals.dead_lettered, totals.waiting);
  for (const auto& [label, lines] : {std::pair{"failure", &failures}, {"warning", &warnings}}) {
    for (const std::string& line : *lines) {
      words += fmt::format("\n  {}: {}", label, printable(line));
    }
  }
  JsonObject answer{{"verdict", verdict},
                    {"text", words},
                    {"failures", JsonArray(failures.begin(), failures.end())},
                    {"warnings", JsonArray(warnings.begin(), warnings.end())},
                    {"complete", !account.missed_some}};
  const Json details = account::to_json(account.report);
  answer.insert(details.as_object().begin(), details.as_object().end());
  return answer;
}

}  // namespace rmqconform::control
