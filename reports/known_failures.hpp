#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/document.hpp"
#include "reports/report.hpp"

namespace rmqconform {

// A client's accepted bugs. An entry names a scenario and one check, so that it cannot absorb a new failure.
class KnownFailures {
 public:
  // Throws UserError.
  explicit KnownFailures(const Document& document);

  // Throws UserError if the list says that it is for another client.
  void require_client(std::string_view name) const;

  // Marks the failed or warning checks that the list names. The scenario is a known failure if no other is left.
  void apply(ScenarioResult& result) const;

  // Whether the list expects a step of this scenario to fail, which often takes a whole time limit.
  bool awaits_a_step(std::string_view scenario_id) const;

  // One message, with file and line, for each entry whose check now passes or that matches nothing.
  std::vector<std::string> stale(const std::vector<ScenarioResult>& ran,
                                 const std::vector<std::string>& catalogue_ids) const;

 private:
  struct Entry {
    std::string scenario;
    std::string check;
    std::string cause;

    bool covers(std::string_view scenario_id) const;
    std::string why_stale(const std::vector<ScenarioResult>& ran, const std::vector<std::string>& catalogue_ids) const;
  };

  Document document_;
  std::vector<Entry> entries_;
};

// The text of a list that accepts each failed check of the report.
std::string first_known_failures(const Report& report);

}  // namespace rmqconform
