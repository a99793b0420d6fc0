// A group rebalances more often than it would if each of its members left and came back once.
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "captures/findings/detector.hpp"

namespace rmqconform::captures {
namespace {

class RebalanceStormDetector final : public Detector {
 public:
  void add(const Observation& seen) override {
    if (seen.op == "members_changed") {
      // Each member is told of a change, so the change is new when one of them is told again.
      Changes& notices = changes_(seen.group, seen.node, true);
      const int64_t connection = integer(seen.fields, "connection");
      if (notices.told.empty() || std::ranges::count(notices.told, connection) > 0 ||
          notices.told.size() == most_members) {
        notices.times.add(seen.start_ms, seen.start_ms);
        notices.told.clear();
      }
      notices.told.push_back(connection);
    } else if ((seen.op == "members" || seen.op == "assignment") && seen.status == "OK") {
      const JsonArray& listed = items(seen.fields, seen.op == "members" ? "members" : "queues");
      size_t content = 1;
      for (const Json& item : listed) {
        content += std::hash<std::string>()(compact(item));
      }
      // All the members get the same list of members, but each has an assignment of its own for each topic.
      const int64_t asker = seen.op == "members" ? 0 : integer(seen.fields, "connection");
      if (const size_t before = std::exchange(contents_(seen.group, seen.node, seen.topic, asker), content);
          before != 0 && before != content) {
        changes_(seen.group, seen.node, false).times.add(seen.end_ms, seen.end_ms);
      }
      int64_t& size = sizes_(seen.group);
      size = std::max(size, seen.op == "members" ? std::ssize(listed) : 1);
    }
  }

  std::vector<Finding> findings(const Context& context) const override {
    constexpr double longest_pause_ms = 20'000;
    std::vector<std::pair<std::string, Span>> storms;
    for (const auto& [key, changes] : changes_) {
      const std::string& group = std::get<0>(key);
      const auto size = sizes_.find(std::tie(group));
      const int64_t ordinary = 2 * std::max<int64_t>(size == sizes_.end() ? 0 : size->second, 2) + 1;
      for (const Span& burst : changes.times.bursts(longest_pause_ms, context.end_ms - context.start_ms)) {
        const Span run = changes.times.without_stragglers(burst);
        // Every broker sees the same storm.
        const auto same = std::ranges::find_if(storms, [&](const auto& other) {
          return other.first == group && other.second.from_ms <= run.to_ms && run.from_ms <= other.second.to_ms;
        });
        if (same == storms.end() && run.count > ordinary) {
          storms.emplace_back(group, run);
        } else if (same != storms.end() && run.count > same->second.count) {
          same->second = run;
        }
      }
    }
    std::vector<Finding> all;
    all.reserve(storms.size());
    for (const auto& [group, run] : storms) {
      all.push_back({.from_ms = run.from_ms,
                     .to_ms = run.to_ms,
                     .count = run.count,
                     .group = group,
                     .text = fmt::format("group {} had to rebalance {} times in {}", context.name(group), run.count,
                                         duration_text(run.duration_ms())),
                     .ops = {"members_changed", "members", "assignment"}});
    }
    return all;
  }

 private:
  static constexpr size_t most_members = 1024;
  struct Changes {
    Spans times;
    std::vector<int64_t> told;
  };

  KeyedTable<Changes, std::string, std::string, bool> changes_;  // By group and node, from notices or from lists.
  KeyedTable<size_t, std::string, std::string, std::string, int64_t> contents_;
  KeyedTable<int64_t, std::string> sizes_;
};

}  // namespace

std::unique_ptr<Detector> find_rebalance_storms() {
  return std::make_unique<RebalanceStormDetector>();
}

}  // namespace rmqconform::captures
