#include "harness/runner/trial.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "base/text.hpp"
#include "harness/checks/invariants.hpp"
#include "harness/checks/trace.hpp"
#include "harness/checks/wire_verdict.hpp"
#include "harness/process/interrupt.hpp"
#include "harness/runner/steps.hpp"

namespace rmqconform {
namespace {

constexpr const char* crash_rule = "the process neither dies nor freezes";

Verdict failure_at(const std::string& level) {
  return level == "should" ? Verdict::warn : Verdict::fail;
}

std::shared_ptr<Cluster> cluster_for(const Scenario& scenario, const TrialSettings& settings) {
  JsonObject description = members(scenario.source, "cluster");
  description.emplace("quick", true);
  auto cluster = std::make_shared<Cluster>(
      ClusterOptions{.description = std::move(description), .seed = settings.seed, .upstream = settings.upstream});
  for (const Json& rule : items(scenario.source, "faults")) {
    cluster->command("fault", rule);
  }
  return cluster;
}

// Returns whether every step was played.
bool play_steps(const Scenario& scenario, Stage& stage, ScenarioResult& result) {
  StepPlayer player(stage);
  for (const Step& step : scenario.steps) {
    const std::string name = std::string(step_check_prefix) + step.name;
    try {
      player.play(step);
      stage.pause({});
      if (step.verb != "server" && step.verb != "quiet_ms") {
        result.checks.push_back(
            {.name = name, .expected = "the scenario gets past this step", .saw = "it did", .judged = 1});
      }
    } catch (const StepFailed& failure) {
      result.checks.push_back({.name = name,
                               .verdict = failure_at(scenario.level()),
                               .expected = failure.expected,
                               .saw = failure.saw,
                               .judged = 1});
      result.checks.back().evidence.resize(failure.blamed_seq != 0 ? 1 : 0, static_cast<uint64_t>(failure.blamed_seq));
      return false;
    } catch (const DriverBrokeDown&) {
      return false;
    }
  }
  return true;
}

void judge_invariants_of(const Scenario& scenario, const Stage& stage, ScenarioResult& result) {
  for (const Invariant& invariant : invariants()) {
    if (CheckResult judged = invariant.judge(stage.evidence);
        judged.verdict != Verdict::unsupported && !has(member(scenario.source, "waive"), invariant.name)) {
      result.checks.push_back(std::move(judged));
    }
  }
}

void judge_checks(const Scenario& scenario, const Stage& stage, bool finished, ScenarioResult& result) {
  for (const Check& check : scenario.checks) {
    if (!missing_capability(member(check.source, "when"), stage.driver.hello().capabilities).empty()) {
      continue;
    }
    CheckResult judged = check.judge(stage.evidence, failure_at(text(check.source, "level", scenario.level())));
    if (has(check.source, "expect")) {
      judged.expected = fmt::format("{} ({})", text(check.source, "expect"), judged.expected);
    }
    // What is merely missing from a run that was cut short says nothing, and neither does a pass.
    if (!finished && judged.evidence.empty()) {
      judged = {
          .name = judged.name, .verdict = Verdict::unsupported, .expected = judged.expected, .saw = "not reached"};
    }
    result.checks.push_back(std::move(judged));
  }
  judge_invariants_of(scenario, stage, result);
}

void decide(const Scenario& scenario, const Evidence& evidence, const Json& rules, ScenarioResult& result) {
  const auto some = [&](Verdict verdict) {
    return std::ranges::count(result.checks, verdict, &CheckResult::verdict) > 0;
  };
  const auto is_own = [&](const CheckResult& judged) {
    return std::ranges::count(scenario.checks, judged.name, &Check::name) > 0;
  };
  if (result.reason = gap_in(evidence); !result.reason.empty()) {
    return;
  }
  // A warning does not fail the run, so it must not hide that a `must` scenario never happened.
  const bool warns_as_a_whole = some(Verdict::warn) && scenario.level() == "should";
  if (some(Verdict::fail) || warns_as_a_whole) {
    result.verdict = some(Verdict::fail) ? Verdict::fail : Verdict::warn;
  } else if (result.reason = doubt_about(evidence, rules); !result.reason.empty()) {
    result.verdict = Verdict::error;
  } else if (some(Verdict::warn)) {
    result.verdict = Verdict::warn;
  } else {
    const bool judged = std::ranges::any_of(result.checks, is_own);
    result.verdict = judged ? Verdict::pass : Verdict::unsupported;
    result.reason = judged ? "" : "none of its checks applies to this client";
  }
}

void judge(const Scenario& scenario, Stage& stage, Company company, TrialOutcome& outcome) {
  ScenarioResult& result = outcome.result;
  const Json rules = stage.cluster->command("faults");
  outcome.mutant_acted = std::ranges::any_of(
      rules.as_array(), [](const Json& rule) { return flag(rule, "mutant") && integer(rule, "hits") > 0; });
  outcome.breakdown = stage.driver.breakdown();
  if (outcome.breakdown) {
    result.log = stage.driver.output(reported_log_bytes);
    if (company == Company::shared || outcome.breakdown->broke_protocol) {
      result.reason = "the driver broke down: " + outcome.breakdown->cause;
      // A scenario's own checks would misjudge a run that another one cut short.
      if (company == Company::shared) {
        outcome.finished_steps ? judge_checks(scenario, stage, true, result)
                               : judge_invariants_of(scenario, stage, result);
      }
      return;
    }
  }
  judge_checks(scenario, stage, outcome.finished_steps, result);
  result.checks.push_back({.name = std::string(crash_check),
                           .verdict = outcome.breakdown ? Verdict::fail : Verdict::pass,
                           .expected = crash_rule,
                           .saw = outcome.breakdown ? outcome.breakdown->cause : "it kept running",
                           .judged = 1});
  decide(scenario, stage.evidence, rules, result);
}

void tear_down(Stage& stage, Company company, TrialOutcome& outcome) {
  stage.cluster->command("clear_faults");
  stage.cluster->end_polls();
  stage.application->shut_down();
  // A client may go on working for a moment after it has closed.
  constexpr int polls_after_closing = 30;
  const auto deadline = std::chrono::steady_clock::now() + stage.scaled(8000);
  for (int left = polls_after_closing;
       company == Company::suspect && left > 0 && !outcome.breakdown && !interrupted();) {
    std::this_thread::sleep_for(interrupt_poll);
    left -= stage.application->all_closed() || std::chrono::steady_clock::now() > deadline ? 1 : 0;
    outcome.breakdown = stage.driver.breakdown();
    if (outcome.breakdown) {
      note_breakdown("the driver broke down after this scenario's last step: " + outcome.breakdown->cause, stage.driver,
                     outcome.result);
    }
  }
}

// What a client did wrong before it met a call that it lacks still counts.
void judge_cut_short(const Scenario& scenario, const Stage& stage, const std::string& lack, ScenarioResult& result) {
  judge_invariants_of(scenario, stage, result);
  const bool failed = std::ranges::count(result.checks, Verdict::fail, &CheckResult::verdict) > 0;
  result.verdict = failed ? Verdict::fail : Verdict::unsupported;
  result.reason = failed ? "" : lack;
}

void perform(const Trial& trial, Stage& stage, Company company, TrialOutcome& outcome) {
  ScenarioResult& result = outcome.result;
  try {
    if (trial.mutant != nullptr) {
      stage.cluster->add_mutant(trial.mutant->rule);
    }
    outcome.finished_steps = play_steps(*trial.scenario, stage, result);
    judge(*trial.scenario, stage, company, outcome);
  } catch (const NotSupported& lack) {
    judge_cut_short(*trial.scenario, stage, lack.why, result);
  } catch (const NeedsFake& lack) {
    judge_cut_short(*trial.scenario, stage, lack.what(), result);
  } catch (const std::exception& error) {
    result.reason = error.what();
  }
  if (result.verdict != Verdict::pass && result.verdict != Verdict::unsupported) {
    result.trace = trace_of(stage.evidence, result.checks);
    outcome.exchanges = stage.cluster->journal().since(0).exchanges;
    outcome.driver_output = stage.driver.output();
  }
}

}  // namespace

void note_breakdown(const std::string& reason, const Driver& driver, ScenarioResult& result) {
  // As a check too, so that a list which accepts the scenario's failure cannot accept this with it.
  std::erase_if(result.checks, [](const CheckResult& check) { return check.name == crash_check; });
  result.checks.push_back({.name = std::string(crash_check),
                           .verdict = Verdict::error,
                           .expected = crash_rule,
                           .saw = reason,
                           .judged = 1});
  result.verdict = std::ranges::max(result.verdict, Verdict::error, {}, severity);
  result.reason = reason;
  result.log = driver.output(reported_log_bytes);
}

TrialOutcome run_trial(const Trial& trial, Driver& driver, Company company, const TrialSettings& settings,
                       StartingPlace place) {
  TrialOutcome outcome{.result = trial.scenario->blank_result()};
  try {
    const auto cluster = cluster_for(*trial.scenario, settings);
    Stage stage{cluster,
                driver,
                std::make_shared<Application>(cluster, driver),
                trial.scenario->needs_raw ? Detail::raw : Detail::fields,
                settings.time_scale,
                settings.upstream.has_value(),
                std::move(place)};
    perform(trial, stage, company, outcome);
    outcome.result.duration_ms = (std::chrono::steady_clock::now() - stage.began) / std::chrono::milliseconds(1);
    stage.starting_place.reset();
    outcome.evidence = std::move(stage.evidence);
    tear_down(stage, company, outcome);
  } catch (const std::exception& error) {
    outcome.result.verdict = Verdict::error;
    outcome.result.reason = error.what();
  }
  return outcome;
}

std::optional<ScenarioResult> unsupported_result(const Scenario& scenario, const Hello& hello) {
  const std::string missing =
      missing_capability(JsonArray(scenario.needs.begin(), scenario.needs.end()), hello.capabilities);
  if (missing.empty()) {
    return std::nullopt;
  }
  ScenarioResult result = scenario.blank_result();
  result.verdict = Verdict::unsupported;
  result.reason = "needs " + missing;
  return result;
}

}  // namespace rmqconform
