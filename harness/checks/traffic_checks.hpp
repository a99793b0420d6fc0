#pragma once

#include <map>
#include <memory>
#include <string_view>

#include "harness/checks/findings.hpp"

namespace rmqconform {

struct Evidence;

// An invariant that reads exchanges alone, one at a time in the order of their ends, with bounded memory.
class TrafficCheck {
 public:
  virtual ~TrafficCheck() = default;
  // Returns whether the findings may blame this exchange.
  virtual bool add(const Json& exchange) = 0;
  virtual Findings findings(const Evidence& evidence) const = 0;
};

// One of each such invariant.
class TrafficChecks {
 public:
  TrafficChecks();

  bool add(const Json& exchange);
  Findings findings_of(std::string_view invariant, const Evidence& evidence) const;

  int64_t requests() const { return requests_; }
  // Names the first request that the fake does not implement; empty if there was none.
  const std::string& first_gap() const { return first_gap_; }
  // How often each operation met each rule. The id is empty for no rule.
  const std::map<std::pair<std::string, std::string>, int64_t>& counts_by_op_and_rule() const { return counts_; }

 private:
  std::map<std::string_view, std::unique_ptr<TrafficCheck>> checks_;
  int64_t requests_ = 0;
  std::string first_gap_;
  std::map<std::pair<std::string, std::string>, int64_t> counts_;
};

}  // namespace rmqconform
