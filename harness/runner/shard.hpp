#pragma once

#include <string>

#include "harness/scenario/catalogue.hpp"
#include "reports/report.hpp"

namespace rmqconform {

// Reads "I/N". `shared_out` stands for all that the shards share, so that `merge` can tell runs apart.
Shard read_shard(const std::string& which, const std::string& shared_out);
// Keeps shard "I/N" of a selection. Scenarios are dealt out in order of id, so neighbours, which cost about the same,
// go to different shards. Throws a UserError.
Shard keep_shard(ScenarioSelection& selection, const std::string& which);

}  // namespace rmqconform
