#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/document.hpp"
#include "reports/report.hpp"
#include "reports/versions.hpp"

namespace rmqconform {

// What decides which entries of a list apply to a run.
struct RunSetup {
  std::string version;  // The client's.
  std::string server;
  bool has_second_client = false;  // A check may then pass because the other client did that part.

  auto operator<=>(const RunSetup&) const = default;
};
RunSetup setup_of(const Report& report, const ClientBuild& client);

// Whether the check passed, in a run that went far enough for it to fail.
bool passed_fully(const ScenarioResult& result, const CheckResult& check);

struct KnownEntry {
  std::string scenario;           // An id or a glob.
  std::string check;              // A glob if there is a `saw`.
  std::string saw;                // Words that the failure must have. They name a race that can show in many scenarios.
  std::vector<std::string> only;  // Globs of the parts that it accepts. Empty for all.
  std::string cause;
  std::string link;
  VersionRange versions;
  std::string server;  // Empty for all.
  bool is_intermittent = false;

  bool covers(std::string_view scenario_id) const;
  bool matches(std::string_view scenario_id, const CheckResult& result) const;
  bool applies_to(const RunSetup& setup) const;
  bool accepts(const std::string& part) const;
};

// What the entries of a list make of one check of a scenario.
struct Listing {
  const KnownEntry* entry = nullptr;  // The first that accepts the check, or a part of it.
  std::vector<std::string> new_parts;

  // Without a `setup`, every entry applies.
  Listing(const std::vector<KnownEntry>& entries, std::string_view scenario_id, const CheckResult& check,
          const std::optional<RunSetup>& setup);
  bool is_complete() const { return entry != nullptr && new_parts.empty(); }
};

// Marks the failed or warning checks that the entries name. The scenario is a known failure if no other is left.
void apply_entries(const std::vector<KnownEntry>& entries, const std::optional<RunSetup>& setup,
                   ScenarioResult& result);

// What a run showed of an entry's check, in the scenarios that the entry covers.
struct EntryOutcome {
  std::set<std::string> passing;  // Ids, as are the next two.
  std::set<std::string> broken;
  std::set<std::string> unjudged;
  std::set<std::string> check_names;  // All that those scenarios have.
  bool covers_any = false;

  EntryOutcome(const KnownEntry& entry, const std::vector<ScenarioResult>& ran,
               const std::vector<std::string>& existing_ids);
  bool lacks_the_check() const { return covers_any && passing.empty() && broken.empty() && unjudged.empty(); }
};

// A client's accepted bugs. An entry names a scenario and one check, so that it cannot hide a new failure.
class KnownFailures {
 public:
  // Throws UserError.
  explicit KnownFailures(const Document& document);

  const Document& document() const { return document_; }
  const std::vector<KnownEntry>& entries() const { return entries_; }
  const std::string& version() const { return version_; }  // That the list describes; often empty.

  // Throws UserError if the list says that it is for another client.
  void require_client(std::string_view name) const;
  // Calls require_client. From then on, entries for other versions and servers than the report's do not count.
  void use_for(const Report& report);

  void apply(ScenarioResult& result) const;
  // For our list of the published client: gives each check that this client fails its `published_cause`.
  void mark_published(ScenarioResult& result) const;

  // Whether the list expects this scenario to fail, which often takes a whole time limit.
  bool has_entry_for(std::string_view scenario_id) const;
  // Whether the entry is stale if its check passes. A list with a `version` knows little of other versions.
  bool expects_failure(const KnownEntry& entry, const RunSetup& setup) const;

  // One message, with file and line, for each entry whose check now passes or that matches nothing.
  std::vector<std::string> stale(const std::vector<ScenarioResult>& ran,
                                 const std::vector<std::string>& existing_ids) const;
  // The list's capabilities that the build lacks. None for a build that is older than the list's `version`.
  std::vector<std::string> lost_capabilities(const ClientBuild& client) const;

 private:
  bool is_in_use(const KnownEntry& entry) const { return !setup_ || entry.applies_to(*setup_); }
  std::string why_stale(const KnownEntry& entry, const EntryOutcome& outcome) const;

  Document document_;
  std::string version_;
  std::vector<KnownEntry> entries_;
  std::optional<RunSetup> setup_;
};

// Whether one of a report's `failures` came from KnownFailures::stale.
bool is_about_stale_entry(std::string_view failure);

}  // namespace rmqconform
