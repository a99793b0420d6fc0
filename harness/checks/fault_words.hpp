#pragma once

#include <string>
#include <vector>

#include "harness/checks/evidence.hpp"

// Fault rules as reports describe them. A rule is as the command "faults" lists it.
namespace rmqconform {

// What the rule does to a request: "stored it, then answered FLUSH_DISK_TIMEOUT".
std::string actions_in_words(const Json& rule);
// A short name for its kind of fault: "status SYSTEM_BUSY", "drop".
std::string fault_kind_of(const Json& rule);

std::vector<FaultSummary> summarize_faults(const Json& rules);
std::vector<CoverageCount> coverage_of(const Evidence& evidence);
// Null if there is none with that id.
const Json& rule_with_id(const Json& rules, std::string_view id);

}  // namespace rmqconform
