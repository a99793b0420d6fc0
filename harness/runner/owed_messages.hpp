#pragma once

#include "harness/runner/consumer_state.hpp"
#include "harness/runner/trial_context.hpp"

namespace rmqconform {

// Compares what the cluster has stored with what the running consumers have processed. Fills `owed` and `missing`.
ProgressMeasure find_owed_messages(const ConsumerStates& consumers, TrialContext& context);

}  // namespace rmqconform
