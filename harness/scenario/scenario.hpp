#pragma once

#include <string>
#include <vector>

#include "base/document.hpp"
#include "harness/checks/verdict.hpp"
#include "harness/scenario/step.hpp"

namespace rmqconform {

// Makes a correct client look faulty, by changing either its traffic or the calls of one step.
struct Mutant {
  enum class CallFault : uint8_t { skip, answer_twice, crash, accept_all };

  Json rule;  // Null if it changes calls.
  std::string step;
  CallFault fault = CallFault::skip;
  std::string description;
  std::string trips;
  std::vector<std::string> when;
};

// One runnable behaviour: a file, or one variant of it. docs/reference/scenarios.md has the format.
struct Scenario : Expectations {
  // `source` has its parameters filled in. Throws ValueError.
  Scenario(std::string id, Json source);

  std::string id;
  std::string file;  // Empty for one from the catalogue.
  Json source;
  std::string title;
  std::string basis;
  std::vector<std::string> sources;
  bool is_slow = false;
  bool is_isolated = false;  // As it says, or because a step measures or ends a process.
  bool is_bulk = false;
  bool has_peer = false;
  bool needs_raw = false;
  std::vector<std::string> needs;       // Capabilities: those stated, and those that the steps imply.
  std::vector<std::string> peer_needs;  // Likewise, of the second client.
  Json cluster;
  JsonArray faults;
  std::vector<Step> steps;
  std::vector<Mutant> mutants;

  // A result with no verdict yet.
  ScenarioResult blank_result() const;
  // Throws ValueError if no step starts a client. `serve` and `exec` take such files; `run` cannot.
  void require_runnable() const;
  // For a program in place of the steps. Says which check names something that neither `description`, the cluster that
  // ran, nor the traffic has; empty if none does.
  std::string check_of_unknown_name(const Json& description, const Records& traffic) const;
};

// Throws a UserError that names `flag` if there is no such capability.
void require_capability_name(std::string_view flag, const std::string& name);

// The scenarios of one file, whose id is `id`. Throws a UserError that names the file, the line and the cause.
std::vector<Scenario> read_scenarios(const Document& document, const std::string& id, bool must_be_runnable = true);

}  // namespace rmqconform
