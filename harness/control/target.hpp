#pragma once

#include <cstdint>
#include <map>
#include <optional>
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

constexpr int64_t longest_wait_ms = 600'000;

// The first two remove the parameter from the query. All throw UserError.
std::optional<int64_t> take_number(Query& query, const std::string& name, int64_t largest = INT64_MAX);
bool take_flag(Query& query, const std::string& name);
void require_no_more(const Query& query);

}  // namespace rmqconform::control
