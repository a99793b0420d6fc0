#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/random.hpp"
#include "fakes/faults/rule.hpp"
#include "fakes/faults/rule_index.hpp"

namespace rmqconform::faults {

// A cluster's rules with their counts. Where `id` is optional, nothing means every rule that is not permanent.
// An unknown or repeated id throws ValueError.
class RuleBook {
 public:
  explicit RuleBook(uint64_t seed) : seed_(seed) {}

  std::string add(const Json& source, Side side);
  JsonArray list() const;
  bool contains(const std::string& id) const { return numbers_.contains(id); }
  void require(const std::optional<std::string>& id) const;
  void lift(const std::optional<std::string>& id);
  bool is_lifted(const std::string& id) const { return !contains(id) || entries_.at(numbers_.at(id)).lifted; }
  void remove(const std::optional<std::string>& id);

  // Whether choose() is worth calling.
  bool has_rules(Side side, MatchPoint match_point, std::string_view operation) const;
  // The first rule that acts on the exchange, which counts as a hit; null if none does.
  std::shared_ptr<const Rule> choose(Side side, MatchPoint match_point, const Exchange& exchange);

 private:
  struct Entry {
    std::shared_ptr<const Rule> rule;
    uint64_t number = 0;  // Rises in the order of adding.
    int64_t skips_left = 0;
    int64_t times = 0;
    double chance = 1;
    Random random;
    int64_t hits = 0;
    bool active = true;
    bool lifted = false;
  };
  using ByOperation = std::unordered_map<std::string_view, RuleIndex>;

  static size_t slot_of(Side side, MatchPoint match_point) {
    return static_cast<size_t>(side) * 2 + static_cast<size_t>(match_point);
  }
  void add_to_index(const Entry& entry);
  void deactivate(Entry& entry);

  uint64_t seed_;
  std::array<uint64_t, 2> added_{};                    // By side.
  std::map<uint64_t, Entry> entries_;                  // By number.
  std::unordered_map<std::string, uint64_t> numbers_;  // By id.
  std::array<ByOperation, 4> active_;                  // By slot_of().
};

}  // namespace rmqconform::faults
