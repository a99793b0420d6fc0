#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/counted.hpp"
#include "base/text.hpp"
#include "captures/analysis/transcript.hpp"
#include "captures/summary/summary.hpp"

namespace rmqconform::captures {
namespace {

class SummaryText {
 public:
  SummaryText(const Json& summary, bool whole) : summary_(summary), whole_(whole) {
    const double start_ms = real(summary, "start_ms");
    line(fmt::format("{} in {} from {} UTC: {} on {}", counted(items(summary, "findings").size(), "finding"),
                     duration_text(real(summary, "end_ms") - start_ms), time_of_day(start_ms).substr(0, 8),
                     counted(integer(summary, "exchanges"), "exchange"),
                     counted(integer(summary, "connections"), "connection")));
    for (const Json& cause : items(summary, "unread")) {
      line(fmt::format("Not read: {}", as_text(cause)));
    }
    add_findings(start_ms);
    add_clients();
    add_operations();
    add_groups();
    if (left_out_) {
      line("");
      line("--verbose shows every row, and each finding's command.");
    }
  }

  std::string str() const { return out_; }

 private:
  void line(const std::string& content) { out_ += printable(content) + '\n'; }

  // How many rows to show.
  size_t limit(size_t count, size_t most) {
    left_out_ = left_out_ || (!whole_ && count > most);
    return whole_ ? count : std::min(count, most);
  }

  void add_findings(double start_ms) {
    constexpr size_t most_with_commands = 3;
    constexpr size_t most_findings = 10;
    const JsonArray& findings = items(summary_, "findings");
    // Many findings of one kind must not hide the only one of another.
    std::set<size_t> shown;
    std::set<std::string> kinds;
    for (size_t index = 0; index < findings.size(); ++index) {
      if (kinds.insert(text(findings[index], "kind")).second) {
        shown.insert(index);
      }
    }
    for (size_t index = 0; shown.size() < limit(findings.size(), most_findings); ++index) {
      shown.insert(index);
    }
    out_ += findings.empty() ? "" : "\n";
    for (const size_t index : shown) {
      const Json& finding = findings[index];
      const std::string times = fmt::format("{:.1f}-{:.1f} s", (real(finding, "from_ms") - start_ms) / 1000,
                                            (real(finding, "to_ms") - start_ms) / 1000);
      line(fmt::format("{:>2}  {:<15} {:>13}  {}", integer(finding, "number"), text(finding, "kind"), times,
                       text(finding, "text")));
      if (index < limit(findings.size(), most_with_commands)) {
        line("      $ " + text(finding, "command"));
      }
    }
    if (shown.size() < findings.size()) {
      line("    and " + counted(findings.size() - shown.size(), "more finding"));
    }
  }

  void add_clients() {
    constexpr size_t most_kinds = 4;
    std::map<std::string, std::vector<const Json*>> by_kind;
    for (const Json& client : items(summary_, "clients")) {
      by_kind[fmt::format("{} {} ({})", text(client, "language"), text(client, "release"), text(client, "protocol"))]
          .push_back(&client);
    }
    line("");
    size_t rest = limit(by_kind.size(), most_kinds);
    for (auto kind = by_kind.begin(); rest > 0; ++kind, --rest) {
      std::set<std::string> hosts;
      for (const Json* client : kind->second) {
        hosts.insert(text(*client, "host"));
      }
      line(fmt::format("{} on {}: {}", counted(kind->second.size(), "client"),
                       hosts.size() == 1 ? *hosts.begin() : counted(hosts.size(), "host"), kind->first));
      for (size_t index = 0; whole_ && index < kind->second.size(); ++index) {
        line(fmt::format("  {} on {}", text(*kind->second[index], "id", "no id"), text(*kind->second[index], "host")));
      }
    }
  }

  void add_operations() {
    constexpr size_t most_rows = 10;
    std::vector<const Json*> rows;
    size_t width = 4;
    for (const Json& row : items(summary_, "operations")) {
      rows.push_back(&row);
      width = std::max(width, text(row, "node").size());
    }
    std::ranges::stable_sort(rows, std::greater(), [](const Json* row) {
      return std::pair(integer(*row, "errors") > 0, integer(*row, "count"));
    });
    rows.resize(limit(rows.size(), most_rows));
    std::ranges::sort(rows);
    const auto add_row = [&](const auto&... cells) {
      line(fmt::format("{1:<{0}}  {2:<18} {3:>8} {4:>7} {5:>9} {6:>9} {7:>9}", width, cells...));
    };
    line("");
    add_row("node", "operation", "count", "errors", "p50", "p99", "max");
    for (const Json* row : rows) {
      const auto latency = [&](const char* key) { return has(*row, key) ? duration_text(real(*row, key)) : "-"; };
      add_row(text(*row, "node"), text(*row, "op"), integer(*row, "count"), integer(*row, "errors"), latency("p50_ms"),
              latency("p99_ms"), latency("max_ms"));
    }
  }

  void add_groups() {
    constexpr size_t most_groups = 5;
    constexpr size_t most_queues = 3;
    const JsonArray& groups = items(summary_, "groups");
    out_ += groups.empty() ? "" : "\n";
    for (size_t index = 0; index < limit(groups.size(), most_groups); ++index) {
      std::vector<const Json*> queues;
      for (const Json& queue : items(groups[index], "queues")) {
        if (whole_ || integer(queue, "lag") > 0) {
          queues.push_back(&queue);
        }
      }
      std::ranges::stable_sort(queues, std::greater(), [](const Json* queue) { return integer(*queue, "lag"); });
      line(fmt::format("group {}: lag {} in {}", text(groups[index], "group"), integer(groups[index], "lag"),
                       counted(items(groups[index], "queues").size(), "queue")));
      queues.resize(limit(queues.size(), most_queues));
      for (const Json* queue : queues) {
        line(fmt::format("  {} {}/{}: lag {}, offset {} of {}", text(*queue, "topic"), text(*queue, "broker"),
                         integer(*queue, "queue"), integer(*queue, "lag"),
                         has(*queue, "offset") ? std::to_string(integer(*queue, "offset")) : "unknown",
                         integer(*queue, "end")));
      }
    }
  }

  const Json& summary_;
  bool whole_;
  bool left_out_ = false;
  std::string out_;
};

}  // namespace

std::string summary_text(const Json& summary, bool whole) {
  return SummaryText(summary, whole).str();
}

}  // namespace rmqconform::captures
