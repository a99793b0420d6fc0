#pragma once

#include <string>
#include <vector>

#include "base/document.hpp"
#include "harness/checks/check.hpp"
#include "harness/scenario/step.hpp"

namespace rmqconform {

struct Mutant {
  Json rule;
  std::string trips;
  Json when;
};

// One runnable behaviour: a file, or one variant of it. docs/reference/scenarios.md has the format.
struct Scenario {
  // `source` has its parameters filled in. Throws ValueError.
  Scenario(std::string id, Json source);

  std::string id;
  std::string file;  // Empty for one from the catalogue.
  Json source;
  std::vector<std::string> needs;  // Capabilities: those stated, and those that the steps imply.
  std::vector<Step> steps;
  std::vector<Check> checks;
  std::vector<Mutant> mutants;
  bool needs_raw = false;

  std::string title() const { return text(source, "title", id); }
  std::string level() const { return text(source, "level", "must"); }
  std::string basis() const { return text(source, "basis", "stock"); }
  std::vector<std::string> sources() const;
  bool slow() const { return flag(source, "slow"); }
  // A result with no verdict yet.
  ScenarioResult blank_result() const;
  // Throws ValueError if it has no steps or no checks. `serve` and `exec` take such files; `run` cannot.
  void require_runnable() const;
};

constexpr std::string_view crash_check = "no-crash";

// The scenarios of one file, whose id is `id`. Throws a UserError that names the file, the line and the cause.
std::vector<Scenario> read_scenarios(const Document& document, const std::string& id, bool must_be_runnable = true);

// The first name in `wanted` (a name or a list) that is not among `capabilities`; empty if none is missing.
std::string missing_capability(const Json& wanted, const std::vector<std::string>& capabilities);

}  // namespace rmqconform
