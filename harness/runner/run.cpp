#include "harness/runner/run.hpp"

#include <algorithm>
#include <iostream>

#include "base/text.hpp"
#include "harness/clients/driver_sources.hpp"
#include "harness/process/interrupt.hpp"
#include "harness/runner/artifacts.hpp"
#include "harness/runner/results.hpp"
#include "harness/runner/start_watch.hpp"
#include "harness/scenario/known_list.hpp"

namespace rmqconform {
namespace {

void check_before_starting(const RunRequest& request) {
  if (!request.artifacts.empty()) {
    prepare_artifacts(request.artifacts);
  }
  for (const std::string& capability : request.required) {
    require_capability_name("--require", capability);
  }
}

void leave_artifacts(const std::string& folder, const TrialOutcome& outcome, Report& report) {
  try {
    if (!folder.empty() && !outcome.result.trace.empty()) {
      write_artifacts(folder, outcome);
    }
  } catch (const std::exception& error) {
    report.errors.emplace_back(error.what());
  }
}

void run_rounds(const RunRequest& request, const RunLists& lists, TrialPool& pool, ResultTable& results,
                Report& report) {
  // A known failure often waits out a time limit.
  std::vector<Trial> trials = longest_first(request.selection.scenarios,
                                            [&](const Scenario& scenario) { return lists.has_entry_for(scenario.id); });
  for (Trial& trial : trials) {
    trial.is_accepted = [&](ScenarioResult result) {
      lists.apply(result);
      return result.verdict == Verdict::known_failure;
    };
  }
  StartWatch watch(pool, trials);
  for (int round = 0; round < request.repeat && !interrupted() && watch.failure().empty(); ++round) {
    if (round > 0) {
      pool.replace_shared_driver();
    }
    pool.run(trials, [&](size_t index, TrialOutcome outcome) {
      ScenarioResult& result = outcome.result;
      watch.note(outcome);
      lists.apply(result);
      result.reproduce = request.reproduce(*trials[index].scenario);
      const bool was_stopped = result.verdict == Verdict::error && trials[index].stop.stop_requested();
      if (was_stopped) {
        result = trials[index].scenario->blank_result();
        result.reason = "not run, because no client of this build starts";
      }
      leave_artifacts(request.artifacts, outcome, report);
      const ResultTable::Added added = results.add(round, result);
      if (request.on_result) {
        request.on_result(result, added.is_news && !was_stopped && !interrupted(), added.is_first_of_round);
      }
    });
  }
  if (const std::string failure = watch.failure(); !failure.empty()) {
    report.failures.push_back(failure);
  }
}

}  // namespace

ClientChoice::Programs ClientChoice::build() const {
  if (client.empty() && driver_command.empty()) {
    throw UserError("name the client to judge with --client (" + join(client_names(), ", ") + ") or --driver");
  }
  const auto announce = [](const std::string& news) { std::cerr << printable(news) << '\n'; };
  return {client.empty() ? shell_driver(driver_command) : build_driver(client, driver_source, announce),
          peer.empty() ? std::nullopt : std::optional(build_driver(peer, {}, announce))};
}

PoolOptions ClientChoice::pool_options(const Programs& programs) const {
  return {.client = starter_of(programs.client, settings.time_scale),
          .peer = programs.peer ? starter_of(*programs.peer, settings.time_scale) : nullptr,
          .settings = settings,
          .jobs = jobs};
}

void ClientChoice::describe_in(Report& report, const Programs& programs, const TrialPool& pool) const {
  const Hello& hello = pool.hello();
  report.client = {client.empty() ? hello.client : client_name_in(client), hello.version, programs.client.content_hash,
                   hello.capabilities};
  if (programs.peer) {
    report.with = {client_name_in(peer), pool.peer_hello().version, programs.peer->content_hash,
                   pool.peer_hello().capabilities};
  }
  report.server = settings.upstream ? "" : name_of(settings.server.value_or(ServerVersion::v5_5));
  report.seed = settings.seed;
}

RunLists ClientChoice::lists_with(const std::string& known_failures) const {
  // Our list says nothing about a changed driver, or about a second client.
  const bool is_comparable = driver_source.empty() && peer.empty();
  return {read_known_failures(known_failures), published_list(is_comparable ? client_name_in(client) : "")};
}

void run_scenarios(const RunRequest& request, Report& report) {
  report.client.name = client_name_in(request.client.client);
  report.left_in_slow_tier = request.selection.left_in_slow_tier;
  RunLists lists = request.client.lists_with(request.known_failures);
  check_before_starting(request);
  ResultTable results(request.selection.scenarios);
  auto began = std::chrono::steady_clock::now();
  try {
    const ClientChoice::Programs programs = request.client.build();
    began = std::chrono::steady_clock::now();
    TrialPool pool(request.client.pool_options(programs));
    request.client.describe_in(report, programs, pool);
    lists.begin(report);
    for (const std::string& capability : request.required) {
      if (!missing_capability({capability}, report.client.capabilities).empty()) {
        report.failures.push_back("the client lacks the required capability " + capability);
      }
    }
    if (request.on_start) {
      request.on_start(report);
    }
    run_rounds(request, lists, pool, results, report);
  } catch (const Interrupted&) {  // NOLINT(bugprone-empty-catch)
    // Reported below, like an interruption between scenarios.
  }
  report.duration_ms = (std::chrono::steady_clock::now() - began) / std::chrono::milliseconds(1);
  report.scenarios = results.worst();
  for (size_t index = 0; index < report.scenarios.size(); ++index) {
    report.scenarios[index].reproduce = request.reproduce(request.selection.scenarios[index]);
  }
  std::ranges::copy(results.unsteady(), std::back_inserter(report.errors));
  if (interrupted()) {
    report.errors.emplace_back("the run was interrupted");
  } else {
    lists.finish(report, request.existing_ids);
  }
}

}  // namespace rmqconform
