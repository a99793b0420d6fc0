#pragma once

#include <map>
#include <string>

#include "harness/checks/records.hpp"

namespace rmqconform {

// Knows from which point on a group is done with each message: its application processed it, or its client handed it
// back to the server for a retry or as a dead letter.
class Settlements {
 public:
  explicit Settlements(const Records& records);

  // `request` is an exchange of the group about the message's queue.
  bool settled_before(int64_t seq, const Json& message, const Json& request) const;

 private:
  struct Settlement {
    std::string group;
    int64_t seq;
  };

  void settle(std::string key, std::string group, int64_t seq);

  std::multimap<std::string, Settlement> settlements_;
};

}  // namespace rmqconform
