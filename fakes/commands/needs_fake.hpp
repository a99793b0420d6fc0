#pragma once

#include <string_view>

#include "base/errors.hpp"
#include "base/json.hpp"

namespace rmqconform {

// A description or command that asks for what only the fake servers can do.
class NeedsFake : public ValueError {
 public:
  using ValueError::ValueError;
};

// Both throw NeedsFake at what no real cluster can be told to do.
void check_description_for_upstream(const Json& description);
void check_command_for_upstream(std::string_view name, const Json& arguments);

}  // namespace rmqconform
