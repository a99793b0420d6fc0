#pragma once

#include <filesystem>

#include "harness/runner/trial.hpp"

namespace rmqconform {

// Makes the folder, so that a bad one is refused before the run. Throws a UserError.
void prepare_artifacts(const std::filesystem::path& folder);
// Writes journal.jsonl, client.log and traffic.pcap to a folder named for the scenario.
void write_artifacts(const std::filesystem::path& folder, const TrialOutcome& outcome);

}  // namespace rmqconform
