#pragma once

#include <concepts>
#include <string>
#include <string_view>

namespace rmqconform {

// "1 scenario", "2 scenarios". `plural` is for a noun that takes more than an "s".
std::string counted(std::integral auto count, std::string_view noun, std::string_view plural = {}) {
  const std::string many = plural.empty() ? std::string(noun) + "s" : std::string(plural);
  return std::to_string(count) + " " + (count == 1 ? std::string(noun) : many);
}

}  // namespace rmqconform
