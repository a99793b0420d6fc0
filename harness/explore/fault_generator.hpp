#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"
#include "base/random.hpp"
#include "fakes/wire/operations.hpp"

namespace rmqconform::explore {

// Something that a stock cluster, or the network in front of it, can do to one operation.
struct PossibleFault {
  std::string operation;
  std::string_view
      kind;  // "busy", "refused", "not-flushed", "lost-request", "lost-reply", "cut-off", "slow" or "held".
  JsonObject actions;
};

// Those of one protocol. A status is listed only for the operations that really return it.
std::vector<PossibleFault> possible_faults(wire::Protocol protocol);

// Chooses faults for `explore` and `exec --chaos`. It favours the pairs of operation and action that it has used least.
class FaultGenerator {
 public:
  explicit FaultGenerator(std::vector<PossibleFault> faults) : faults_(std::move(faults)), uses_(faults_.size()) {}

  // Null if none fits. Empty `kinds` stands for all.
  const PossibleFault* choose(Random& random, const std::vector<std::string>& operations,
                              const std::vector<std::string>& kinds = {});

 private:
  std::vector<PossibleFault> faults_;
  std::vector<int64_t> uses_;
};

}  // namespace rmqconform::explore
