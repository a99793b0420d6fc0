#include "reports/diff.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "base/counted.hpp"
#include "base/text.hpp"
#include "reports/known_failures.hpp"
#include "reports/summary.hpp"
#include "reports/terminal.hpp"

namespace rmqconform {
namespace {

struct BeforeAndAfter {
  const ScenarioResult* before = nullptr;
  const ScenarioResult* after = nullptr;
};

// For each client's label, the key that pairs it with a client of the other report.
std::map<std::string, std::string> pairing_keys(const Report& report, const Report& other) {
  const std::vector<ClientBuild> ours = judged_clients(report);
  const std::vector<ClientBuild> theirs = judged_clients(other);
  std::map<std::string, std::string> keys;
  for (const ClientBuild& client : ours) {
    const bool is_ambiguous = std::ranges::count(ours, client.name, &ClientBuild::name) > 1 ||
                              std::ranges::count(theirs, client.name, &ClientBuild::name) > 1;
    std::string& key = keys[label_of(client)];
    if (ours.size() > 1 || theirs.size() > 1) {
      key = is_ambiguous ? label_of(client) : client.name;
    }
  }
  return keys;
}

// The checks that are broken in `result`, and that were not in `other`.
std::vector<const CheckResult*> broken_only_in(const ScenarioResult& result, const ScenarioResult& other) {
  std::vector<const CheckResult*> checks;
  for (const CheckResult& check : result.checks) {
    const auto is_broken_too = [&](const CheckResult& twin) {
      return twin.name == check.name && is_broken(twin.verdict);
    };
    if (is_broken(check.verdict) && std::ranges::none_of(other.checks, is_broken_too)) {
      checks.push_back(&check);
    }
  }
  return checks;
}

std::optional<Change> change_between_judged(const ScenarioResult& before, const ScenarioResult& after) {
  const std::vector<const CheckResult*> newly_broken = broken_only_in(after, before);
  const auto newly_failed =
      std::ranges::find_if(newly_broken, [](const CheckResult* check) { return check->verdict != Verdict::warn; });
  if (newly_failed != newly_broken.end() && after.verdict != Verdict::warn) {
    return Change{ChangeKind::broke, true, "", finding_of(**newly_failed)};
  }
  if ((after.verdict == Verdict::fail && before.verdict != Verdict::fail) ||
      (after.verdict == Verdict::known_failure && before.verdict == Verdict::pass)) {
    return Change{ChangeKind::broke, true, "", headline_of(after)};
  }
  if (!newly_broken.empty()) {
    return Change{ChangeKind::new_warning, false, "", finding_of(*newly_broken.front())};
  }
  if (after.verdict == Verdict::warn && before.verdict == Verdict::pass) {
    return Change{ChangeKind::new_warning, false, "", headline_of(after)};
  }
  if (after.verdict == Verdict::pass) {
    return before.verdict == Verdict::pass ? std::nullopt : std::optional(Change{ChangeKind::fixed});
  }
  for (const CheckResult* old : broken_only_in(before, after)) {
    // A check that was not reached is not fixed.
    if (const auto now = std::ranges::find(after.checks, old->name, &CheckResult::name);
        now != after.checks.end() && passed_fully(after, *now)) {
      return Change{ChangeKind::fixed, false, "", "in part: " + old->name + " no longer fails"};
    }
  }
  return std::nullopt;
}

std::optional<Change> change_in(const BeforeAndAfter& pair) {
  const auto& [before, after] = pair;
  const bool was_judged = before != nullptr && is_judged(before->verdict);
  if (after == nullptr || after->verdict == Verdict::unsupported) {
    if (before == nullptr || before->verdict == Verdict::unsupported) {
      return std::nullopt;
    }
    return Change{ChangeKind::no_longer_run, before->verdict == Verdict::pass, "",
                  after == nullptr ? "" : headline_of(*after)};
  }
  if (after->verdict == Verdict::error) {
    return Change{ChangeKind::not_judged, false, "", headline_of(*after)};
  }
  if (was_judged) {
    return change_between_judged(*before, *after);
  }
  const bool fails = after->verdict == Verdict::fail;
  return Change{fails ? ChangeKind::new_failure : ChangeKind::newly_run, fails, "", headline_of(*after)};
}

std::string_view verdict_or_absence(const ScenarioResult* result) {
  return result == nullptr ? "not run" : name_of(result->verdict);
}

}  // namespace

std::vector<Change> diff_reports(const Report& before, const Report& after) {
  std::map<std::pair<std::string, std::string>, BeforeAndAfter> pairs;  // By id and client.
  const auto collect = [&](const Report& report, const Report& other, const ScenarioResult* BeforeAndAfter::* side) {
    std::map<std::string, std::string> keys = pairing_keys(report, other);
    for (const ScenarioResult& result : report.scenarios) {
      // Of a scenario that was repeated, the worst run counts.
      const ScenarioResult*& worst = pairs[{result.id, keys[client_label(report, result)]}].*side;
      if (worst == nullptr || severity(result.verdict) > severity(worst->verdict)) {
        worst = &result;
      }
    }
  };
  collect(before, after, &BeforeAndAfter::before);
  collect(after, before, &BeforeAndAfter::after);

  std::vector<Change> changes;
  for (const auto& [key, pair] : pairs) {
    if (std::optional<Change> change = change_in(pair)) {
      change->scenario = fmt::format("{}{}{} ({} -> {})", key.first, key.second.empty() ? "" : " on ", key.second,
                                     verdict_or_absence(pair.before), verdict_or_absence(pair.after));
      changes.push_back(std::move(*change));
    }
  }
  const std::set<std::string> old_failures(before.failures.begin(), before.failures.end());
  for (const std::string& failure : after.failures) {
    if (!old_failures.contains(failure)) {
      const bool is_stale = is_about_stale_entry(failure);
      changes.push_back(
          {is_stale ? ChangeKind::stale_entry : ChangeKind::new_failure, !is_stale, "the run as a whole", failure});
    }
  }
  for (const std::string& warning : after.warnings) {
    if (std::ranges::count(before.warnings, warning) == 0) {
      changes.push_back({ChangeKind::new_warning, false, "the run as a whole", warning});
    }
  }
  for (const std::string& error : run_errors(after)) {
    changes.push_back({ChangeKind::not_judged, false, "the run as a whole", error});
  }
  std::ranges::stable_sort(changes, {}, &Change::kind);
  return changes;
}

int exit_status(const std::vector<Change>& changes) {
  if (std::ranges::any_of(changes, &Change::is_regression)) {
    return 1;
  }
  return std::ranges::count(changes, ChangeKind::not_judged, &Change::kind) > 0 ? 2 : 0;
}

std::string diff_text(const std::vector<Change>& changes) {
  constexpr std::array headings = {"Broke",        "New failures", "No longer run",        "Could not be judged",
                                   "New warnings", "Fixed",        "Stale known failures", "Newly run"};
  std::string out;
  std::optional<ChangeKind> section;
  for (const Change& change : changes) {
    if (std::exchange(section, change.kind) != change.kind) {
      out += fmt::format("{} ({}):\n", headings.at(static_cast<size_t>(change.kind)),
                         std::ranges::count(changes, change.kind, &Change::kind));
    }
    out += fmt::format("  - {}\n", one_line(change.scenario));
    out += change.detail.empty() ? "" : fmt::format("    | {}\n", one_line(change.detail));
  }
  const auto regressions = static_cast<size_t>(std::ranges::count_if(changes, &Change::is_regression));
  if (regressions > 0) {
    return out + counted(regressions, "regression") + ".\n";
  }
  if (exit_status(changes) != 0) {
    return out + "No regression in what could be judged.\n";
  }
  return out + (changes.empty() ? "No change.\n" : "No regression.\n");
}

}  // namespace rmqconform
