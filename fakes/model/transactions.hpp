#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/timeline.hpp"
#include "fakes/model/store.hpp"

namespace rmqconform::model {

class Broker;

struct TransactionEnd {
  bool commit = false;  // Otherwise a rollback. An unknown outcome needs no call.
  bool from_check = false;
  std::string producer_group;  // Must be the half message's PGROUP.
  int64_t log_offset = 0;      // Both of the half message, as its receipt or a check gave them.
  int64_t queue_offset = 0;
};

// Half messages, and the checks that ask their producers about them through Model::transaction_checkers.
class Transactions {
 public:
  explicit Transactions(Broker& broker) : broker_(broker) {}
  ~Transactions() { clear(); }
  Transactions(const Transactions&) = delete;
  Transactions& operator=(const Transactions&) = delete;

  MessagePtr prepare(Message message);
  // The first end of a transaction settles it; later ones succeed and change nothing. Throws Refusal.
  void end(const TransactionEnd& end);
  // Checks open transactions without waiting: those of one producer group, or all. Returns how many were asked about.
  int64_t check_now(std::string_view producer_group = {});
  void clear();

 private:
  struct Open {
    std::vector<MessagePtr> copies;  // Each check stores the half message again.
    Timeline::Timer timer;
    int checks = 0;
  };
  void check_after(int64_t id, int64_t delay_ms);
  bool check(int64_t id);
  void settle(int64_t id);

  Broker& broker_;
  std::map<int64_t, Open> open_;           // By the commit-log offset of the first copy.
  std::map<int64_t, int64_t> id_of_copy_;  // By commit-log offset.
};

}  // namespace rmqconform::model
