#pragma once

#include <string>

#include "harness/scenario/catalogue.hpp"
#include "reports/report.hpp"

namespace rmqconform {

// Keeps shard "I/N" of a selection. Scenarios are dealt out in order of id, so neighbours, which cost about the same,
// go to different shards. Throws a UserError.
Shard keep_shard(ScenarioSelection& selection, const std::string& which);

}  // namespace rmqconform
