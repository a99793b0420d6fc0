#include "reports/list_update.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <map>
#include <ranges>

#include "base/text.hpp"
#include "reports/format_version.hpp"
#include "reports/json_text.hpp"
#include "reports/summary.hpp"

namespace rmqconform {
namespace {

constexpr size_t longest_first_cause = 200;
constexpr std::string_view unexamined_words = "Not yet examined.";

struct ClientRun {
  std::vector<ScenarioResult> results;
  std::vector<std::string> capabilities;
};
using ClientRuns = std::map<RunSetup, ClientRun>;

ClientRuns runs_of(const std::vector<Report>& reports, const std::string& client_name) {
  ClientRuns runs;
  for (const Report& report : reports) {
    for (const ClientBuild& client : judged_clients(report)) {
      if (client.name == client_name) {
        ClientRun& run = runs[setup_of(report, client)];
        run.capabilities = client.capabilities.empty() ? run.capabilities : client.capabilities;
        std::ranges::copy_if(report.scenarios, std::back_inserter(run.results), [&](const ScenarioResult& result) {
          return result.client.empty() || result.client == label_of(client);
        });
      }
    }
  }
  return runs;
}

std::string quoted_json(std::string_view value) {
  return compact(Json(value));
}

// Sets only the keys in which the entries differ, so that the layout of `source` stays.
std::string entry_text(const std::string& source, const KnownEntry& old, const KnownEntry& entry) {
  JsonText object(source);
  const auto set = [&](std::string_view key, const std::string& before, const std::string& after, const char* next) {
    if (before != after) {
      object.set(key, quoted_json(after), next);
    }
  };
  set("scenario", old.scenario, entry.scenario, "");
  set("check", old.check, entry.check, "");
  set("saw", old.saw, entry.saw, "cause");
  if (old.only != entry.only) {
    std::vector<std::string> parts;
    std::ranges::transform(entry.only, std::back_inserter(parts), quoted_json);
    object.set("only", "[" + join(parts, ", ") + "]", "cause");
  }
  set("cause", old.cause, entry.cause, "");
  set("versions", old.versions.to_string(), entry.versions.to_string(), "cause");
  set("server", old.server, entry.server, "cause");
  set("link", old.link, entry.link, "");
  return object.to_string();
}

// What is left of an entry whose check passes in `setup`. An entry that names no server counts as seen on the default.
std::optional<KnownEntry> narrowed_entry(KnownEntry entry, const RunSetup& setup) {
  if (entry.server.empty() && setup.server != default_server) {
    entry.server = default_server;
    return entry;
  }
  const std::optional<VersionRange> rest = entry.versions.without(setup.version);
  entry.versions = rest.value_or(VersionRange());
  return rest ? std::optional(entry) : std::nullopt;
}

VersionRange range_of(const std::set<std::string>& versions) {
  return std::ranges::all_of(versions, is_version_number) ? VersionRange(join({versions.begin(), versions.end()}, "||"))
                                                          : VersionRange();
}

class ListUpdater {
 public:
  ListUpdater(const KnownFailures& old, ClientRuns runs, const ListSources& sources)
      : old_(old), runs_(std::move(runs)), sources_(sources), ids_(sources.existing_ids) {
    for (const ClientRun& run : std::views::values(runs_)) {
      std::ranges::transform(run.results, std::back_inserter(ids_), &ScenarioResult::id);
    }
  }

  ListUpdate update() && {
    const std::string& source = old_.document().source();
    JsonText root(boost::replace_all_copy(source, "\r\n", "\n"));
    JsonText failures(root.find("failures")->value);
    revise_old_entries(failures);
    add_new_entries(failures);
    root.set("failures", failures.to_string());
    record_capabilities(root);

    update_.text = root.to_string();
    if (source.find("\r\n") != std::string::npos) {
      boost::replace_all(update_.text, "\n", "\r\n");
    }
    update_.entries = entries_.size();
    update_.unexamined = static_cast<size_t>(std::ranges::count_if(
        entries_, [](const KnownEntry& entry) { return entry.cause.starts_with(unexamined_words); }));
    return std::move(update_);
  }

 private:
  struct Failure {
    const CheckResult* check = nullptr;
    std::set<RunSetup> setups;
    std::set<std::string> parts;
  };

  void revise_old_entries(JsonText& failures) {
    size_t index = 0;
    for (const KnownEntry& old : old_.entries()) {
      const std::string source = failures.items[index].value;
      std::vector<KnownEntry> successors = successors_of(old);
      if (successors.empty()) {
        failures.erase(index);
        ++update_.removed;
      }
      for (KnownEntry& entry : successors) {
        take_better_cause(entry);
        if (&entry == &successors.front()) {
          failures.items[index++].value = entry_text(source, old, entry);
        } else {
          failures.insert_line(index++, entry_text(source, old, entry));
        }
        entries_.push_back(entry);
      }
    }
  }

  std::vector<KnownEntry> successors_of(const KnownEntry& old) {
    std::map<std::string, std::vector<RunSetup>> passes;  // By id.
    std::set<std::string> needed;                         // Ids in which the check fails, or may.
    bool lacks_check = false;
    for (const auto& [setup, run] : runs_) {
      if (old_.expects_failure(old, setup)) {
        const EntryOutcome outcome(old, run.results, ids_);
        for (const std::string& id : outcome.passing) {
          passes[id].push_back(setup);
        }
        needed.insert(outcome.broken.begin(), outcome.broken.end());
        needed.insert(outcome.unjudged.begin(), outcome.unjudged.end());
        lacks_check = lacks_check || outcome.lacks_the_check();
      }
    }
    if (std::ranges::none_of(ids_, [&](const std::string& id) { return old.covers(id); })) {
      update_.notes.push_back(fmt::format(
          "kept the entry for {}, which matches no scenario here; remove it if the scenario is gone", old.scenario));
    }
    if (passes.empty()) {
      return lacks_check && needed.empty() ? std::vector<KnownEntry>() : std::vector{old};
    }

    std::ranges::copy(std::views::keys(passes), std::inserter(needed, needed.end()));
    std::vector<KnownEntry> successors;
    for (const std::string& id : needed) {
      std::optional<KnownEntry> entry = old;
      entry->scenario = id;
      // Passes on the default server come first, since they rule out a version for both servers.
      std::ranges::stable_partition(passes[id], [](const RunSetup& setup) { return setup.server == default_server; });
      for (const RunSetup& setup : passes[id]) {
        entry = entry && entry->applies_to(setup) ? narrowed_entry(*entry, setup) : entry;
      }
      if (entry) {
        successors.push_back(*entry);
      }
    }
    update_.narrowed += successors.empty() ? 0 : 1;
    return successors;
  }

  // For an entry that has no cause yet, or only the placeholder.
  void take_better_cause(KnownEntry& entry, const CheckResult& check = {}) const {
    const auto offer = [&](const std::string& cause, const std::string& link) {
      const auto is_real = [](const std::string& given) {
        return !given.empty() && !given.starts_with(unexamined_words);
      };
      if (!is_real(entry.cause) && is_real(cause)) {
        entry.cause = cause;
        entry.link = entry.link.empty() ? link : entry.link;
      }
    };
    const auto offer_from = [&](const KnownFailures& list) {
      for (const KnownEntry& other : list.entries()) {
        const auto accepts = [&](const std::string& part) { return other.accepts(part); };
        if (other.check == entry.check && other.saw == entry.saw && other.covers(entry.scenario) &&
            std::ranges::all_of(entry.only, accepts)) {
          offer(other.cause, other.link);
        }
      }
    };
    offer_from(old_);
    offer(check.known_cause, check.known_link);
    offer(check.published_cause, check.published_link);
    if (sources_.published) {
      offer_from(*sources_.published);
    }
  }

  void add_new_entries(JsonText& failures) {
    std::map<std::pair<std::string, std::string>, Failure> unlisted;
    for (const auto& [setup, run] : runs_) {
      for (const ScenarioResult& result : run.results) {
        for (const CheckResult& check : result.checks) {
          if (!is_broken(result.verdict) || !is_broken(check.verdict)) {
            continue;
          }
          if (const Listing listing(entries_, result.id, check, setup); !listing.is_complete()) {
            Failure& failure = unlisted[{result.id, check.name}];
            failure.check = &check;
            failure.setups.insert(setup);
            failure.parts.insert(listing.new_parts.begin(), listing.new_parts.end());
          }
        }
      }
    }
    for (const auto& [place, failure] : unlisted) {
      // An entry for this one scenario would be stale after the next run.
      if (const KnownEntry* race = published_race(place.first, *failure.check)) {
        if (!Listing(entries_, place.first, *failure.check, std::nullopt).is_complete()) {
          append(failures, *race);
        }
        continue;
      }
      KnownEntry general{
          .scenario = place.first,
          .check = place.second,
          .only = {failure.parts.begin(), failure.parts.end()},
          .cause = fmt::format("{} Saw: {}", unexamined_words, clipped(failure.check->saw, longest_first_cause))};
      take_better_cause(general, *failure.check);
      // Otherwise the next run could fail on a part that this one narrowly missed.
      for (const std::string& part : failure.check->possible_parts) {
        general.only.insert(general.only.end(), general.accepts(part) ? 0 : 1, part);
      }
      for (const KnownEntry& entry : limited_to(general, failure.setups)) {
        append(failures, entry);
      }
    }
  }

  const KnownEntry* published_race(std::string_view scenario_id, const CheckResult& check) const {
    const KnownEntry* entry =
        sources_.published ? Listing(sources_.published->entries(), scenario_id, check, std::nullopt).entry : nullptr;
    return entry != nullptr && !entry->saw.empty() ? entry : nullptr;
  }

  void append(JsonText& failures, const KnownEntry& entry) {
    failures.insert_line(failures.items.size(), entry_text(R"({"scenario": "", "check": "", "cause": ""})", {}, entry));
    entries_.push_back(entry);
    ++update_.added;
  }

  // States versions and servers only as far as needed to leave out the setups in which the check passes.
  std::vector<KnownEntry> limited_to(const KnownEntry& general, const std::set<RunSetup>& failing) const {
    std::map<std::string, std::set<std::string>> versions_by_server;
    std::set<std::string> versions;
    for (const RunSetup& setup : failing) {
      versions_by_server[setup.server].insert(setup.version);
      versions.insert(setup.version);
    }
    std::vector<RunSetup> passing;
    for (const auto& [setup, run] : runs_) {
      if (!setup.has_second_client && !EntryOutcome(general, run.results, {}).passing.empty()) {
        passing.push_back(setup);
      }
    }
    const auto any_sibling = [&](auto test) {
      return std::ranges::any_of(entries_, [&](const KnownEntry& other) {
        return other.check == general.check && other.covers(general.scenario) && test(other);
      });
    };
    const auto covers_a_pass = [&](const KnownEntry& entry) {
      return std::ranges::any_of(passing, [&](const RunSetup& setup) { return entry.applies_to(setup); });
    };

    KnownEntry entry = general;
    if (std::ranges::any_of(passing, [&](const RunSetup& setup) { return !versions.contains(setup.version); }) ||
        any_sibling([](const KnownEntry& other) { return other.versions.is_stated(); }) ||
        std::ranges::none_of(failing, [&](const RunSetup& setup) { return is_lists_version(setup); })) {
      entry.versions = range_of(versions);
    }
    if (const std::string& server = failing.begin()->server;
        versions_by_server.size() == 1 &&
        (server != default_server || covers_a_pass(entry) ||
         any_sibling([](const KnownEntry& other) { return !other.server.empty(); }))) {
      entry.server = server;
    }
    if (!covers_a_pass(entry)) {
      return {entry};
    }
    std::vector<KnownEntry> entries;
    for (const auto& [server, failing_versions] : versions_by_server) {
      entry.server = server;
      entry.versions = range_of(failing_versions);
      entries.push_back(entry);
    }
    return entries;
  }

  bool is_lists_version(const RunSetup& setup) const {
    return old_.version().empty() || compare_versions(setup.version, old_.version()) == 0;
  }

  // Those that every build has.
  void record_capabilities(JsonText& root) {
    std::optional<std::set<std::string>> common;
    for (const auto& [setup, run] : runs_) {
      if (!run.capabilities.empty() && is_lists_version(setup)) {
        common = common.value_or(std::set(run.capabilities.begin(), run.capabilities.end()));
        std::erase_if(*common,
                      [&all = run.capabilities](const auto& name) { return std::ranges::count(all, name) == 0; });
      }
    }
    if (!common) {
      return;
    }
    const JsonText::Item* recorded = root.find("capabilities");
    JsonText list(recorded == nullptr ? "[]" : recorded->value);
    const JsonArray& old_names = items(old_.document().root(), "capabilities");
    for (size_t i = old_names.size(); i-- > 0;) {
      if (const std::string name(as_text(old_names[i])); common->erase(name) == 0) {
        list.erase(i);
        update_.notes.push_back("the build lacks the capability " + name + ", so the list no longer requires it");
      }
    }
    constexpr size_t names_per_line = 5;
    size_t count = 0;
    for (const std::string& name : *common) {
      list.insert_line(list.items.size(), quoted_json(name));
      if (count++ % names_per_line != 0) {
        list.items.back().before = " ";
      }
    }
    root.set("capabilities", list.to_string(), "failures");
  }

  const KnownFailures& old_;
  ClientRuns runs_;
  const ListSources& sources_;
  std::vector<std::string> ids_;
  std::vector<KnownEntry> entries_;  // Of the new list.
  ListUpdate update_;
};

}  // namespace

std::string client_to_list(const std::vector<Report>& reports, const std::optional<KnownFailures>& old_list) {
  std::set<std::string> names;
  for (const Report& report : reports) {
    if (is_traffic_report(report)) {
      throw UserError(fmt::format("a known-failure list is made from reports of `run`, not of `{}`", report.command));
    }
    std::ranges::transform(judged_clients(report), std::inserter(names, names.end()), &ClientBuild::name);
  }
  if (old_list) {
    if (std::string name = text(old_list->document().root(), "client"); names.contains(name)) {
      return name;
    }
    old_list->require_client(*names.begin());
  }
  if (names.size() > 1) {
    throw UserError("a known-failure list is for one client, but the reports are of " +
                    join({names.begin(), names.end()}, ", "));
  }
  return *names.begin();
}

ListUpdate update_known_failures(const std::vector<Report>& reports, const ListSources& sources) {
  const std::string client = client_to_list(reports, sources.old_list);
  const KnownFailures empty(Document("", fmt::format("{{\n  \"schema\": {},\n  \"client\": {},\n  \"failures\": []\n}}",
                                                     format_version, quoted_json(client))));
  return ListUpdater(sources.old_list ? *sources.old_list : empty, runs_of(reports, client), sources).update();
}

}  // namespace rmqconform
