#pragma once

#include "harness/import/replay_plan.hpp"

namespace rmqconform::import {

struct Imported {
  Json scenario;                      // It replays the capture on any client.
  std::vector<std::string> left_out;  // Its `about` lists these too.
};

// Throws UserError if there is nothing to replay, or too much.
Imported import_scenario(const ImportInput& input, ImportOptions options);

// The time to import for one finding: its start, with some ordinary traffic on both sides.
captures::TimeRange time_around(const captures::Finding& finding);

}  // namespace rmqconform::import
