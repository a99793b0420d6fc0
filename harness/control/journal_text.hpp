#pragma once

#include <string>

#include "fakes/journal/journal.hpp"

namespace rmqconform::control {

// An exchange for people, from what describe() gave: "#7 send Orders broker-a/0 -> SYSTEM_BUSY (2) [fault-1]".
std::string journal_line(const Json& exchange);

// The latest exchanges, a line each, for the output of a failed test. Heartbeats and empty polls are left out, unless
// something went wrong with them.
std::string journal_text(const Journal& journal, size_t most_lines);

}  // namespace rmqconform::control
