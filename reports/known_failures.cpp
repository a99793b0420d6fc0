#include "reports/known_failures.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/text.hpp"
#include "reports/format_version.hpp"
#include "reports/summary.hpp"

namespace rmqconform {
namespace {

constexpr size_t longest_first_cause = 200;

bool has_check(const ScenarioResult& result, Verdict verdict) {
  return std::ranges::find(result.checks, verdict, &CheckResult::verdict) != result.checks.end();
}

}  // namespace

KnownFailures::KnownFailures(const Document& document) : document_(document) {
  document.interpret([](const Json& root) { check_format(root, "known-failure list", "known-failures.schema.json"); });
  for (const Json& entry : items(document.root(), "failures")) {
    const std::string link = text(entry, "link");
    entries_.push_back({.scenario = text(entry, "scenario"),
                        .check = text(entry, "check"),
                        .cause = text(entry, "cause") + (link.empty() ? "" : " (" + link + ")")});
  }
}

void KnownFailures::require_client(std::string_view name) const {
  if (const std::string client = text(document_.root(), "client", name); client != name) {
    throw UserError(fmt::format(R"({}: this list is for "{}", not "{}")", document_.place("/client"), client, name));
  }
}

void KnownFailures::apply(ScenarioResult& result) const {
  if (result.verdict != Verdict::fail && result.verdict != Verdict::warn) {
    return;
  }
  // A verdict that no check accounts for, such as a crash, is not the list's to accept.
  const bool is_from_checks = has_check(result, Verdict::fail) || has_check(result, result.verdict);
  for (CheckResult& check : result.checks) {
    if (check.verdict != Verdict::fail && check.verdict != Verdict::warn) {
      continue;
    }
    const auto entry = std::ranges::find_if(
        entries_, [&](const Entry& candidate) { return candidate.check == check.name && candidate.covers(result.id); });
    if (entry != entries_.end()) {
      check.verdict = Verdict::known_failure;
      check.known_cause = entry->cause;
    }
  }
  if (!is_from_checks || has_check(result, Verdict::fail)) {
    return;
  }
  if (has_check(result, Verdict::error)) {
    result.verdict = Verdict::error;
  } else {
    result.verdict = has_check(result, Verdict::warn) ? Verdict::warn : Verdict::known_failure;
  }
}

bool KnownFailures::awaits_a_step(std::string_view scenario_id) const {
  return std::ranges::any_of(
      entries_, [&](const Entry& entry) { return entry.check.starts_with("step:") && entry.covers(scenario_id); });
}

bool KnownFailures::Entry::covers(std::string_view scenario_id) const {
  return scenario == scenario_id || glob_matches(scenario, scenario_id);
}

std::string KnownFailures::Entry::why_stale(const std::vector<ScenarioResult>& ran,
                                            const std::vector<std::string>& catalogue_ids) const {
  std::set<std::string_view> unjudged;
  std::ranges::copy_if(catalogue_ids, std::inserter(unjudged, unjudged.end()),
                       [&](const std::string& id) { return covers(id); });
  std::map<std::string_view, std::set<Verdict>> verdicts;  // Of our check, in each scenario that was judged.
  std::set<std::string> check_names;
  for (const ScenarioResult& result : ran) {
    if (!covers(result.id)) {
      continue;
    }
    unjudged.insert(result.id);
    if (is_judged(result.verdict)) {
      std::set<Verdict>& seen = verdicts[result.id];
      for (const CheckResult& candidate : result.checks) {
        check_names.insert(candidate.name);
        if (candidate.name == check) {
          seen.insert(candidate.verdict);
        }
      }
    }
  }
  if (unjudged.empty()) {
    return "it matches no scenario; remove or correct it";
  }

  std::vector<std::string> passing;
  for (const auto& [id, seen] : verdicts) {
    unjudged.erase(id);
    if (seen == std::set{Verdict::pass}) {
      passing.emplace_back(id);
    }
  }
  if (passing.size() == 1 && passing.front() == scenario) {
    return "the check now passes; remove the entry";
  }
  if (!passing.empty()) {
    const std::string others = passing.size() == 1 ? "" : fmt::format(" and {} more", passing.size() - 1);
    return fmt::format("the check now passes in {}{}; remove or narrow the entry", passing.front(), others);
  }
  if (unjudged.empty() && !check_names.contains(check)) {
    return unknown_name("check", check, {check_names.begin(), check_names.end()});
  }
  return "";
}

std::vector<std::string> KnownFailures::stale(const std::vector<ScenarioResult>& ran,
                                              const std::vector<std::string>& catalogue_ids) const {
  std::vector<std::string> messages;
  for (size_t i = 0; i < entries_.size(); ++i) {
    const Entry& entry = entries_[i];
    if (const std::string why = entry.why_stale(ran, catalogue_ids); !why.empty()) {
      messages.push_back(fmt::format(R"({}: stale known failure of "{}" in {}: {})",
                                     document_.place(fmt::format("/failures/{}", i)), entry.check, entry.scenario,
                                     why));
    }
  }
  return messages;
}

std::string first_known_failures(const Report& report) {
  std::map<std::pair<std::string, std::string>, std::string> causes;
  for (const ScenarioResult& result : report.scenarios) {
    for (const CheckResult& check : result.checks) {
      if (is_broken(result.verdict) && is_broken(check.verdict)) {
        const std::string unexamined = "Not yet examined. Saw: " + clipped(check.saw, longest_first_cause);
        causes.try_emplace({result.id, check.name}, check.known_cause.empty() ? unexamined : check.known_cause);
      }
    }
  }
  JsonArray failures;
  for (const auto& [place, cause] : causes) {
    failures.push_back(JsonObject{{"scenario", place.first}, {"check", place.second}, {"cause", cause}});
  }
  JsonObject list{{"schema", format_version}};
  if (!report.client.name.empty()) {
    list.emplace("client", report.client.name);
  }
  list.emplace("failures", std::move(failures));
  return pretty(list) + "\n";
}

}  // namespace rmqconform
