#pragma once

#include <string>
#include <vector>

#include "harness/explore/features.hpp"
#include "reports/known_failures.hpp"

namespace rmqconform::explore {

// A failure, in terms that two scenarios can share.
struct FailurePattern {
  // An invariant's name, "hang in VERB" for a call that hangs or fails, or "stall" for whatever shows that messages
  // stopped coming. Empty for any other check of a scenario's own.
  std::string symptom;
  Features features;

  FailurePattern(const Scenario& scenario, const std::string& check, const std::vector<std::string>& capabilities);
  // For a small scenario. What a failed start leaves behind does not depend on why it failed.
  FailurePattern generalized() const;
  // A crash, a hang or a stall, which hides all that would come after it.
  bool stops_its_scenario() const;
  // Whether `failure` has this symptom and all of these triggers.
  bool explains(const FailurePattern& failure) const;
};

// The bugs of a known-failure list, as patterns that generated scenarios can be compared with.
class KnownCauses {
 public:
  struct Cause {
    FailurePattern pattern;
    std::string check;
    std::string text;
    std::string link;
    std::vector<std::string> only;
  };

  KnownCauses() = default;
  KnownCauses(const KnownFailures& list, const RunSetup& setup, const std::vector<std::string>& capabilities);

  // For a scenario that is as small as it gets. Null if no entry has its symptom and its triggers.
  const Cause* cause_of(const FailurePattern& failure) const;
  // Marks the checks that a listed race has failed. Such a race has no triggers, and is known by its words.
  void apply_races(ScenarioResult& result) const;
  // Whether a scenario would run into a listed crash or stall, which would hide all that comes after it.
  bool would_stop(const Features& features) const;
  // The invariants that it would fail for a listed cause.
  std::set<std::string> invariants_broken_by(const Features& features) const;
  // The parts of the listed leaks that it would have. Empty if an entry does not say them.
  std::set<std::string> leaks_of(const Features& features) const;

 private:
  std::vector<Cause> causes_;
  std::vector<KnownEntry> races_;
};

}  // namespace rmqconform::explore
