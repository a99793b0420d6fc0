#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "harness/runner/pool.hpp"
#include "harness/scenario/catalogue.hpp"
#include "reports/run_lists.hpp"

namespace rmqconform {

// Which client to judge, and how.
struct ClientChoice {
  std::string client;  // NAME, NAME@VERSION or NAME@PATH. Empty with a driver of the user's own.
  std::string driver_command;
  std::string driver_source;
  std::string peer;  // The second client.
  size_t jobs = 64;
  TrialSettings settings;

  // Builds the drivers that the cache lacks, and says so on standard error. Throws UserError.
  struct Programs {
    DriverProgram client;
    std::optional<DriverProgram> peer;
  };
  Programs build() const;
  PoolOptions pool_options(const Programs& programs) const;
  // Sets the report's clients and server.
  void describe_in(Report& report, const Programs& programs, const TrialPool& pool) const;
  // The user's list of that name or file, with ours for the published client. Throws UserError.
  RunLists lists_with(const std::string& known_failures) const;
};

struct RunRequest {
  ScenarioSelection selection;
  std::vector<std::string> existing_ids;  // All that a known failure may name, in other shards too.
  ClientChoice client;
  std::string known_failures;
  std::vector<std::string> required;
  int repeat = 1;
  std::string artifacts;
  std::function<std::string(const Scenario&)> reproduce;

  // Each may be empty.
  std::function<void(const Report&)> on_start;
  // `is_news` is false if an earlier round had this verdict, and `is_done` if this round had a result already.
  std::function<void(const ScenarioResult&, bool is_news, bool is_done)> on_result;
};

// The one way from options to a report, for `run` and for the GoogleTest library. It fills in `report`, which holds
// what is known so far if it throws UserError.
void run_scenarios(const RunRequest& request, Report& report);

}  // namespace rmqconform
