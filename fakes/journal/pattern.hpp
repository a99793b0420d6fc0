#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"

namespace rmqconform {

// The values at a dotted path. A list on the way stands for each of its items, unless the next part is an index.
std::vector<const Json*> values_at(const Json& record, std::string_view path);

// The `where` of rules, checks and waits; docs/reference/exchanges.md has the syntax. Null matches everything.
class Pattern {
 public:
  Pattern() = default;
  // Throws ValueError at an unknown operator, status, operation or field, since a typo could otherwise pass a check.
  // Fields are those of exchanges and `more_fields`.
  explicit Pattern(Json source, const std::vector<std::string>& more_fields = {});

  bool matches(const Json& record) const;
  // Says which field differs and what it holds; empty on a match.
  std::string mismatch(const Json& record) const;
  bool needs_raw() const { return needs_raw_; }
  bool empty() const { return !source_.is_object() || source_.get_object().empty(); }
  const Json& source() const { return source_; }

 private:
  Json source_;
  bool needs_raw_ = false;
};

// Throws ValueError if `path` names a field that no record has.
void check_field_path(std::string_view path, const std::vector<std::string>& more_fields = {});

}  // namespace rmqconform
