#include "harness/import/minimize.hpp"

#include <algorithm>
#include <optional>
#include <set>

namespace rmqconform::import {
namespace {

// A list of the scenario and a place in the original, or "count" and the place of a step whose count can become 1.
using TestSegment = std::pair<std::string, size_t>;
using TestSegments = std::set<TestSegment>;

void collect_references(const Json& value, std::set<std::string>& names) {
  if (value.is_array()) {
    std::ranges::for_each(value.get_array(), [&](const Json& item) { collect_references(item, names); });
  } else if (value.is_object()) {
    const auto referring = {"by", "if_ok", "if_failed", "join", "recall", "result", "delivered", "after", "before"};
    for (const auto& [key, inner] : value.get_object()) {
      if (std::ranges::find(referring, std::string_view(key)) != referring.end() || key == "step" || key == "client") {
        std::ranges::for_each(as_list(inner), [&](const Json& name) { names.emplace(as_text(name)); });
      }
      collect_references(inner, names);
    }
  }
}

// Default names are counted, so those in use are written down before anything moves.
JsonObject with_names_pinned(const Scenario& scenario, const std::string& check) {
  JsonObject source = scenario.source.as_object();
  source.erase("mutants");
  source.erase("variants");
  std::set<std::string> used;
  collect_references(source, used);
  for (size_t index = 0; index < scenario.steps.size(); ++index) {
    const std::string& name = scenario.steps[index].name;
    if (used.contains(name) || check == std::string(step_check_prefix) + name) {
      source["steps"].at(index).as_object()["as"] = name;
    }
  }
  for (size_t index = 0; index < scenario.checks.size(); ++index) {
    source["checks"].at(index).as_object()["name"] = scenario.checks[index].name;
  }
  return source;
}

// Nothing if what is left is no scenario, as when a step has lost its client.
std::optional<Scenario> without(const JsonObject& whole, const TestSegments& removed, const std::string& id) {
  JsonObject source;
  for (const auto& [key, value] : whole) {
    if (key != "steps" && key != "faults" && key != "checks") {
      source[key] = value;
      continue;
    }
    for (size_t index = 0; index < value.as_array().size(); ++index) {
      if (!removed.contains({std::string(key), index})) {
        Json& item = source.emplace(key, JsonArray()).first->value().get_array().emplace_back(value.at(index));
        if (key == "steps" && removed.contains({"count", index})) {
          (has(item, "receive") ? item.at("receive") : item).as_object().erase("count");
        }
      }
    }
  }
  try {
    Scenario scenario(id, std::move(source));
    scenario.require_runnable();
    return scenario;
  } catch (const ValueError&) {
    return std::nullopt;
  }
}

std::vector<TestSegment> removable_pieces(const Scenario& scenario, const std::string& check) {
  std::vector<TestSegment> pieces;
  // A scenario needs a check of its own, and its first is the likeliest to be about the failure.
  for (size_t index = scenario.checks.size(); index-- > 0;) {
    if (scenario.checks[index].name != check) {
      pieces.emplace_back("checks", index);
    }
  }
  for (size_t index = items(scenario.source, "faults").size(); index-- > 0;) {
    pieces.emplace_back("faults", index);
  }
  // From the end, since a step depends on earlier ones.
  for (size_t index = scenario.steps.size(); index-- > 0;) {
    if (check != std::string(step_check_prefix) + scenario.steps[index].name) {
      pieces.emplace_back("steps", index);
    }
    // A faulty client's repeats can meet a count that a sound client, given fewer messages, never would.
    const Json& step = scenario.steps[index].source;
    if (integer(has(step, "receive") ? member(step, "receive") : step, "count") > 1) {
      pieces.emplace_back("count", index);
    }
  }
  return pieces;
}

}  // namespace

Symptom::Symptom(ScenarioResult original, const std::string& check) : original_(std::move(original)) {
  const auto rank = [&](const CheckResult& each) {
    const bool qualifies = is_broken(each.verdict) && (check.empty() || each.name == check);
    return std::tuple(qualifies, each.verdict == Verdict::fail, !each.name.starts_with(step_check_prefix));
  };
  const auto best = std::ranges::max_element(original_.checks, {}, rank);
  if (best == original_.checks.end() || !std::get<0>(rank(*best)) || !is_broken(original_.verdict)) {
    throw UserError((check.empty() ? "no check fails" : "the check \"" + check + "\" does not fail") +
                    " on this client, so there is nothing to preserve; the verdict is " +
                    std::string(name_of(original_.verdict)) + (original_.reason.empty() ? "" : ": ") +
                    original_.reason);
  }
  target_ = *best;
}

bool Symptom::shows_in(const ScenarioResult& result) const {
  // A check that blamed a record must still do so. One that now merely misses something fails for another reason.
  const auto is_target = [&](const CheckResult& each) {
    return each.name == target_.name && each.verdict == target_.verdict &&
           each.evidence.empty() == target_.evidence.empty();
  };
  const auto is_new_failure = [&](const CheckResult& each) {
    const auto before = std::ranges::find(original_.checks, each.name, &CheckResult::name);
    return is_broken(each.verdict) && (before == original_.checks.end() || !is_broken(before->verdict));
  };
  return is_broken(result.verdict) && std::ranges::any_of(result.checks, is_target) &&
         std::ranges::none_of(result.checks, is_new_failure);
}

Json minimize(const Scenario& scenario, const std::string& check, const Oracle& still_fails) {
  const JsonObject whole = with_names_pinned(scenario, check);
  // Of these ways to cut it down, those that are scenarios and still fail.
  const auto survivors = [&](const std::vector<TestSegments>& cuts) {
    std::vector<Scenario> candidates;
    std::vector<TestSegments> valid;
    for (const TestSegments& cut : cuts) {
      if (auto candidate = without(whole, cut, scenario.id)) {
        candidates.push_back(std::move(*candidate));
        valid.push_back(cut);
      }
    }
    const std::vector<bool> answers = candidates.empty() ? std::vector<bool>() : still_fails(candidates);
    size_t index = 0;
    std::erase_if(valid, [&](const TestSegments&) { return !answers.at(index++); });
    return valid;
  };

  // Each round tries every piece alone, then as many of the spare ones together as will go.
  TestSegments removed;
  for (;;) {
    std::vector<TestSegments> cuts;
    for (const TestSegment& piece : removable_pieces(scenario, check)) {
      if (!removed.contains(piece)) {
        cuts.emplace_back(removed).insert(piece);
      }
    }
    cuts = survivors(cuts);
    if (cuts.empty()) {
      return without(whole, removed, scenario.id).value().source;
    }
    std::vector<TestSegments> growing;
    TestSegments together = removed = cuts.front();
    for (size_t index = 1; index < cuts.size(); ++index) {
      TestSegments more = together;
      more.insert(cuts[index].begin(), cuts[index].end());
      if (without(whole, more, scenario.id)) {
        growing.push_back(together = std::move(more));
      }
    }
    if (const std::vector<TestSegments> larger = survivors(growing); !larger.empty()) {
      removed = larger.back();
    }
  }
}

}  // namespace rmqconform::import
