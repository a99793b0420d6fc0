#pragma once

#include <string>
#include <vector>

#include "reports/report.hpp"

namespace rmqconform {

struct NamedReport {
  std::string name;  // Its file, for messages.
  Report report;
};

// Joins shards, clients, and runs of different scenarios. Throws UserError at a missing or repeated shard, a repeated
// scenario, or shards that are not of one build and one selection, so that a lost job cannot look like a pass.
Report merge_reports(std::vector<NamedReport> parts);

}  // namespace rmqconform
