#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "harness/explore/draft.hpp"

namespace rmqconform::explore {

// Something that the application, an operator or the cluster does in the middle of a history.
struct Disturbance {
  // Takes it back, maybe after other disturbances. It is empty if there is nothing to take back.
  using Undo = std::function<void()>;

  std::string_view name;
  int weight;
  bool (*fits)(const Draft&);
  Undo (*apply)(Draft&);
};

std::span<const Disturbance> disturbances();

}  // namespace rmqconform::explore
