#pragma once

#include <functional>
#include <string>
#include <vector>

#include "harness/explore/draft.hpp"

namespace rmqconform::explore {

// Writes a scenario that measures a process of its own: for leaks, spinning, volume, identity or the exit.
struct ProcessTest {
  std::string family;
  bool uses_a_core = false;  // Two of these at once would slow everything down.
  std::function<void(Draft&)> write;
};

// One for each family and each kind of client that `draft` has the capabilities for. The seed varies the rest.
std::vector<ProcessTest> process_tests(const Draft& draft);

}  // namespace rmqconform::explore
