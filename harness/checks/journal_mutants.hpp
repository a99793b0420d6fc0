#pragma once

#include <string>
#include <vector>

#include "harness/checks/check.hpp"

namespace rmqconform {

struct Proof {
  std::string mutant;  // What was made to go wrong.
  bool caught = false;
  std::string saw;  // What the check then said.
};

// For each assertion of a check that passed, edits the records as a faulty client would have left them, and judges
// again.
std::vector<Proof> prove_on_journal(const Check& check, const Records& records);

}  // namespace rmqconform
