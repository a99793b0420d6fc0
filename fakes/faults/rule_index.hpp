#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "fakes/journal/pattern.hpp"

namespace rmqconform::faults {

// Narrows many patterns down to those that can match, by filing each under one exact value that it demands.
class RuleIndex {
 public:
  void add(uint64_t number, const Pattern& where);
  void remove(uint64_t number);
  bool empty() const { return places_.empty(); }

  // In rising order. `fields` is called only if some pattern demands a value.
  std::vector<uint64_t> candidates(const std::function<const Json&()>& fields) const;

 private:
  struct Place {
    std::string path;  // Empty for a pattern that demands no exact value.
    std::string value;
  };
  size_t count_at(const Place& place) const;

  std::map<std::string, std::unordered_map<std::string, std::vector<uint64_t>>> filed_;  // By path, then value.
  std::unordered_map<uint64_t, Place> places_;
};

}  // namespace rmqconform::faults
