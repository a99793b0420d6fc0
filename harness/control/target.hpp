#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace rmqconform::control {

using Query = std::map<std::string, std::string, std::less<>>;

// A request's path and query, decoded. Throws UserError at a bad escape or a repeated parameter.
struct Target {
  explicit Target(std::string_view encoded);

  std::vector<std::string> path;
  Query query;
};

}  // namespace rmqconform::control
