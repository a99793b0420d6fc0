#pragma once

#include "harness/explore/draft.hpp"

namespace rmqconform::explore {

// Fills the draft with a history: clients at work, a few disturbances, maybe their undoing, and then a calm phase.
void write_history(Draft& draft);

}  // namespace rmqconform::explore
