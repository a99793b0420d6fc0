#include "harness/explore/failure_queue.hpp"

#include <algorithm>

namespace rmqconform::explore {
namespace {

std::string likeness_of(const Failure& failure) {
  const std::set<std::string>& clients = failure.pattern.features.clients;
  const auto consumer = std::ranges::find_if(clients, [](const std::string& kind) { return kind != "producer"; });
  return failure.pattern.symptom + " " + (consumer == clients.end() ? "" : *consumer);
}

}  // namespace

std::optional<Failure> FailureQueue::take() {
  // Quick and small failures cost the least to shrink, and explain the most.
  const auto cost = [&](const Failure& failure) {
    return std::pair(running_.count(likeness_of(failure)),
                     (failure.result.duration_ms + 2000) * std::ssize(failure.pattern.features.triggers));
  };
  const auto cheapest = std::ranges::min_element(waiting_, {}, cost);
  if (cheapest == waiting_.end() ||
      running_.count(likeness_of(*cheapest)) >= (cheapest->pattern.symptom == "stall" ? 3U : 1U)) {
    return std::nullopt;
  }
  Failure failure = std::move(*cheapest);
  waiting_.erase(cheapest);
  running_.insert(likeness_of(failure));
  return failure;
}

void FailureQueue::finish(const Failure& failure) {
  running_.erase(running_.find(likeness_of(failure)));
}

const FailureQueue::Explanation* FailureQueue::explanation_of(const FailurePattern& pattern) const {
  const auto found = std::ranges::find_if(explanations_, [&](const Explanation& one) {
    // The kinds of client share most of their code, and one finding is enough to show a bug in it.
    FailurePattern wider = one.pattern;
    if (one.cause == nullptr && wider.symptom != "stall") {
      wider.features.clients = pattern.features.clients;
    }
    return wider.explains(pattern);
  });
  return found == explanations_.end() ? nullptr : &*found;
}

bool FailureQueue::would_stall(const Features& features) const {
  return std::ranges::any_of(explanations_, [&](const Explanation& one) {
    return one.pattern.stops_its_scenario() && !one.pattern.features.triggers.empty() &&
           features.has_triggers_of(one.pattern.features);
  });
}

std::vector<Failure> FailureQueue::take_explained() {
  std::vector<Failure> explained;
  std::erase_if(waiting_, [&](Failure& failure) {
    const bool is_explained = explanation_of(failure.pattern) != nullptr;
    if (is_explained) {
      explained.push_back(std::move(failure));
    }
    return is_explained;
  });
  return explained;
}

}  // namespace rmqconform::explore
