#include "harness/explore/known_causes.hpp"

#include <algorithm>

#include "harness/checks/invariants.hpp"
#include "harness/scenario/catalogue.hpp"

namespace rmqconform::explore {
namespace {

constexpr std::string_view stall = "stall";

std::string symptom_of(const Scenario& scenario, const std::string& check) {
  if (const auto own = std::ranges::find(scenario.checks, check, &Check::name); own != scenario.checks.end()) {
    // A generated check has the same name wherever it stands.
    return is_generated_check(check) || find_invariant(check) != nullptr ? check : "";
  }
  for (const Step* step : flattened(scenario.steps)) {
    if (std::string(step_check_prefix) + step->name != check) {
      continue;
    }
    if (const auto* join = step->get<JoinStep>()) {
      return symptom_of(scenario, std::string(step_check_prefix) + join->step);
    }
    const bool awaits_messages = step->get<WaitFor>() != nullptr || step->get<ReceiveMessages>() != nullptr;
    return awaits_messages || step->get<Settle>() != nullptr ? std::string(stall) : "hang in " + step->verb;
  }
  return check == "makes-progress" ? std::string(stall) : check;
}

// An entry names scenarios of the catalogue, or files such as earlier findings.
std::vector<Scenario> scenarios_of(const KnownEntry& entry) {
  std::string file = entry.scenario.substr(0, entry.scenario.find_first_of("*?"));
  file.resize(file.size() - (file.ends_with('/') ? 1 : 0));
  for (const std::string& argument : {entry.scenario, file + ".json", file.substr(0, file.rfind('/')) + ".json"}) {
    try {
      std::vector<Scenario> scenarios = select_scenarios({argument}, true).scenarios;
      std::erase_if(scenarios, [&](const Scenario& scenario) { return !entry.covers(scenario.id); });
      return scenarios;
    } catch (const UserError&) {  // NOLINT(bugprone-empty-catch)
      // `run` reports an entry that matches nothing.
    }
  }
  return {};
}

}  // namespace

FailurePattern::FailurePattern(const Scenario& scenario, const std::string& check,
                               const std::vector<std::string>& capabilities)
    : symptom(symptom_of(scenario, check)), features(scenario, capabilities, check) {}

FailurePattern FailurePattern::generalized() const {
  FailurePattern general = *this;
  std::set<std::string>& triggers = general.features.triggers;
  const bool is_about_leftovers = symptom.ends_with("after-close") || symptom == "no-leak" ||
                                  symptom == "exits-by-itself" || triggers.contains("close after a failed start");
  if (is_about_leftovers && triggers.contains(std::string(start_may_fail))) {
    // Such a scenario closes its client in case the start works, which has no part in the failure.
    std::erase_if(triggers, [](const std::string& one) {
      return one.starts_with("route ") || one.starts_with("heartbeat ") || one.starts_with("settings ") ||
             one == "node restarts" || one == "close" || one == close_after_failure || one == close_after_break;
    });
  } else {
    triggers.erase(std::string(start_may_fail));
  }
  if (triggers.contains(std::string(close_after_break))) {
    std::erase_if(triggers, breaks_a_connection);
    // What a failed call leaves behind does not depend on how it failed, or on who made it.
    if (symptom == "disconnects-after-close") {
      triggers.erase(std::string(close_after_break));
      general.features.is_about_any_kind = true;
    }
  }
  // Clients repeat acks and their other answers in the same way. A close may wait for that, or leave it running.
  if ((symptom == "hang in close" || symptom == "silent-after-close") && triggers.contains(std::string(answer_fails))) {
    std::erase_if(triggers, fails_an_answer);
    triggers.erase(std::string(close_after_break));
  } else {
    triggers.erase(std::string(answer_fails));
  }
  // A slow reply only makes these races certain.
  const bool closes_mid_rebalance =
      triggers.contains("close") && triggers.contains("members is slow") && triggers.contains("shared_instance");
  const bool closes_too_soon = closes_mid_rebalance || triggers.contains(std::string(close_during_send));
  if (triggers.contains("call during start") || closes_too_soon) {
    std::erase_if(triggers, [](const std::string& one) { return one.ends_with("is slow"); });
  }
  if (closes_too_soon) {
    triggers.erase(std::string(close_after_failure));
  }
  // Every start causes a rebalance.
  if (closes_mid_rebalance) {
    triggers.erase("rebalance");
  }
  // With another trigger, it is only chance that the scenario had no delivery.
  if (triggers != std::set<std::string>{"close", std::string(close_before_delivery)}) {
    triggers.erase(std::string(close_before_delivery));
  }
  return general;
}

bool FailurePattern::stops_its_scenario() const {
  return symptom == stall || symptom == crash_check || symptom.starts_with("hang in");
}

bool FailurePattern::explains(const FailurePattern& failure) const {
  // A closed consumer that still polls takes the messages of its group.
  if (symptom == "silent-after-close" && failure.symptom == stall && !features.clients.contains("producer")) {
    return failure.features.has_triggers_of(features);
  }
  // With no trigger of its own, a stall would explain every other.
  return !symptom.empty() && symptom == failure.symptom && failure.features.has_triggers_of(features) &&
         (symptom != stall || !features.triggers.empty() || failure.features.triggers.empty());
}

KnownCauses::KnownCauses(const KnownFailures& list, const RunSetup& setup,
                         const std::vector<std::string>& capabilities) {
  for (const KnownEntry& entry : list.entries()) {
    if (!entry.applies_to(setup)) {
      continue;
    }
    if (!entry.saw.empty()) {
      races_.push_back(entry);
      continue;
    }
    for (const Scenario& scenario : scenarios_of(entry)) {
      FailurePattern pattern = FailurePattern(scenario, entry.check, capabilities).generalized();
      // A written scenario's wait may be for one particular request. Only a wait for messages is a stall.
      const bool is_other_wait = pattern.symptom == stall && entry.check != "makes-progress" &&
                                 (scenario.severity.harm != Harm::hang && scenario.severity.harm != Harm::loss);
      if (missing_capability(scenario.needs, capabilities).empty() && !scenario.has_peer && !pattern.symptom.empty() &&
          !is_other_wait && !(pattern.features.triggers.empty() && pattern.stops_its_scenario())) {
        causes_.push_back({std::move(pattern), entry.check, entry.cause, entry.link, entry.only});
      }
    }
  }
}

const KnownCauses::Cause* KnownCauses::cause_of(const FailurePattern& failure) const {
  const Cause* best = nullptr;
  for (const Cause& cause : causes_) {
    // A scenario with `known_leaks` has left the listed parts out.
    if (cause.pattern.explains(failure) && (cause.only.empty() || !failure.features.leaves_leaks_out) &&
        (best == nullptr || cause.pattern.features.triggers.size() > best->pattern.features.triggers.size())) {
      best = &cause;
    }
  }
  return best;
}

void KnownCauses::apply_races(ScenarioResult& result) const {
  apply_entries(races_, std::nullopt, result);
}

bool KnownCauses::would_stop(const Features& features) const {
  return std::ranges::any_of(causes_, [&](const Cause& cause) {
    return cause.pattern.stops_its_scenario() && features.has_triggers_of(cause.pattern.features);
  });
}

std::set<std::string> KnownCauses::invariants_broken_by(const Features& features) const {
  std::set<std::string> names;
  for (const Cause& cause : causes_) {
    if (find_invariant(cause.pattern.symptom) != nullptr && cause.pattern.symptom != crash_check &&
        features.has_triggers_of(cause.pattern.features)) {
      names.insert(cause.pattern.symptom);
    }
  }
  return names;
}

std::set<std::string> KnownCauses::leaks_of(const Features& features) const {
  std::set<std::string> parts;
  for (const Cause& cause : causes_) {
    if (cause.check == "no-leak" && features.has_triggers_of(cause.pattern.features)) {
      if (cause.only.empty()) {
        return {};
      }
      parts.insert(cause.only.begin(), cause.only.end());
    }
  }
  return parts;
}

}  // namespace rmqconform::explore
