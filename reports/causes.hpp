#pragma once

#include <optional>
#include <string>
#include <vector>

#include "reports/report.hpp"

// Groups a report's failures by their cause, so that a reader sees what to fix first. The text is raw.
namespace rmqconform {

// The check's own harm, or else its scenario's. A check that only warns is minor.
std::optional<Harm> harm_of(const ScenarioResult& result, const CheckResult& check);
// The worst harm among the checks that gave a broken scenario its verdict. Nothing for other scenarios.
std::optional<Harm> harm_of(const ScenarioResult& result);

enum class Novelty : uint8_t {
  not_compared,
  is_new,     // Our list for the published client lacks it.
  published,  // The published client fails the same check.
};

struct Cause {
  Verdict verdict = Verdict::fail;  // `pass` for a bug of the published client that is fixed.
  std::optional<Harm> harm;
  Novelty novelty = Novelty::not_compared;
  bool is_failed_start = false;  // Most scenarios failed at their first step.
  std::string client;            // As in ScenarioResult.
  std::string text;              // From a list, or else what the first scenario showed.
  std::string link;
  std::vector<size_t> results;  // Indexes into the report's scenarios. The first is the best one to run again.
};

// The most urgent first: a client that does not start; failures and warnings by harm; errors; known failures; fixes.
// A scenario with several listed causes is in each.
std::vector<Cause> causes_of(const Report& report);

// Causes that follow each other and have the same heading belong together: "loss", "not judged", "fixed".
std::string heading_of(const Cause& cause);
// How many scenarios are new, listed for the published client too, and fixed. Empty if there are none.
std::string comparison_text(const Report& report, const std::vector<Cause>& causes);
// How many different scenarios these causes have.
size_t scenario_count(const std::vector<const Cause*>& causes);

// The scenarios that failed, warned or could not be judged, for `run --only-failed`. Known failures are left out.
std::vector<std::string> failed_ids(const Report& report, const std::string& client_name = {});

}  // namespace rmqconform
