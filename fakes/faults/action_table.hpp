#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace rmqconform::faults {

// One key of a rule's `do`. rule.cpp reads its value, and faulted_request.cpp performs it.
struct ActionKind {
  enum class Sides : uint8_t { fault, mutant, both };

  std::string_view key;
  Sides sides;
  std::string_view words;  // What it did to a request; {} stands for its value.
};

// In the order in which they act.
std::span<const ActionKind> action_kinds();

}  // namespace rmqconform::faults
