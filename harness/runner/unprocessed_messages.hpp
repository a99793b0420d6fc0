#pragma once

#include "harness/runner/consumer_state.hpp"
#include "harness/runner/trial_context.hpp"

namespace rmqconform {

// Compares what the cluster has stored with what the running consumers have processed. Fills `due` and `missing`.
ProgressMeasure find_unprocessed_messages(const ConsumerStates& consumers, TrialContext& context);

}  // namespace rmqconform
