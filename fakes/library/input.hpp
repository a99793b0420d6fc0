#pragma once

#include "fakes/journal/pattern.hpp"
#include "rmqconform/fakes.hpp"

namespace rmqconform {

Pattern pattern_from(const JsonInput& input);

}  // namespace rmqconform
