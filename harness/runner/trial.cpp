#include "harness/runner/trial.hpp"

#include <algorithm>
#include <thread>

#include "harness/checks/invariants.hpp"
#include "harness/checks/stall_effects.hpp"
#include "harness/process/interrupt.hpp"
#include "harness/runner/step_player.hpp"

namespace rmqconform {
namespace {

JsonObject description_for(const Scenario& scenario, const TrialSettings& settings) {
  JsonObject description = scenario.cluster.is_object() ? scenario.cluster.get_object() : JsonObject();
  description.emplace("quick", true);
  if (settings.server) {
    description.emplace("server", name_of(*settings.server));
  }
  return description;
}

void play(const Trial& trial, TrialContext& context) {
  Evidence& evidence = context.evidence;
  evidence.finished_steps = false;
  try {
    for (const Json& rule : trial.scenario->faults) {
      context.cluster->command("fault", rule);
    }
    if (trial.mutant != nullptr && !trial.mutant->rule.is_null()) {
      context.cluster->add_mutant(trial.mutant->rule);
    }
    evidence.finished_steps = StepPlayer(context).play_all(trial.scenario->steps);
    evidence.early_end = context.processes.breakdown();
  } catch (const EarlyEnd& end) {
    evidence.early_end = end;
  } catch (const NeedsFake& lack) {
    evidence.early_end = {EarlyEnd::Cause::unsupported, lack.what()};
  } catch (const std::exception& error) {
    evidence.early_end = {EarlyEnd::Cause::our_fault, error.what()};
  }
  evidence.rules = context.cluster->command("faults");
  evidence.finish();
}

void tear_down(TrialContext& context, bool watches, TrialOutcome& outcome) {
  context.cluster->command("clear_faults");
  context.cluster->end_polls();
  context.application->shut_down();
  // A client may go on working for a moment after it has closed.
  constexpr int polls_after_closing = 30;
  const auto deadline = std::chrono::steady_clock::now() + context.scaled(8000);
  for (int left = polls_after_closing;
       watches && left > 0 && !outcome.broke_down && !interrupted() && !context.stop.stop_requested();) {
    std::this_thread::sleep_for(interrupt_poll);
    left -= context.application->all_closed() || std::chrono::steady_clock::now() > deadline ? 1 : 0;
    if (const auto breakdown = context.processes.breakdown()) {
      outcome.broke_down = true;
      note_breakdown("the driver stopped working after this scenario's last step: " + breakdown->reason,
                     context.processes.output(reported_log_bytes), outcome.result);
    }
  }
}

// Pings can be on time while a client's busy threads get so little CPU that its own timeouts fire. A shared process is
// not judged, since its times include other scenarios. Nor is one that spins, and so keeps its own threads waiting.
bool was_starved(const ScenarioResult& result, const TrialContext& context) {
  constexpr double shortest_wait_ms = 1500;
  const auto is_certain = [](const CheckResult& check) {
    return is_broken(check.verdict) && !check.name.starts_with(step_check_prefix);
  };
  if (!is_broken(result.verdict) || context.processes.main_is_shared() ||
      std::ranges::any_of(result.checks, is_certain)) {
    return false;
  }
  const ProcessUsage usage = context.processes.main().usage().value_or(ProcessUsage());
  const auto duration_ms = static_cast<double>(result.duration_ms);
  return usage.longest_wait_ms({}) > std::max(shortest_wait_ms, duration_ms / 3) && usage.cpu_ms < duration_ms / 2;
}

TrialOutcome outcome_of(const Trial& trial, TrialContext& context) {
  const Evidence& evidence = context.evidence;
  const auto has_acted = [](const Json& rule) { return flag(rule, "mutant") && integer(rule, "hits") > 0; };
  TrialOutcome outcome{
      .result = judge(trial.scenario->blank_result(), *trial.scenario, evidence),
      .mutant_acted = context.application->mutant_acted() || std::ranges::any_of(evidence.rules.as_array(), has_acted),
      .broke_down = context.processes.breakdown().has_value()};
  outcome.application = context.application;
  outcome.driver_failed = context.application->trouble().value_or(EarlyEnd{EarlyEnd::Cause::unsupported}).cause ==
                          EarlyEnd::Cause::our_fault;
  ScenarioResult& result = outcome.result;
  result.duration_ms = (std::chrono::steady_clock::now() - context.began) / std::chrono::milliseconds(1);
  outcome.was_starved = was_starved(result, context);
  outcome.lag_may_explain = outcome.was_starved || lag_may_explain(result, *trial.scenario, evidence);
  outcome.lag_may_hide_failure =
      !lag_during_quiet_steps(evidence).empty() || lag_excuses_late_request(result, context.evidence);
  if (outcome.broke_down ||
      std::ranges::any_of(evidence.measures.exits, [](const auto& one) { return one.status != 0; })) {
    result.log = context.processes.output(reported_log_bytes);
  }
  if (result.verdict != Verdict::pass && result.verdict != Verdict::unsupported) {
    outcome.exchanges = context.cluster->journal().since(0).exchanges;
    outcome.driver_output = context.processes.output(std::string::npos);
  }
  outcome.records = std::move(static_cast<Records&>(context.evidence));
  return outcome;
}

}  // namespace

void note_breakdown(const std::string& reason, std::string log, ScenarioResult& result) {
  // As a check too, so that a list which accepts the scenario's failure cannot accept this with it.
  std::erase_if(result.checks, [](const CheckResult& check) { return check.name == crash_check; });
  result.checks.push_back({.name = std::string(crash_check),
                           .verdict = Verdict::error,
                           .expected = std::string(find_invariant(crash_check)->expected),
                           .saw = reason,
                           .judged = 1,
                           .harm = Harm::crash});
  result.verdict = std::ranges::max(result.verdict, Verdict::error, {}, severity);
  result.reason = reason;
  result.log = std::move(log);
}

TrialOutcome run_trial(const Trial& trial, TrialProcesses processes, const TrialSettings& settings, StartingPlace place,
                       bool watches_teardown) {
  const Scenario& scenario = *trial.scenario;
  try {
    const auto cluster = std::make_shared<Cluster>(ClusterOptions{
        .description = description_for(scenario, settings), .seed = settings.seed, .upstream = settings.upstream});
    TrialContext context{.cluster = cluster,
                         .processes = std::move(processes),
                         .application = std::make_shared<Application>(cluster, trial.mutant),
                         .detail = scenario.needs_raw ? Detail::raw : Detail::fields,
                         .time_scale = settings.time_scale,
                         .clock_is_real = settings.upstream.has_value(),
                         .starting_place = std::move(place),
                         .stop = trial.stop};
    context.evidence.origin = Evidence::Origin::scenario;
    context.evidence.capabilities = context.processes.main().hello().capabilities;
    context.evidence.is_bulk = scenario.is_bulk;
    context.evidence.account.emplace(account::Options{.whole = !settings.upstream});
    if (trial.patience) {
      context.is_given_up = [&, start = context.now()] { return context.now() > start + trial.patience(); };
    }
    play(trial, context);
    context.starting_place.reset();
    TrialOutcome outcome = outcome_of(trial, context);
    tear_down(context, watches_teardown, outcome);
    return outcome;
  } catch (const std::exception& error) {
    TrialOutcome outcome{.result = scenario.blank_result()};
    outcome.result.reason = error.what();
    return outcome;
  }
}

std::string why_unsupported(const Scenario& scenario, const Hello& client, const Hello& peer,
                            const TrialSettings& settings) {
  if (const std::string missing = missing_capability(scenario.needs, client.capabilities); !missing.empty()) {
    return "needs " + missing;
  }
  if (const std::string missing = missing_capability(scenario.peer_needs, peer.capabilities); !missing.empty()) {
    return "needs " + missing + (&peer == &client ? "" : " in the second client");
  }
  const Json description = description_for(scenario, settings);
  const ServerVersion server = server_of(description);
  if (settings.server && server != *settings.server) {
    return "it is for RocketMQ " + std::string(name_of(server));
  }
  std::vector<std::string> lacks = {unsupported_description(server, description)};
  const auto add_capability = [&](const std::string& name) { lacks.push_back(unsupported_capability(server, name)); };
  std::ranges::for_each(scenario.needs, add_capability);
  std::ranges::for_each(scenario.peer_needs, add_capability);
  for (const Hello* hello : {&client, scenario.has_peer ? &peer : &client}) {
    add_capability(missing_capability({"grpc"}, hello->capabilities).empty() ? "grpc" : "remoting");
  }
  for (const Json& rule : scenario.faults) {
    lacks.push_back(unsupported_command(server, "fault", rule));
  }
  for (const Step* step : flattened(scenario.steps)) {
    const auto* run = missing_capability(step->when, client.capabilities).empty() ? step->get<RunCommands>() : nullptr;
    for (const auto& [name, arguments] : run != nullptr ? run->commands : RunCommands().commands) {
      lacks.push_back(unsupported_command(server, name, arguments));
    }
  }
  std::erase(lacks, "");
  return lacks.empty() ? "" : lacks.front();
}

}  // namespace rmqconform
