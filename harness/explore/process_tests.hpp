#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "harness/explore/role_drafts.hpp"

namespace rmqconform::explore {

// Writes a scenario that measures a process of its own: for leaks, spinning, volume, identity or the exit.
struct ProcessTest {
  std::string_view family;
  std::string_view check;    // The one that it is made for.
  bool uses_a_core = false;  // Many of these at once would slow everything down.
  void (*write)(RoleDrafts&) = nullptr;
  // Of each role. A start or a close may take seconds, so many rounds of one client would outlast a short search.
  int64_t copies = 1;
  std::vector<Role> roles;
};

// One for each family, with every role that fits it and that `draft` has the capabilities for. The longest come first.
std::vector<ProcessTest> process_tests(const Draft& draft);

}  // namespace rmqconform::explore
