#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rmqconform {

// Whether it is a number such as "5.3.0", "v2.1.3-rc1" or "5.1.0.dev2". A checkout may call itself "devel" or "0.0.0".
bool is_version_number(std::string_view version);
// Negative if `left` is older. A suffix makes a pre-release, which is older than its release. A version with no number
// is newer than any with one.
int compare_versions(std::string_view left, std::string_view right);

// Versions as npm writes them: "<5.3.0", ">=4.9.0 <5.0.0", "4.9.x || 5.1.4" or "4.8.0 - 4.9.2", and also "!=4.9.5".
class VersionRange {
 public:
  VersionRange() = default;  // Every version.
  // Throws ValueError.
  explicit VersionRange(std::string_view source);

  bool contains(std::string_view version) const;
  bool is_stated() const { return !alternatives_.empty(); }
  // Nothing if the range held only that version.
  std::optional<VersionRange> without(std::string_view version) const;
  std::string to_string() const;

 private:
  struct Condition {
    std::string comparison;  // Empty for equality.
    std::string version;

    bool holds_for(std::string_view candidate) const;
  };
  using Conditions = std::vector<Condition>;  // All must hold.

  std::vector<Conditions> alternatives_;
};

}  // namespace rmqconform
