#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "captures/findings/detector.hpp"

namespace rmqconform::captures {

// Each is defined in the file of its name, or in message_findings.cpp.
using MakeDetector = std::unique_ptr<Detector>();
MakeDetector find_proven_loss, find_outages, find_stuck_queues, find_slow_replies, find_possible_loss, find_errors,
    find_dead_letters, find_duplicates, find_reconnect_storms, find_rebalance_storms, find_route_changes,
    find_hot_queues;

namespace {

struct FindingRow {
  std::string_view kind;
  MakeDetector* make;
  std::string_view rule;
};

// Worst first.
constexpr auto finding_rows = std::to_array<FindingRow>({
    {"lost", find_proven_loss},
    {"outage", find_outages, "every server stays reachable"},
    {"stuck-queue", find_stuck_queues, "a group's offset moves on while its queue has messages"},
    {"slow", find_slow_replies, "no server is much slower than usual"},
    {"lost", find_possible_loss},
    {"errors", find_errors, "no server gives a burst of errors"},
    {"dead-letters", find_dead_letters},
    {"duplicates", find_duplicates},
    {"reconnect-storm", find_reconnect_storms, "clients keep their connections"},
    {"rebalance-storm", find_rebalance_storms, "a group's members do not change again and again"},
    {"route-change", find_route_changes, "the routes stay the same"},
    {"hot-queue", find_hot_queues, "a topic's messages are spread over its queues"},
});

}  // namespace

FindingTable::FindingTable() {
  for (const FindingRow& row : finding_rows) {
    detectors_.push_back(row.make());
  }
}

void FindingTable::add(const Observation& seen) {
  for (const auto& detector : detectors_) {
    detector->add(seen);
  }
}

void FindingTable::add_connection(const ConnectionEnd& ended) {
  for (const auto& detector : detectors_) {
    detector->add_connection(ended);
  }
}

std::vector<Finding> FindingTable::findings(Context context) const {
  for (size_t row = 0; row < finding_rows.size(); ++row) {
    std::vector<Finding> found = detectors_[row]->findings(context);
    std::ranges::stable_sort(found, std::greater(), &Finding::count);
    for (Finding& finding : found) {
      finding.kind = finding_rows.at(row).kind;
      context.earlier.push_back(std::move(finding));
    }
  }
  return std::move(context.earlier);
}

std::string_view FindingTable::rule_of(std::string_view kind) {
  const auto* row = std::ranges::find(finding_rows, kind, &FindingRow::kind);
  return row == finding_rows.end() ? "" : row->rule;
}

double Context::outage_ms(std::string_view of_node, double from_ms, double to_ms) const {
  constexpr double coming_back_ms = 4000;
  double total = 0;
  for (const Finding& outage : earlier) {
    if (outage.kind == "outage" && outage.node == of_node) {
      total += std::max(0.0, std::min(to_ms, outage.to_ms + coming_back_ms) - std::max(from_ms, outage.from_ms));
    }
  }
  return total;
}

std::string duration_text(double milliseconds) {
  return milliseconds < 10     ? fmt::format("{:.1f} ms", milliseconds)
         : milliseconds < 1000 ? fmt::format("{:.0f} ms", milliseconds)
                               : fmt::format("{:.1f} s", milliseconds / 1000);
}

}  // namespace rmqconform::captures
