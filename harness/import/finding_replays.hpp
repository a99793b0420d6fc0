#pragma once

#include "harness/import/replay_plan.hpp"

namespace rmqconform::import {

// What a scenario cannot bring back is added to the plan's `left_out`, with the reason.
std::vector<FindingReplay> replays_of(const ImportInput& input, const ImportOptions& options, ReplayPlan& plan);

// The topic with the most sends, or else polls, among the exchanges of this finding's node, operation and time.
std::string busiest_topic(const ImportInput& input, const ImportOptions& options, const captures::Finding& finding);

}  // namespace rmqconform::import
