#include "fakes/broker/queue_locks.hpp"

#include <algorithm>

namespace rmqconform::broker {

bool QueueLocks::lock(std::string_view group, const QueueName& queue, std::string_view client_id, int64_t now_ms) {
  constexpr int64_t lease_ms = 60'000;
  Lease& lease = model::entry_named(leases_, group)[queue];
  if (lease.client_id != client_id && now_ms < lease.ends_ms) {
    return false;
  }
  lease = {std::string(client_id), now_ms + lease_ms};
  return true;
}

void QueueLocks::unlock(std::string_view group, const QueueName& queue, std::string_view client_id) {
  if (auto* leases = model::find_named(leases_, group)) {
    if (const auto found = leases->find(queue); found != leases->end() && found->second.client_id == client_id) {
      leases->erase(found);
    }
  }
}

bool QueueLocks::any_held(std::string_view group, int64_t now_ms) const {
  const auto* leases = model::find_named(leases_, group);
  return leases != nullptr &&
         std::ranges::any_of(*leases, [&](const auto& entry) { return now_ms < entry.second.ends_ms; });
}

std::vector<std::string> QueueLocks::unlock_if(
    const std::function<bool(const std::string& group, const std::string& client_id)>& is_over) {
  std::vector<std::string> groups;
  for (auto& [group, leases] : leases_) {
    const size_t ended =
        std::erase_if(leases, [&, &name = group](const auto& entry) { return is_over(name, entry.second.client_id); });
    groups.insert(groups.end(), ended, group);
  }
  return groups;
}

}  // namespace rmqconform::broker
