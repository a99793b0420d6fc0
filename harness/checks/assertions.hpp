#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "harness/checks/findings.hpp"
#include "harness/checks/selector.hpp"

// What a check can say about the records that it selects. docs/reference/scenarios.md has the syntax.
namespace rmqconform {

// A number, or {"min", "max"}. The least is 1 unless stated, so that matching nothing is no pass by accident.
struct Bounds {
  Bounds() = default;
  // Throws ValueError.
  explicit Bounds(const Json& source);
  bool is_capped() const { return most != std::numeric_limits<int64_t>::max(); }
  std::string in_words() const;

  int64_t least = 1;
  int64_t most = std::numeric_limits<int64_t>::max();
};

struct Count {
  Bounds bounds;
  std::optional<int64_t> per_ms;
};
struct EveryMatches {
  Pattern pattern;
};
struct NoneMatches {
  Pattern pattern;
};
struct SomeMatches {
  Pattern pattern;
};
struct SameValue {
  FieldPath path;
};
struct DistinctValues {
  FieldPath path;
  Bounds bounds;
};
// In order, the values are exactly the list. Otherwise each occurs, and no other does.
struct ListedValues {
  FieldPath path;
  JsonArray values;
  bool in_order = false;
};
struct LeastGaps {
  std::vector<double> gaps_ms;

  // The last gap stands for all later ones.
  double before(size_t index) const { return gaps_ms[std::min(index, gaps_ms.size()) - 1]; }
};
struct Agreement {
  Selector counterpart;
  std::vector<std::pair<FieldPath, FieldPath>> fields;  // Ours and theirs.
};

using Assertion = std::variant<Count, EveryMatches, NoneMatches, SomeMatches, SameValue, DistinctValues, ListedValues,
                               LeastGaps, Agreement>;

// Those of one check, without its count. Throws ValueError.
std::vector<Assertion> read_assertions(const Json& check, const FieldScope& scope, ReadingContext& context);
Count read_count(const Json& check);

std::string in_words(const Assertion& assertion);
void judge_assertion(const Assertion& assertion, const std::vector<Selected>& selected, const Records& records,
                     Findings& findings);

}  // namespace rmqconform
