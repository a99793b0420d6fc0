#include "reports/merge.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "reports/summary.hpp"

namespace rmqconform {
namespace {

constexpr size_t most_missing_named = 10;

std::string build_text(const ClientBuild& client) {
  return label_of(client) + (client.content_hash.empty() ? "" : " (" + client.content_hash + ")");
}

std::string with_text(const Report& report) {
  return report.with ? build_text(*report.with) : "none";
}

// Empty if both are shards of one run.
std::string shard_mismatch(const Report& first, const Report& second) {
  if (build_text(first.client) != build_text(second.client)) {
    return fmt::format("different builds: {} and {}", build_text(first.client), build_text(second.client));
  }
  if (const auto [one, other] = std::pair(with_text(first), with_text(second)); one != other) {
    return fmt::format("runs with different second clients: {} and {}", one, other);
  }
  if (first.server != second.server) {
    return fmt::format("runs on different servers: {} and {}", server_of(first), server_of(second));
  }
  if (first.tool_version != second.tool_version) {
    return fmt::format("different versions of rmqconform: {} and {}", first.tool_version, second.tool_version);
  }
  if (first.shard->count != second.shard->count) {
    return fmt::format("different splits: into {} and into {}", first.shard->count, second.shard->count);
  }
  return first.shard->selection_hash == second.shard->selection_hash ? "" : "different selections of scenarios";
}

using ShardSet = std::map<int, const NamedReport*>;

const NamedReport& first_of(const ShardSet& shards) {
  return *shards.begin()->second;
}

std::vector<ShardSet> incomplete_shard_sets(const std::vector<NamedReport>& parts) {
  std::vector<ShardSet> sets;
  for (const NamedReport& part : parts) {
    if (!part.report.shard) {
      continue;
    }
    const auto found = std::ranges::find_if(
        sets, [&](const ShardSet& set) { return shard_mismatch(first_of(set).report, part.report).empty(); });
    ShardSet& set = found == sets.end() ? sets.emplace_back() : *found;
    if (const auto [other, is_new] = set.emplace(part.report.shard->index, &part); !is_new) {
      throw UserError(fmt::format("repeated shard: {} and {} both hold {}", other->second->name, part.name,
                                  subject_of(part.report)));
    }
  }
  std::erase_if(sets, [](const ShardSet& set) { return std::ssize(set) == first_of(set).report.shard->count; });
  return sets;
}

void require_whole_shard_sets(const std::vector<NamedReport>& parts) {
  const std::vector<ShardSet> incomplete = incomplete_shard_sets(parts);
  if (incomplete.empty()) {
    return;
  }
  const NamedReport& first = first_of(incomplete.front());
  for (const ShardSet& set : incomplete) {
    if (const NamedReport& other = first_of(set);
        &other != &first && other.report.client.name == first.report.client.name) {
      throw UserError(fmt::format("{} and {} are shards of {}", first.name, other.name,
                                  shard_mismatch(first.report, other.report)));
    }
  }
  const int count = first.report.shard->count;
  std::vector<std::string> missing;
  for (int index = 1; index <= count && missing.size() <= most_missing_named; ++index) {
    if (!incomplete.front().contains(index)) {
      missing.push_back(missing.size() == most_missing_named ? "..." : fmt::format("{}/{}", index, count));
    }
  }
  throw UserError(fmt::format("missing shard: {} holds {}, but no report holds {}", first.name,
                              subject_of(first.report), join(missing, ", ")));
}

void add_once(std::vector<std::string>& lines, std::string line) {
  if (std::ranges::find(lines, line) == lines.end()) {
    lines.push_back(std::move(line));
  }
}

// Moves the server and the second client from the report to its clients, so that each run of a build keeps its own
// column.
void name_setup_in_clients(Report& report, bool servers_differ, bool second_clients_differ) {
  std::map<std::string, std::string> new_labels;
  const auto rename = [&](ClientBuild& client) {
    std::string& label = new_labels[label_of(client)];
    if (servers_differ && client.server.empty()) {
      client.server = server_of(report);
    }
    if (second_clients_differ && report.with) {
      client.with = label_of(*report.with);
    }
    label = label_of(client);
  };
  if (!has_several_clients(report)) {
    rename(report.client);
    return;
  }
  std::ranges::for_each(report.clients, rename);
  for (ScenarioResult& result : report.scenarios) {
    result.client = new_labels.at(result.client);
  }
}

class Merger {
 public:
  void add_clients(const NamedReport& part) {
    for (const ClientBuild& client : judged_clients(part.report)) {
      const auto [known, is_new] = columns_.try_emplace(label_of(client), client, part.name, columns_.size());
      if (is_new) {
        merged_.clients.push_back(client);
      } else if (known->second.build.content_hash != client.content_hash) {
        throw UserError(fmt::format("{} and {} are of different builds: {} and {}; `report diff` compares builds",
                                    known->second.first_file, part.name, build_text(known->second.build),
                                    build_text(client)));
      }
    }
  }

  void add_results(NamedReport& part) {
    Report& report = part.report;
    const bool needs_prefix = columns_.size() > 1 && !has_several_clients(report);
    const std::string prefix = needs_prefix ? label_of(judged_clients(report).front()) + ": " : "";
    for (const std::string& failure : report.failures) {
      add_once(merged_.failures, prefix + failure);
    }
    for (const std::string& error : report.errors) {
      add_once(merged_.errors, prefix + error);
    }
    for (const std::string& warning : report.warnings) {
      add_once(merged_.warnings, prefix + warning);
    }
    // Alone, this result would make the run a warning.
    if (is_traffic_report(report) && report.warnings.empty() && overall_verdict(report) == Verdict::warn) {
      add_once(merged_.warnings, prefix + headline_of(report.scenarios.front()));
    }
    for (const ClientBuild& client : judged_clients(report)) {
      columns_.at(label_of(client)).slow.insert(report.left_in_slow_tier.begin(), report.left_in_slow_tier.end());
    }
    for (ScenarioResult& result : report.scenarios) {
      result.client = client_label(report, result);
      Column& column = columns_.at(result.client);
      if (const NamedReport* holder = column.holders.emplace(result.id, &part).first->second; holder != &part) {
        throw UserError(fmt::format("repeated scenario: {} and {} both hold {} on {}", holder->name, part.name,
                                    result.id, result.client));
      }
      column.is_judged = column.is_judged || is_judged(result.verdict);
      merged_.scenarios.push_back(std::move(result));
    }
  }

  Report finish() && {
    std::set<std::string> slow;
    for (const auto& [label, column] : columns_) {
      std::ranges::copy_if(column.slow, std::inserter(slow, slow.end()),
                           [&ran = column.holders](const std::string& id) { return !ran.contains(id); });
      // Alone, this client's report would be an error; the others' passes must not hide that.
      if (!column.is_judged && columns_.size() > 1) {
        add_once(merged_.errors, label + ": no scenario was judged");
      }
    }
    merged_.left_in_slow_tier.assign(slow.begin(), slow.end());
    std::ranges::stable_sort(merged_.scenarios, [&](const ScenarioResult& left, const ScenarioResult& right) {
      return left.id != right.id ? left.id < right.id
                                 : columns_.at(left.client).position < columns_.at(right.client).position;
    });
    if (columns_.size() == 1) {
      merged_.client = merged_.clients.front();
      for (ScenarioResult& result : merged_.scenarios) {
        result.client.clear();
      }
    }
    return std::move(merged_);
  }

 private:
  struct Column {
    Column(ClientBuild client, std::string file, size_t place)
        : build(std::move(client)), first_file(std::move(file)), position(place) {}

    ClientBuild build;
    std::string first_file;
    size_t position;
    std::map<std::string, const NamedReport*> holders;  // By scenario id.
    std::set<std::string> slow;
    bool is_judged = false;
  };

  std::map<std::string, Column> columns_;
  Report merged_{.command = "merge"};
};

}  // namespace

Report merge_reports(std::vector<NamedReport> parts) {
  require_whole_shard_sets(parts);
  std::set<std::string> servers;
  std::set<std::string> second_clients;
  for (const auto& [name, report] : parts) {
    for (const ClientBuild& client : judged_clients(report)) {
      servers.insert(client.server.empty() ? server_of(report) : client.server);
    }
    second_clients.insert(with_text(report));
  }
  Merger merger;
  for (NamedReport& part : parts) {
    align_result_with_run(part.report);
    name_setup_in_clients(part.report, servers.size() > 1, second_clients.size() > 1);
    merger.add_clients(part);
  }
  for (NamedReport& part : parts) {
    merger.add_results(part);
  }
  Report merged = std::move(merger).finish();

  std::vector<std::string> tool_versions;
  std::set<uint64_t> seeds;
  for (const auto& [name, report] : parts) {
    add_once(tool_versions, report.tool_version);
    seeds.insert(report.seed);
    merged.strict = merged.strict || report.strict;
    if (servers.size() == 1 && !report.server.empty()) {
      merged.server = report.server;
    }
    if (second_clients.size() == 1) {
      merged.with = report.with;
    }
    merged.duration_ms = std::max(merged.duration_ms, report.duration_ms);
    if (merged.started_at.empty() || (!report.started_at.empty() && report.started_at < merged.started_at)) {
      merged.started_at = report.started_at;
    }
  }
  merged.tool_version = join(tool_versions, ", ");
  merged.seed = seeds.size() == 1 ? *seeds.begin() : 0;
  return merged;
}

}  // namespace rmqconform
