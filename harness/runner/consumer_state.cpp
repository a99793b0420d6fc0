#include "harness/runner/consumer_state.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/trim.hpp>

#include "base/text.hpp"

namespace rmqconform {

void ConsumerStates::note_start(const Step& step, bool started) {
  if (step.kind == ClientKind::producer) {
    return;
  }
  ConsumerState state{&step};
  for (const Subscription& subscription : state.settings().subscriptions) {
    state.topics.insert(subscription.topic);
    filters_.emplace(std::pair(state.settings().group, subscription.topic), subscription);
  }
  if (started) {
    running_[step.client] = std::move(state);
  }
}

void ConsumerStates::note_call(const Step& step, const Json& arguments, bool went_well, double now_ms) {
  const auto found = running_.find(step.client);
  if (found == running_.end()) {
    return;
  }
  ConsumerState& state = found->second;
  // A call that failed may have had its effect, so it can only lower what the consumer owes.
  if (step.call == ApiCall::close) {
    running_.erase(found);
  } else if (step.call == ApiCall::pause || step.call == ApiCall::resume) {
    state.is_paused = step.call == ApiCall::pause || !went_well;
  } else if (step.call == ApiCall::seek) {
    note_moved(state.settings().group);
  } else if (step.call == ApiCall::unsubscribe) {
    state.topics.erase(text(arguments, "topic"));
  } else if (step.call == ApiCall::unsubscribe_lite) {
    state.lite_topics.erase(text(arguments, "lite_topic"));
  } else if (step.call == ApiCall::subscribe_lite && went_well) {
    state.lite_topics.emplace(text(arguments, "lite_topic"), now_ms);
  } else if (step.call == ApiCall::subscribe) {
    filters_.emplace(std::pair(state.settings().group, text(arguments, "topic")), read_subscription(arguments));
    if (went_well) {
      state.topics.insert(text(arguments, "topic"));
    }
  }
}

bool ConsumerStates::passes_filters(const std::string& group, const std::string& topic, std::string_view tag) const {
  const auto [first, end] = filters_.equal_range({group, topic});
  return std::all_of(first, end, [&](const auto& entry) {
    const Subscription& filter = entry.second;
    return !filter.is_sql && std::ranges::any_of(split(filter.expression, '|'), [&](std::string_view wanted) {
      const std::string trimmed = boost::trim_copy(std::string(wanted));
      return trimmed == "*" || trimmed == tag;
    });
  });
}

const SendMany* ConsumerStates::bulk_send_of(std::string_view body) const {
  const auto found = bulk_sends_.find(body.substr(0, body.rfind('-') + 1));
  return found == bulk_sends_.end() ? nullptr : found->second;
}

std::string bulk_prefix(const Step& step, int64_t round) {
  return fmt::format("{}-{}-", step.name, round);
}

}  // namespace rmqconform
