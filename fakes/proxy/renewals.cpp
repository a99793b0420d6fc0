// The real proxy looks for handles to renew every 5 s; we renew each on time.
#include "fakes/proxy/renewals.hpp"

#include <algorithm>
#include <array>

#include "fakes/proxy/settings.hpp"
#include "fakes/proxy/times.hpp"

namespace rmqconform::proxy {
namespace {

constexpr int64_t renew_ahead_ms = 10 * second_ms;
constexpr int64_t renew_for_ms = 3 * hour_ms;
constexpr std::array<int64_t, 6> renewal_minutes = {1, 3, 5, 10, 30, 60};

template <class List>
int64_t item_or_last(const List& list, size_t index) {
  return list[std::min(index, list.size() - 1)];
}

}  // namespace

void PoppedMessage::give_back(int64_t invisible_ms, bool suspend) const {
  try {
    broker->pops.change_invisible(target, invisible_ms, suspend);
  } catch (const model::Refusal&) {
    // Its topic or group has gone, and the message with it.
    return;
  }
}

void Renewals::add(std::string first_handle, std::string message_id, PoppedMessage popped, int32_t reconsume_times) {
  const auto [entry, is_new] = held_.try_emplace(
      std::move(first_handle), Held{std::move(message_id), std::move(popped), reconsume_times, model_.now()});
  if (is_new) {
    schedule(*entry);
  }
}

void Renewals::schedule(Entry& entry) {
  const int64_t due_ms = entry.second.popped.target.handle.visible_ms() - renew_ahead_ms;
  entry.second.timer = model_.timeline.at(due_ms, [this, &entry] {
    if (renew(entry.second)) {
      schedule(entry);
    } else {
      held_.erase(held_.find(entry.first));
    }
  });
}

bool Renewals::renew(Held& held) {
  auto& [broker, target] = held.popped;
  const model::GroupConfig* group = broker->find_group(target.group);
  if (group != nullptr && model_.now() - held.since_ms >= renew_for_ms) {
    // The list starts with two delays that the server's own retries skip.
    const size_t index = static_cast<size_t>(std::max(held.reconsume_times, 0)) + 2;
    held.popped.give_back(item_or_last(retry_delays_ms(model_.settings, *group), index));
    return false;
  }
  try {
    target.handle = broker->pops.change_invisible(target, item_or_last(renewal_minutes, held.renewals++) * minute_ms);
  } catch (const model::Refusal&) {
    return false;
  }
  return group != nullptr && target.handle.visible_ms() > model_.now() + renew_ahead_ms;
}

std::optional<model::ReceiptHandle> Renewals::take(std::string_view first_handle, std::string_view message_id) {
  const auto found = held_.find(first_handle);
  if (found == held_.end() || found->second.message_id != message_id) {
    return std::nullopt;
  }
  model_.timeline.cancel(found->second.timer);
  return std::move(held_.extract(found).mapped().popped.target.handle);
}

void Renewals::give_back_all() {
  for (const auto& [first_handle, held] : held_) {
    held.popped.give_back(second_ms);
  }
  clear();
}

void Renewals::clear() {
  for (const auto& [first_handle, held] : held_) {
    model_.timeline.cancel(held.timer);
  }
  held_.clear();
}

}  // namespace rmqconform::proxy
