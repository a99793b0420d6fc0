#include "fakes/model/pop_polls.hpp"

#include <memory>

namespace rmqconform::model {

std::optional<Waiters::Id> PopPolls::poll(PopRequest request, Answer answer) {
  pops_.admit(request);
  if (PopResult result = pops_.take(request); !result.messages.empty() || request.poll_ms <= 0) {
    answer(std::move(result));
    return std::nullopt;
  }
  const auto [line, is_new] = lines_.try_emplace({request.group, request.topic, request.lite_client});
  if (is_new) {
    line->second.watcher =
        waiters_.add(request.watched_topics(), any_queue, INT64_MAX, [this, key = line->first](bool last_chance) {
          serve(key);
          return last_chance;
        });
  }
  const auto id = std::make_shared<Waiters::Id>();
  *id = waiters_.add({}, any_queue, request.poll_ms, [this, id](bool /*last_chance*/) {
    finish(*id, pops_.take(line_of_.at(*id)->second.polls.at(*id).request));
    return true;
  });
  line->second.polls.emplace(*id, Poll{std::move(request), std::move(answer)});
  line_of_.emplace(*id, line);
  return *id;
}

void PopPolls::serve(const LineKey& key) {
  // An answer may change or end the line, so each turn finds it anew.
  Waiters::Id asked = 0;
  for (auto line = lines_.find(key); line != lines_.end(); line = lines_.find(key)) {
    const auto next = line->second.polls.upper_bound(asked);
    if (next == line->second.polls.end()) {
      return;
    }
    asked = next->first;
    PopResult result = pops_.take(next->second.request);
    if (!result.messages.empty()) {
      finish(asked, std::move(result));
    } else if (result.remaining == 0) {
      return;
    }
  }
}

void PopPolls::finish(Waiters::Id id, PopResult result) {
  const Answer answer = std::move(line_of_.at(id)->second.polls.at(id).answer);
  cancel(id);
  answer(std::move(result));
}

void PopPolls::cancel(Waiters::Id id) {
  const auto entry = line_of_.extract(id);
  if (entry.empty()) {
    return;
  }
  waiters_.cancel(id);
  Line& line = entry.mapped()->second;
  line.polls.erase(id);
  if (line.polls.empty()) {
    waiters_.cancel(line.watcher);
    lines_.erase(entry.mapped());
  }
}

}  // namespace rmqconform::model
