#pragma once

#include <memory>

#include "fakes/faults/rule.hpp"

// The action `commands`: cluster commands that a request sets off.
namespace rmqconform::faults {

class Tap;

// Throws ValueError.
void check_commands(const Json& commands);

// Runs the rule's commands after the current request, which continues meanwhile. `exchange` fills in their
// placeholders.
void start_commands(Tap& tap, const Rule& rule, const Exchange& exchange);

}  // namespace rmqconform::faults
