#pragma once

#include <list>
#include <optional>
#include <vector>

#include "harness/explore/known_causes.hpp"

namespace rmqconform::explore {

// One failed check of a generated scenario.
struct Failure {
  Scenario scenario;
  ScenarioResult result;
  std::string check;
  FailurePattern pattern;
  bool showed_twice = false;
};

// Decides which failures are worth shrinking, and in which order. It is not safe from several threads.
class FailureQueue {
 public:
  // A pattern that is settled, either as a finding or as a listed cause.
  struct Explanation {
    FailurePattern pattern;
    const KnownCauses::Cause* cause = nullptr;  // Null for a finding.
  };

  void add(Failure failure) { waiting_.push_back(std::move(failure)); }
  // The next to shrink. One with the symptom and the clients of a running shrink waits, since that may explain it.
  std::optional<Failure> take();
  void finish(const Failure& failure);

  void add_explanation(Explanation explanation) { explanations_.push_back(std::move(explanation)); }
  const Explanation* explanation_of(const FailurePattern& pattern) const;
  // Whether a scenario with these features would only wait for a stall that is settled.
  bool would_stall(const Features& features) const;
  // Removes and returns the failures that now have an explanation.
  std::vector<Failure> take_explained();
  std::list<Failure> take_all() { return std::exchange(waiting_, {}); }
  size_t running() const { return running_.size(); }
  bool empty() const { return waiting_.empty(); }

 private:
  std::list<Failure> waiting_;
  std::multiset<std::string> running_;
  std::list<Explanation> explanations_;
};

}  // namespace rmqconform::explore
