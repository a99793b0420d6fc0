#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "fakes/broker/queue_name.hpp"
#include "fakes/model/names.hpp"

namespace rmqconform::broker {

// The leases by which orderly consumers keep a queue to themselves. One outlives its holder's connection.
class QueueLocks {
 public:
  bool lock(std::string_view group, const QueueName& queue, std::string_view client_id, int64_t now_ms);
  void unlock(std::string_view group, const QueueName& queue, std::string_view client_id);
  bool any_held(std::string_view group, int64_t now_ms) const;
  // Ends the leases that `is_over` selects, and returns the group of each.
  std::vector<std::string> unlock_if(
      const std::function<bool(const std::string& group, const std::string& client_id)>& is_over);
  void clear() { leases_.clear(); }

 private:
  struct Lease {
    std::string client_id;
    int64_t ends_ms = 0;
  };
  model::ByName<std::map<QueueName, Lease>> leases_;
};

}  // namespace rmqconform::broker
