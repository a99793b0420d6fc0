#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "reports/known_failures.hpp"

namespace rmqconform {

// The two known-failure lists of a run. `accepted` is the one that the user named, and changes verdicts. `published` is
// ours for the client, and says what is new.
class RunLists {
 public:
  RunLists(std::optional<KnownFailures> accepted, std::optional<KnownFailures> published)
      : accepted_(std::move(accepted)), published_(std::move(published)) {}

  // Call it first, once the report has its `client`, `server` and `with`. A lost capability becomes one of the report's
  // failures. Throws UserError if a list is for another client.
  void begin(Report& report);
  void apply(ScenarioResult& result) const;
  // Whether this scenario is likely to fail, which often takes a whole time limit.
  bool has_entry_for(std::string_view scenario_id) const;
  // Adds the stale entries to the report's failures.
  void finish(Report& report, const std::vector<std::string>& existing_ids) const;

 private:
  std::optional<KnownFailures> accepted_;
  std::optional<KnownFailures> published_;
};

}  // namespace rmqconform
