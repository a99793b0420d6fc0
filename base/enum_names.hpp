#pragma once

#include <algorithm>
#include <optional>
#include <string_view>
#include <vector>

#include "base/text.hpp"

namespace rmqconform {

// The names of an enum's values, in order and separated by spaces.
template <class Enum>
class EnumNames {
 public:
  explicit EnumNames(std::string_view list) : names_(split(list, ' ')) {}

  std::string_view of(Enum value) const { return names_.at(static_cast<size_t>(value)); }
  std::optional<Enum> find(std::string_view name) const {
    const auto found = std::ranges::find(names_, name);
    return found == names_.end() ? std::nullopt : std::optional(static_cast<Enum>(found - names_.begin()));
  }

 private:
  std::vector<std::string_view> names_;
};

}  // namespace rmqconform
