#pragma once

#include <string>
#include <vector>

#include "harness/checks/check.hpp"

// Judging where no driver tells what the application saw: an unmodified program, or a capture.
namespace rmqconform {

// Every invariant. Those that the wire cannot show are `unsupported`.
std::vector<CheckResult> judge_invariants(const Evidence& evidence);
// `unsupported` if the check refers to a step, a driver's report or a capability other than the protocol.
CheckResult judge_on_wire(const Check& check, const Evidence& evidence, Verdict on_failure);

// Why the evidence cannot bear a pass; empty if it can. `rules` is what the "faults" command lists.
std::string doubt_about(const Evidence& evidence, const Json& rules);
// Names the first request that the fake does not implement; empty if there was none.
std::string gap_in(const Evidence& evidence);

// Sets the verdict, the reason and the trace from the checks. A `doubt` turns what is no failure into an error.
void conclude_on_wire(ScenarioResult& result, const Evidence& evidence, const std::string& doubt = {});

// Collects the kinds of client that made requests, each named by its language and protocol, such as "java-remoting".
class ClientCensus {
 public:
  void add(const Json& exchange);
  // Sets `clients`, and `client` to the only one or to a count.
  void write_to(Report& report) const;

 private:
  std::vector<ClientBuild> seen_;
};

}  // namespace rmqconform
