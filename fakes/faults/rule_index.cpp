#include "fakes/faults/rule_index.hpp"

#include <algorithm>

namespace rmqconform::faults {
namespace {

// Values that match have the same key. Others may too, since the pattern is tested afterwards.
std::string key_of(const Json& value) {
  return value.is_number() ? std::to_string(value.to_number<double>() + 0.0) : std::string(as_text(value));
}

}  // namespace

size_t RuleIndex::count_at(const Place& place) const {
  const auto by_value = filed_.find(place.path);
  return by_value != filed_.end() && by_value->second.contains(place.value) ? by_value->second.at(place.value).size()
                                                                            : 0;
}

void RuleIndex::add(uint64_t number, const Pattern& where) {
  Place rarest;
  if (!where.empty() && !where.needs_raw()) {
    for (const auto& test : where.source().get_object()) {
      Place place{test.key(), key_of(test.value())};
      const bool exact = test.value().is_string() || test.value().is_number();
      if (exact && (rarest.path.empty() || count_at(place) < count_at(rarest))) {
        rarest = std::move(place);
      }
    }
  }
  filed_[rarest.path][rarest.value].push_back(number);
  places_.emplace(number, std::move(rarest));
}

void RuleIndex::remove(uint64_t number) {
  const Place place = std::move(places_.extract(number).mapped());
  auto& by_value = filed_.at(place.path);
  std::erase(by_value.at(place.value), number);
  if (count_at(place) == 0) {
    by_value.erase(place.value);
  }
  if (by_value.empty()) {
    filed_.erase(place.path);
  }
}

std::vector<uint64_t> RuleIndex::candidates(const std::function<const Json&()>& fields) const {
  static const Json no_value;
  std::vector<uint64_t> numbers;
  for (const auto& [path, by_value] : filed_) {
    for (const Json* value : path.empty() ? std::vector{&no_value} : values_at(fields(), path)) {
      if (const auto found = by_value.find(key_of(*value)); found != by_value.end()) {
        numbers.insert(numbers.end(), found->second.begin(), found->second.end());
      }
    }
  }
  std::ranges::sort(numbers);
  numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
  return numbers;
}

}  // namespace rmqconform::faults
