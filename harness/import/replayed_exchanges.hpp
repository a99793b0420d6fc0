#pragma once

#include "harness/import/replay_plan.hpp"

namespace rmqconform::import {

bool is_wanted_topic(const std::string& topic, const ImportOptions& options);
bool is_wanted_group(const std::string& group, const ImportOptions& options);

// ReplayPlan::exchanges. What it drops is counted in `left_out`.
std::vector<Json> replayed_exchanges(const std::vector<Json>& captured, const ImportOptions& options,
                                     std::map<std::string, size_t>& left_out);

}  // namespace rmqconform::import
