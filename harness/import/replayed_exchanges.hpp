#pragma once

#include "harness/import/replay_plan.hpp"

namespace rmqconform::import {

// The broker's and the client's own topics, which every cluster makes for itself.
bool is_system_topic(std::string_view topic);
bool is_wanted_topic(const std::string& topic, const ImportOptions& options);

// ReplayPlan::exchanges. What it drops is counted in `left_out`.
std::vector<Json> replayed_exchanges(const Evidence& evidence, const ImportOptions& options,
                                     std::map<std::string, size_t>& left_out);

}  // namespace rmqconform::import
