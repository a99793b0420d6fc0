#include "fakes/faults/pauses.hpp"

#include <vector>

namespace rmqconform::faults {

uint64_t Pauses::add(std::string rule_id, std::optional<int64_t> delay_ms, std::function<void()> resume) {
  const uint64_t number = ++added_;
  Pause& pause = pauses_[number] = {.rule_id = std::move(rule_id), .resume = std::move(resume)};
  if (delay_ms) {
    pause.timer = timeline_.after(*delay_ms, [this, number] { this->resume(number); });
  }
  return number;
}

void Pauses::cancel(uint64_t pause) {
  if (const auto taken = pauses_.extract(pause); taken && taken.mapped().timer) {
    timeline_.cancel(*taken.mapped().timer);
  }
}

void Pauses::resume(uint64_t pause) {
  if (const auto found = pauses_.find(pause); found != pauses_.end()) {
    const auto action = std::move(found->second.resume);
    cancel(pause);
    action();
  }
}

bool Pauses::was_released(const std::string& rule_id, uint64_t earlier) const {
  const auto is_later = [&](const std::optional<std::string>& id) {
    const auto found = last_releases_.find(id);
    return found != last_releases_.end() && found->second > earlier;
  };
  return is_later(rule_id) || is_later(std::nullopt);
}

int64_t Pauses::release(const std::optional<std::string>& rule_id) {
  last_releases_[rule_id] = ++releases_;
  std::vector<uint64_t> released;
  for (const auto& [number, pause] : pauses_) {
    if (!rule_id || pause.rule_id == *rule_id) {
      released.push_back(number);
    }
  }
  for (const uint64_t number : released) {
    resume(number);
  }
  return static_cast<int64_t>(released.size());
}

}  // namespace rmqconform::faults
