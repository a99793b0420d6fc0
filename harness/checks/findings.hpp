#pragma once

#include <set>
#include <string>
#include <vector>

#include "harness/checks/records.hpp"
#include "reports/report.hpp"

namespace rmqconform {

// Gathers what one check saw, so that a report shows every mismatch at once.
class Findings {
 public:
  void judged(size_t cases = 1) { judged_ += cases; }
  // A record that breaks the rule.
  void blame(const Json& record, const std::string& why);
  void blame(int64_t seq, const std::string& why);
  // Something that should have happened and did not. Blames no record, since a run that was cut short looks the same.
  void miss(const std::string& what);
  // Names a part of the failure, which a known-failure list can accept by itself.
  void add_part(const std::string& part, bool is_certain = true) {
    (is_certain ? parts_ : possible_parts_).insert(part);
  }
  void add(const Findings& other);

  bool any() const { return !reasons_.empty(); }
  // `verdict` is what a finding makes of the check. One that judged nothing is `unsupported`.
  CheckResult result(std::string name, std::string expected, Verdict verdict) const;

 private:
  size_t judged_ = 0;
  size_t left_out_ = 0;
  std::vector<std::string> reasons_;
  std::vector<uint64_t> blamed_;
  std::set<std::string> parts_;
  std::set<std::string> possible_parts_;
};

}  // namespace rmqconform
