#pragma once

#include <map>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "harness/calibration/script_runner.hpp"

namespace rmqconform::calibration {

// A field that is absent on one side has no value there.
struct Difference {
  std::string subject;  // "SCRIPT/CASE", or "CLIENT SCENARIO".
  std::string path;
  std::optional<std::string> fake;
  std::optional<std::string> real;
};

struct Comparison {
  size_t subjects = 0;
  size_t fields = 0;
  size_t fields_by_shape = 0;
  std::map<std::string, size_t> not_compared;  // By reason.
  std::vector<Difference> differences;
};

// Plays each script on both, under topic and group names that begin with `mark`. `fields` is fields.json.
Comparison compare_replies(const std::vector<RequestScript>& scripts, const Addresses& fake, const Addresses& real,
                           const Json& fields, const std::string& mark);
// Takes two reports of one client. A scenario that either calls unsupported is not compared.
Comparison compare_verdicts(const Json& fake, const Json& real);
// Takes a report that was made with the client's known failures, and one from the real cluster. Each check that is a
// known failure in the first must fail in the second, unless its scenario is unsupported there.
Comparison compare_known_failures(const Json& fake, const Json& real);

// Prints the differences that no entry of `known`, which is differences.json, explains, and how many each entry does
// explain. Returns the number of the former.
size_t print_differences(std::ostream& out, const std::vector<Difference>& differences, const Json& known);

}  // namespace rmqconform::calibration
