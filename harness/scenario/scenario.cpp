#include "harness/scenario/scenario.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/schema.hpp"
#include "base/text.hpp"
#include "fakes/cluster/cluster.hpp"
#include "harness/checks/invariants.hpp"
#include "harness/scenario/known_names.hpp"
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

Mutant read_mutant(const Json& source, const std::vector<std::string>& check_names, const ReadingContext& context) {
  Mutant mutant{.step = text(source, "step"), .trips = text(source, "trips"), .when = names_in(member(source, "when"))};
  if (has(source, "step")) {
    check_schema(source, "scenario.schema.json#/definitions/call_mutant");
    if (!contains(context.step_names(), mutant.step)) {
      throw ValueError("/step", unknown_name("step", mutant.step, context.step_names()));
    }
    mutant.fault = *EnumNames<Mutant::CallFault>("skip answer_twice crash accept_all").find(text(source, "do"));
    mutant.description = fmt::format(R"(in the client, step "{}" gets {})", mutant.step, text(source, "do"));
  } else {
    mutant.rule = source;
    mutant.rule.as_object().erase("trips");
    mutant.rule.as_object().erase("when");
    mutant.description = fmt::format("on the wire, {} gets {}", as_text(member(source, "on"), "a request"),
                                     compact(member(source, "do")));
    try {
      check_mutant(mutant.rule);
    } catch (const ValueError&) {
      // Format 1 takes any fault rule here. One that no mutant can do fails `prove`, and does not stop a run.
      check_command("fault", mutant.rule);
    }
  }
  if (!contains(check_names, mutant.trips)) {
    throw ValueError("/trips", unknown_name("check", mutant.trips, check_names));
  }
  return mutant;
}

NameCheck name_check_of(const KnownNames& names) {
  return [&](const Field& field, std::string_view name, bool is_glob) { names.check(field, name, is_glob); };
}

// What selectors must know about all the steps, before any is read.
ReadingContext context_for(const Json& source, const KnownNames& names) {
  ReadingContext context{.keys = names.keys()};
  for (const std::string steps : {"steps.", "steps.loop."}) {
    for (const Json* kind : values_at(source, steps + "start")) {
      context.kinds.insert(client_kinds.find(as_text(*kind)).value_or(ClientKind::producer));
    }
    context.is_bulk = context.is_bulk || !values_at(source, steps + "send_many").empty() ||
                      !values_at(source, steps + "options.bulk").empty();
  }
  context.check_name = context.kinds.empty() ? nullptr : name_check_of(names);
  return context;
}

bool needs_own_process(const Step& step) {
  const auto* start = step.get<StartClient>();
  const auto* loop = step.get<Loop>();
  return (step.process != main_process && step.process != peer_process) || step.get<EndProcess>() != nullptr ||
         step.get<MeasureIdle>() != nullptr || (loop != nullptr && loop->measures_leaks) ||
         (start != nullptr && start->has_default_identity);
}

void add_what_steps_imply(Scenario& scenario) {
  for (const Step* step : flattened(scenario.steps)) {
    std::vector<std::string>& needs = step->process == peer_process ? scenario.peer_needs : scenario.needs;
    std::ranges::copy_if(step->needs, std::back_inserter(needs),
                         [&](const auto& one) { return !contains(needs, one); });
    scenario.has_peer = scenario.has_peer || step->process == peer_process;
    scenario.is_isolated = scenario.is_isolated || needs_own_process(*step);
  }
}

}  // namespace

Scenario::Scenario(std::string scenario_id, Json scenario_source)
    : id(std::move(scenario_id)),
      source(std::move(scenario_source)),
      title(text(source, "title", id)),
      basis(text(source, "basis", "stock")),
      sources(names_in(member(source, "source"))),
      is_slow(flag(source, "slow")),
      is_isolated(flag(source, "isolated")),
      needs(names_in(member(source, "requires"))),
      peer_needs(names_in(member(source, "peer_requires"))),
      cluster(member(source, "cluster")),
      faults(items(source, "faults")) {
  if (integer(source, "schema", scenario_format) > scenario_format) {
    throw ValueError("/schema", "this scenario was written for a later rmqconform");
  }
  check_schema(source, "scenario.schema.json");
  severity = Severity().overridden_by(source);
  within("/cluster", [&] { check_description(cluster); });
  for_each_item(source, "faults", [](const Json& rule, size_t) { check_command("fault", rule); });

  const KnownNames names(source);
  ReadingContext context = context_for(source, names);
  steps = within("/steps", [&] { return read_steps(items(source, "steps"), cluster, context); });
  add_what_steps_imply(*this);

  for (const auto& entry : members(source, "waive")) {
    const std::string& name = waived.emplace_back(entry.key());
    if (name == crash_check || find_invariant(name) == nullptr) {
      throw ValueError("/waive/" + name, name == crash_check ? "a crash cannot be waived"
                                                             : unknown_name("check", name, invariant_names()));
    }
  }
  std::vector<std::string> check_names;
  for_each_item(source, "checks", [&](const Json& written, size_t index) {
    Check& check = checks.emplace_back(written, severity, context);
    check.name = text(written, "name", fmt::format("check-{}", index + 1));
    const Invariant* namesake = find_invariant(check.name);
    if (contains(check_names, check.name) || (namesake != nullptr && namesake->reserves_name()) ||
        check.name.starts_with(step_check_prefix)) {
      throw ValueError("/name", fmt::format("the name \"{}\" is taken", check.name));
    }
    check_names.push_back(check.name);
  });
  std::ranges::copy(invariant_names(), std::back_inserter(check_names));
  std::ranges::transform(context.step_names(), std::back_inserter(check_names),
                         [](const std::string& step) { return std::string(step_check_prefix) + step; });
  for_each_item(source, "mutants",
                [&](const Json& mutant, size_t) { mutants.push_back(read_mutant(mutant, check_names, context)); });
  needs_raw = context.needs_raw;
  is_bulk = context.is_bulk;
}

ScenarioResult Scenario::blank_result() const {
  return {
      .id = id, .title = title, .level = severity.level(), .basis = basis, .source = sources, .harm = severity.harm};
}

void Scenario::require_runnable() const {
  if (std::ranges::none_of(flattened(steps), [](const Step* step) { return step->call == ApiCall::start; })) {
    throw ValueError("/steps", "a scenario needs a step that starts a client");
  }
}

std::string Scenario::check_of_unknown_name(const Json& description, const Records& traffic) const {
  JsonObject setting = source.as_object();
  setting["cluster"] = description;
  KnownNames names(setting);
  std::ranges::for_each(traffic.exchanges, [&](const Json& exchange) { names.learn_from(exchange); });
  ReadingContext context{.check_name = name_check_of(names)};
  for (size_t index = 0; index < checks.size(); ++index) {
    try {
      if (!checks[index].needs_driver() && steps.empty()) {
        static_cast<void>(Check(items(source, "checks")[index], severity, context));
      }
    } catch (const ValueError& error) {
      return fmt::format("check \"{}\" could not fail: {}", checks[index].name, error.what());
    }
  }
  return {};
}

void require_capability_name(std::string_view flag, const std::string& name) {
  try {
    check_schema(Json(name), "scenario.schema.json#/definitions/capability");
  } catch (const ValueError& error) {
    throw UserError(fmt::format("{} {}: {}", flag, name, error.what()));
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

}  // namespace rmqconform
