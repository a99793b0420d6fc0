#include "reports/known_failures.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "reports/format_version.hpp"
#include "reports/summary.hpp"

namespace rmqconform {
namespace {

// Stored reports have these words too.
constexpr std::string_view stale_words = ": stale known failure of \"";

bool has_check(const ScenarioResult& result, Verdict verdict) {
  return std::ranges::find(result.checks, verdict, &CheckResult::verdict) != result.checks.end();
}

KnownEntry entry_from(const Json& source) {
  const std::string check = text(source, "check");
  if (has(source, "only") && check != "no-leak" && check != "disconnects-after-close") {
    throw ValueError("/only", "only the checks no-leak and disconnects-after-close have parts");
  }
  return {.scenario = text(source, "scenario"),
          .check = check,
          .saw = text(source, "saw"),
          .only = names_in(member(source, "only")),
          .cause = text(source, "cause"),
          .link = text(source, "link"),
          .versions =
              within("/versions",
                     [&] { return has(source, "versions") ? VersionRange(text(source, "versions")) : VersionRange(); }),
          .server = text(source, "server"),
          .is_intermittent = flag(source, "intermittent") || has(source, "saw")};
}

}  // namespace

RunSetup setup_of(const Report& report, const ClientBuild& client) {
  return {.version = client.version,
          .server = client.server.empty() ? server_of(report) : client.server,
          .has_second_client = report.with || !client.with.empty()};
}

bool passed_fully(const ScenarioResult& result, const CheckResult& check) {
  return check.verdict == Verdict::pass && is_judged(result.verdict) && (is_step(check.name) || !was_cut_short(result));
}

bool KnownEntry::covers(std::string_view scenario_id) const {
  return scenario == scenario_id ||
         (scenario.find_first_of("*?[\\") != std::string::npos && glob_matches(scenario, scenario_id));
}

bool KnownEntry::matches(std::string_view scenario_id, const CheckResult& result) const {
  const bool is_its_check = saw.empty() ? check == result.name
                                        : glob_matches(check, result.name) && result.saw.find(saw) != std::string::npos;
  return is_its_check && covers(scenario_id);
}

bool KnownEntry::applies_to(const RunSetup& setup) const {
  return versions.contains(setup.version) && (server.empty() || server == setup.server);
}

bool KnownEntry::accepts(const std::string& part) const {
  return only.empty() || matches_any(only, part);
}

Listing::Listing(const std::vector<KnownEntry>& entries, std::string_view scenario_id, const CheckResult& check,
                 const std::optional<RunSetup>& setup)
    : new_parts(check.parts) {
  for (const KnownEntry& one : entries) {
    if (one.matches(scenario_id, check) && (!setup || one.applies_to(*setup)) &&
        (std::erase_if(new_parts, [&](const std::string& part) { return one.accepts(part); }) > 0 ||
         check.parts.empty())) {
      entry = entry == nullptr ? &one : entry;
    }
  }
}

void apply_entries(const std::vector<KnownEntry>& entries, const std::optional<RunSetup>& setup,
                   ScenarioResult& result) {
  if (result.verdict != Verdict::fail && result.verdict != Verdict::warn) {
    return;
  }
  // The list cannot accept a verdict that no check accounts for, such as a crash.
  const bool is_from_checks = has_check(result, Verdict::fail) || has_check(result, result.verdict);
  for (CheckResult& check : result.checks) {
    if (check.verdict != Verdict::fail && check.verdict != Verdict::warn) {
      continue;
    }
    if (const Listing listing(entries, result.id, check, setup); listing.is_complete()) {
      check.verdict = Verdict::known_failure;
      check.known_cause = listing.entry->cause;
      check.known_link = listing.entry->link;
    } else if (listing.entry != nullptr) {
      check.saw = fmt::format("not in the known-failure list: {}; {}", join(listing.new_parts, ", "), check.saw);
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

EntryOutcome::EntryOutcome(const KnownEntry& entry, const std::vector<ScenarioResult>& ran,
                           const std::vector<std::string>& existing_ids) {
  std::ranges::copy_if(existing_ids, std::inserter(unjudged, unjudged.end()),
                       [&](const std::string& id) { return entry.covers(id); });
  std::set<std::string> judged;
  for (const ScenarioResult& result : ran) {
    if (!entry.covers(result.id)) {
      continue;
    }
    unjudged.insert(result.id);
    for (const CheckResult& check : result.checks) {
      check_names.insert(check.name);
    }
    const auto check = std::ranges::find(result.checks, entry.check, &CheckResult::name);
    if (check == result.checks.end()) {
      // A result leaves out a built-in check that had nothing to judge, and a race can decide that.
      if (is_judged(result.verdict) && !was_cut_short(result) && !entry.is_intermittent) {
        judged.insert(result.id);
      }
    } else if (is_broken(check->verdict) || passed_fully(result, *check)) {
      judged.insert(result.id);
      (is_broken(check->verdict) || entry.is_intermittent ? broken : passing).insert(result.id);
    }
  }
  covers_any = !unjudged.empty();
  std::erase_if(unjudged, [&](const std::string& id) { return judged.contains(id); });
  // Of a repeated scenario, the worst run counts.
  std::erase_if(passing, [&](const std::string& id) { return broken.contains(id); });
}

KnownFailures::KnownFailures(const Document& document)
    : document_(document), version_(text(document.root(), "version")) {
  document.interpret([&](const Json& root) {
    if (has(root, "scenarios") && has(root, "verdict")) {
      throw ValueError("",
                       "this is a report, not a known-failure list; `rmqconform report known-failures` makes a list");
    }
    check_format(root, "known-failure list", "known-failures.schema.json");
    if (!version_.empty() && !is_version_number(version_)) {
      throw ValueError("/version", fmt::format(R"("{}" is not a version number such as "5.3.0")", version_));
    }
    for (const Json& entry : items(root, "failures")) {
      entries_.push_back(within(fmt::format("/failures/{}", entries_.size()), [&] { return entry_from(entry); }));
    }
  });
}

void KnownFailures::require_client(std::string_view name) const {
  if (const std::string client = text(document_.root(), "client", name); client != name) {
    throw UserError(fmt::format(R"({}: this list is for "{}", not "{}")", document_.place("/client"), client, name));
  }
}

void KnownFailures::use_for(const Report& report) {
  require_client(report.client.name);
  setup_ = setup_of(report, report.client);
}

void KnownFailures::apply(ScenarioResult& result) const {
  apply_entries(entries_, setup_, result);
}

void KnownFailures::mark_published(ScenarioResult& result) const {
  const RunSetup& setup = setup_.value();
  const bool is_older = !version_.empty() && compare_versions(setup.version, version_) < 0;
  const RunSetup published = {.version = version_.empty() || is_older ? setup.version : version_,
                              .server = setup.server};
  // A check that passes on an older version has not been fixed.
  const bool shows_fixes = !is_older && !setup.has_second_client;
  for (CheckResult& check : result.checks) {
    const Listing listing(entries_, result.id, check, published);
    if (listing.is_complete() && check.published_cause.empty() &&
        (is_broken(check.verdict) || (shows_fixes && !listing.entry->is_intermittent && passed_fully(result, check)))) {
      check.published_cause = listing.entry->cause;
      check.published_link = listing.entry->link;
    }
  }
}

bool KnownFailures::has_entry_for(std::string_view scenario_id) const {
  return std::ranges::any_of(entries_, [&](const KnownEntry& entry) {
    return entry.saw.empty() && entry.covers(scenario_id) && is_in_use(entry);
  });
}

bool KnownFailures::expects_failure(const KnownEntry& entry, const RunSetup& setup) const {
  if (setup.has_second_client || !entry.applies_to(setup)) {
    return false;
  }
  const int order = version_.empty() ? 0 : compare_versions(setup.version, version_);
  return order == 0 || (order < 0 && entry.versions.is_stated());
}

std::string KnownFailures::why_stale(const KnownEntry& entry, const EntryOutcome& outcome) const {
  if (!outcome.covers_any) {
    return "it matches no scenario; remove or correct it";
  }
  if (setup_ && !expects_failure(entry, *setup_)) {
    return "";
  }
  if (outcome.lacks_the_check()) {
    return unknown_name("check", entry.check, {outcome.check_names.begin(), outcome.check_names.end()});
  }
  if (outcome.passing.empty()) {
    return "";
  }
  const std::string& first = *outcome.passing.begin();
  if (first == entry.scenario && !entry.versions.is_stated()) {
    return "the check now passes; remove the entry";
  }
  const size_t others = outcome.passing.size() - 1;
  return fmt::format("the check now passes in {}{}; remove or narrow the entry", first,
                     others == 0 ? "" : fmt::format(" and {} more", others));
}

std::vector<std::string> KnownFailures::stale(const std::vector<ScenarioResult>& ran,
                                              const std::vector<std::string>& existing_ids) const {
  std::vector<std::string> messages;
  for (size_t i = 0; i < entries_.size(); ++i) {
    const KnownEntry& entry = entries_[i];
    if (const std::string why = why_stale(entry, {entry, ran, existing_ids}); !why.empty()) {
      messages.push_back(fmt::format(R"({}{}{}" in {}: {})", document_.place(fmt::format("/failures/{}", i)),
                                     stale_words, entry.check, entry.scenario, why));
    }
  }
  return messages;
}

std::vector<std::string> KnownFailures::lost_capabilities(const ClientBuild& client) const {
  std::vector<std::string> lost;
  if (version_.empty() || compare_versions(client.version, version_) >= 0) {
    for (const Json& capability : items(document_.root(), "capabilities")) {
      if (std::ranges::count(client.capabilities, as_text(capability)) == 0) {
        lost.emplace_back(as_text(capability));
      }
    }
  }
  return lost;
}

bool is_about_stale_entry(std::string_view failure) {
  return failure.find(stale_words) != std::string_view::npos;
}

}  // namespace rmqconform
