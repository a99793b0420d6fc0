#include "harness/scenario/scenario.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/schema.hpp"
#include "base/text.hpp"
#include "fakes/cluster/cluster.hpp"
#include "harness/checks/invariants.hpp"
#include "harness/scenario/variants.hpp"

namespace rmqconform {
namespace {

constexpr int64_t scenario_format = 1;

template <class Read>
void for_each_item(const Json& source, const char* key, Read read) {
  size_t index = 0;
  for (const Json& item : items(source, key)) {
    within(fmt::format("/{}/{}", key, index), [&] { read(item, index); });
    ++index;
  }
}

bool contains(const std::vector<std::string>& names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

std::vector<std::string> invariant_names() {
  std::vector<std::string> names;
  for (const Invariant& invariant : invariants()) {
    names.emplace_back(invariant.name);
  }
  return names;
}

Mutant read_mutant(const Json& source, const std::vector<std::string>& check_names) {
  Mutant mutant{source, text(source, "trips"), member(source, "when")};
  mutant.rule.as_object().erase("trips");
  mutant.rule.as_object().erase("when");
  try {
    check_mutant(mutant.rule);
  } catch (const ValueError&) {
    // Format 1 takes any fault rule here. One that no mutant can do fails `prove`, and does not stop a run.
    check_command("fault", mutant.rule);
  }
  if (!contains(check_names, mutant.trips)) {
    throw ValueError("/trips", unknown_name("check", mutant.trips, check_names));
  }
  return mutant;
}

}  // namespace

Scenario::Scenario(std::string scenario_id, Json scenario_source)
    : id(std::move(scenario_id)), source(std::move(scenario_source)) {
  if (integer(source, "schema", scenario_format) > scenario_format) {
    throw ValueError("/schema", "this scenario was written for a later rmqconform");
  }
  check_schema(source, "scenario.schema.json");
  within("/cluster", [&] { check_description(member(source, "cluster")); });
  for_each_item(source, "faults", [](const Json& rule, size_t) { check_command("fault", rule); });

  ReadingContext context;
  for (const Json& capability : as_list(member(source, "requires"))) {
    needs.emplace_back(as_text(capability));
  }
  for_each_item(source, "steps", [&](const Json& step, size_t) {
    steps.push_back(read_step(step, steps, member(source, "cluster"), context));
    for (std::string& capability : capabilities_for(steps.back())) {
      if (!contains(needs, capability)) {
        needs.push_back(std::move(capability));
      }
    }
  });

  std::vector<std::string> check_names = invariant_names();
  for (const auto& waived : members(source, "waive")) {
    if (!contains(check_names, waived.key())) {
      throw ValueError("/waive/" + std::string(waived.key()), unknown_name("check", waived.key(), check_names));
    }
  }
  for_each_item(source, "checks", [&](const Json& written, size_t index) {
    Check& check = checks.emplace_back(written, context);
    check.name = text(written, "name", fmt::format("check-{}", index + 1));
    if (contains(check_names, check.name) || check.name == crash_check || check.name.starts_with(step_check_prefix)) {
      throw ValueError("/name", fmt::format("the name \"{}\" is taken", check.name));
    }
    check_names.push_back(check.name);
  });
  for_each_item(source, "mutants",
                [&](const Json& mutant, size_t) { mutants.push_back(read_mutant(mutant, check_names)); });
  needs_raw = context.needs_raw;
}

std::vector<std::string> Scenario::sources() const {
  std::vector<std::string> all;
  for (const Json& cited : items(source, "source")) {
    all.emplace_back(as_text(cited));
  }
  return all;
}

ScenarioResult Scenario::blank_result() const {
  return {.id = id, .title = title(), .level = level(), .basis = basis(), .source = sources()};
}

void Scenario::require_runnable() const {
  if (std::ranges::none_of(steps, [](const Step& step) { return step.verb == "start"; })) {
    throw ValueError("/steps", "a scenario needs a step that starts a client");
  }
  if (checks.empty()) {
    throw ValueError("/checks", "a scenario needs at least one check");
  }
}

std::vector<Scenario> read_scenarios(const Document& document, const std::string& id, bool must_be_runnable) {
  return document.interpret([&](const Json& root) {
    std::vector<Scenario> scenarios;
    for (const Variant& variant : variants_of(root)) {
      try {
        const Scenario& scenario = scenarios.emplace_back(variant.id_under(id), variant.fill(root));
        if (must_be_runnable) {
          scenario.require_runnable();
        }
      } catch (const ValueError& error) {
        const std::string which = variant.name.empty() ? "" : fmt::format(" (in variant \"{}\")", variant.name);
        throw ValueError(error.pointer(), error.what() + which);
      }
    }
    return scenarios;
  });
}

std::string missing_capability(const Json& wanted, const std::vector<std::string>& capabilities) {
  for (const Json& name : as_list(wanted)) {
    if (!contains(capabilities, as_text(name))) {
      return std::string(as_text(name));
    }
  }
  return {};
}

}  // namespace rmqconform
