#include "fakes/faults/tap.hpp"

#include "fakes/faults/session.hpp"

namespace rmqconform::faults {

Tap::Tap(Journal& cluster_journal, Timeline& cluster_timeline, wire::BackEnd& cluster_back_end,
         std::function<int64_t()> clock_us, uint64_t seed)
    : journal(cluster_journal),
      timeline(cluster_timeline),
      back_end(cluster_back_end),
      now_us(std::move(clock_us)),
      rules(seed),
      pauses(timeline) {}

std::vector<std::shared_ptr<Session>> Tap::sessions_where(const std::function<bool(const Session&)>& wanted) const {
  std::vector<std::shared_ptr<Session>> found;
  for (const auto& [id, session] : sessions_) {
    if (wanted(*session)) {
      found.push_back(session);
    }
  }
  return found;
}

void Tap::close(std::string_view node) {
  const auto sessions = sessions_where([&](const Session& session) { return session.node() == node; });
  // All links first, so that no client hears of the others leaving a node that is stopping.
  for (const auto& session : sessions) {
    session->link().close();
  }
  for (const auto& session : sessions) {
    session->end(false);
  }
}

void Tap::silence(std::string_view node) {
  for (const auto& session : sessions_where([&](const Session& candidate) { return candidate.node() == node; })) {
    session->silence();
  }
}

void Tap::close_silenced() {
  for (const auto& session : sessions_where(&Session::is_silent)) {
    session->link().close();
    session->end(false);
  }
}

void Tap::note(JsonObject event) {
  journal.add(std::move(event), now_us());
}

void Tap::note_internal_error(std::string_view message) {
  note({{"event", "internal_error"}, {"message", message}});
}

}  // namespace rmqconform::faults
