#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "base/timeline.hpp"

namespace rmqconform::faults {

// The requests and replies that rules are delaying or holding.
class Pauses {
 public:
  explicit Pauses(Timeline& timeline) : timeline_(timeline) {}

  // With no delay, `resume` waits for release(). Returns a number for cancel(), never 0.
  uint64_t add(std::string rule_id, std::optional<int64_t> delay_ms, std::function<void()> resume);
  void cancel(uint64_t pause);
  // Resumes, oldest first, what this rule or any rule is keeping. Returns how many there were.
  int64_t release(const std::optional<std::string>& rule_id);
  uint64_t releases() const { return releases_; }
  // Whether there has been a release for this rule since releases() was `earlier`.
  bool was_released(const std::string& rule_id, uint64_t earlier) const;

 private:
  struct Pause {
    std::string rule_id;
    std::optional<Timeline::Timer> timer;
    std::function<void()> resume;
  };
  void resume(uint64_t pause);

  Timeline& timeline_;
  std::map<uint64_t, Pause> pauses_;
  uint64_t added_ = 0;
  uint64_t releases_ = 0;
  std::map<std::optional<std::string>, uint64_t> last_releases_;  // By rule, or for all.
};

}  // namespace rmqconform::faults
