#pragma once

#include "harness/import/replay_plan.hpp"

namespace rmqconform::import {

// A scenario that replays the capture on any client. Its `about` says what it leaves out. Throws UserError if there is
// nothing to replay, or too much.
Json import_scenario(const Evidence& evidence, const ImportOptions& options);

}  // namespace rmqconform::import
