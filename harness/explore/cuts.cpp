#include "harness/explore/cuts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text.hpp"
#include "harness/checks/invariants.hpp"
#include "harness/explore/features.hpp"

namespace rmqconform::explore {
namespace {

// Stands in the place of what is removed, so that the pointers of other cuts stay right.
const Json removed_mark = JsonObject{{"removed by a cut", true}};

void collect_references(const Json& value, std::set<std::string>& names) {
  if (value.is_array()) {
    std::ranges::for_each(value.get_array(), [&](const Json& item) { collect_references(item, names); });
  } else if (value.is_object()) {
    const auto referring = {"by",     "inside", "if_ok",     "if_failed", "join",
                            "recall", "result", "delivered", "after",     "before"};
    for (const auto& [key, inner] : value.get_object()) {
      if (std::ranges::find(referring, std::string_view(key)) != referring.end() || key == "step" || key == "client") {
        std::ranges::for_each(as_list(inner), [&](const Json& name) { names.emplace(as_text(name)); });
      }
      collect_references(inner, names);
    }
  }
}

void sweep(Json& value) {
  if (auto* list = value.if_array()) {
    list->erase(std::remove(list->begin(), list->end(), removed_mark), list->end());
    std::ranges::for_each(*list, sweep);
  } else if (auto* object = value.if_object()) {
    JsonObject kept;
    for (auto& [key, inner] : *object) {
      const bool was_filled = inner != JsonArray() && inner != JsonObject();
      if (inner != removed_mark) {
        sweep(inner);
        const auto may_be_left_out = {"faults", "checks", "listener", "options", "timers", "waive"};
        if (!was_filled || (inner != JsonArray() && inner != JsonObject()) ||
            std::ranges::find(may_be_left_out, std::string_view(key)) == may_be_left_out.end()) {
          kept[key] = std::move(inner);
        }
      }
    }
    *object = std::move(kept);
  }
}

// The step, check or listener rule that an error is in; empty if it is in none.
std::string item_at(const std::string& pointer) {
  const std::vector<std::string_view> parts = split(pointer, '/');
  size_t length = parts.size() >= 2 && (parts[0] == "steps" || parts[0] == "checks") ? 2 : 0;
  length += length > 0 && parts.size() >= 4 && (parts[2] == "loop" || parts[2] == "listener") ? 2 : 0;
  return length == 0
             ? ""
             : fmt::format("/{}", fmt::join(parts.begin(), parts.begin() + static_cast<ptrdiff_t>(length), "/"));
}

class CutFinder {
 public:
  CutFinder(const Scenario& scenario, const std::string& check) : scenario_(scenario), check_(check) {}

  std::vector<Cut> removals() {
    for (size_t index = 0; index < scenario_.checks.size(); ++index) {
      add_removal(fmt::format("/checks/{}", index), scenario_.checks[index].name != check_);
    }
    for (size_t index = 0; index < scenario_.faults.size(); ++index) {
      add_removal(fmt::format("/faults/{}", index), true);
    }
    for_each_step([&](const Step& step, const std::string& pointer) { add_removal(pointer, !must_stay(step)); });
    return std::move(cuts_);
  }

  std::vector<Cut> simplifications() {
    remove_keys("", scenario_.source, "waive");
    remove_keys("/cluster", scenario_.cluster, "brokers proxies");
    for (const char* kind : {"topics", "groups"}) {
      const JsonObject& named = members(scenario_.cluster, kind);
      for (const auto& [name, settings] : named) {
        const std::string pointer = fmt::format("/cluster/{}/{}", kind, std::string_view(name));
        // A fault or a stall must not come from a topic that is gone.
        add_removal(pointer, name != named.begin()->key() && !is_named_in_steps(name) && !name.starts_with("RMQ_SYS"));
        replace(pointer + "/queues", integer(settings, "queues") > 1, 1);
        remove_keys(pointer, settings, "max_retries");
      }
    }
    for (size_t index = 0; index < scenario_.faults.size(); ++index) {
      simplify_rule(fmt::format("/faults/{}", index), scenario_.faults[index]);
    }
    for_each_step([&](const Step& step, const std::string& pointer) { simplify_step(step, pointer); });
    return std::move(cuts_);
  }

 private:
  void for_each_step(const std::function<void(const Step&, const std::string&)>& visit) const {
    for (size_t index = 0; index < scenario_.steps.size(); ++index) {
      visit(scenario_.steps[index], fmt::format("/steps/{}", index));
      const auto* loop = scenario_.steps[index].get<Loop>();
      for (size_t inner = 0; loop != nullptr && inner < loop->steps.size(); ++inner) {
        visit(loop->steps[inner], fmt::format("/steps/{}/loop/{}", index, inner));
      }
    }
  }

  // Without these, any client would fail in the same way.
  bool must_stay(const Step& step) const {
    const bool is_about_invariant = find_invariant(check_) != nullptr;
    const auto is_target = [&](const Step& one) { return std::string(step_check_prefix) + one.name == check_; };
    const auto place = std::ranges::find(scenario_.steps, step.name, &Step::name);
    const bool follows_target =
        place != scenario_.steps.end() && std::any_of(scenario_.steps.begin(), place, is_target);
    const bool measures_process = check_ == "no-leak" || check_ == "exits-by-itself";
    const auto awaits_a_message = [&](const Step& one) {
      return is_target(one) &&
             (!one.inside.empty() || one.get<WaitFor>() != nullptr || one.get<ReceiveMessages>() != nullptr);
    };
    const bool gives_a_message = step.call == ApiCall::send || has(member(step.source, "server"), "inject");
    return is_target(step) || (!is_about_invariant && !follows_target && awaits_a_start(step)) ||
           (step.get<Settle>() != nullptr && ends_trouble_for_a_call(place)) ||
           (gives_a_message && !follows_target && std::ranges::any_of(scenario_.steps, awaits_a_message)) ||
           (!is_about_invariant && !follows_target &&
            (step.get<Settle>() != nullptr || step.get<UnblockCallbacks>() != nullptr)) ||
           (is_generated_check(check_) &&
            (step.get<StayQuiet>() != nullptr || step.call == ApiCall::close || step.call == ApiCall::start)) ||
           (measures_process &&
            (step.call == ApiCall::close || step.call == ApiCall::ack || step.get<Settle>() != nullptr));
  }

  // Later calls would otherwise come during the start.
  bool awaits_a_start(const Step& step) const {
    const auto* join = step.get<JoinStep>();
    return join != nullptr && std::ranges::any_of(flattened(scenario_.steps), [&](const Step* one) {
             return one->name == join->step && one->call == ApiCall::start;
           });
  }

  // A call that must succeed would otherwise meet the faults.
  bool ends_trouble_for_a_call(std::vector<Step>::const_iterator settle) const {
    const auto may_fail = [](const Step& one) { return one.may_fail; };
    const auto must_succeed = [](const Step& one) { return one.call && !one.may_fail; };
    const auto has_fault = [](const Step& one) { return has(member(one.source, "server"), "fault"); };
    return std::any_of(settle, scenario_.steps.end(), must_succeed) &&
           (!scenario_.faults.empty() || std::any_of(scenario_.steps.begin(), settle, has_fault) ||
            std::any_of(scenario_.steps.begin(), settle, may_fail));
  }

  bool is_named_in_steps(std::string_view name) const {
    return compact(member(scenario_.source, "steps")).find(name) != std::string::npos;
  }

  void add_removal(std::string pointer, bool is_allowed) {
    if (is_allowed) {
      cuts_.push_back({std::move(pointer), removed_mark});
    }
  }

  void replace(std::string pointer, bool is_simpler, Json value) {
    if (is_simpler) {
      cuts_.push_back({std::move(pointer), std::move(value)});
    }
  }

  void remove_keys(const std::string& pointer, const Json& object, std::string_view keys) {
    for (const std::string_view key : split(keys, ' ')) {
      add_removal(fmt::format("{}/{}", pointer, key), has(object, key));
    }
  }

  void simplify_rule(const std::string& pointer, const Json& rule) {
    const Json& actions = member(rule, "do");
    remove_keys(pointer, rule, "skip chance");
    replace(pointer + "/times", integer(rule, "times") > 1, 1);
    const bool fails_plainly = !has(actions, "store") && !has(actions, "delay_ms") && !is(rule, "on", "settings");
    replace(pointer + "/do", fails_plainly && !is(actions, "status", "SYSTEM_ERROR"),
            JsonObject{{"status", "SYSTEM_ERROR"}});
    replace(pointer + "/do", has(actions, "close") || has(actions, "reset"), JsonObject{{"drop", true}});
    remove_keys(pointer + "/do", actions, has(actions, "status") ? "remark" : "store");
  }

  void simplify_step(const Step& step, const std::string& pointer) {
    constexpr int64_t short_pause_ms = 300;
    const Json& written = scenario_.source.at_pointer(pointer);
    // A faulty client's repeats can meet a count that a correct client, given fewer messages, never would.
    remove_keys(pointer, written, step.get<Loop>() != nullptr ? "" : "count repeat");
    remove_keys(pointer + "/receive", member(written, "receive"),
                integer(member(written, "receive"), "count") > 1 ? "count" : "");
    remove_keys(pointer, written, is(written, "mode", "transaction") || is(written, "mode", "batch") ? "" : "mode");
    remove_keys(pointer, written,
                step.call == ApiCall::start && std::string(step_check_prefix) + step.name != check_ ? "may_fail" : "");
    remove_keys(pointer + "/send", member(written, "send"), "body_size tag keys properties");
    remove_keys(pointer + "/options", member(written, "options"),
                "batch_size max_retries shared_instance auto_commit threads trace broadcast orderly default_identity");
    replace(pointer + "/quiet_ms", integer(written, "quiet_ms") > 2 * short_pause_ms && !must_stay(step),
            short_pause_ms);
    for (size_t index = 0; index < items(written, "listener").size(); ++index) {
      const Json& rule = items(written, "listener")[index];
      const std::string rule_pointer = fmt::format("{}/listener/{}", pointer, index);
      add_removal(rule_pointer, !flag(rule, "hold"));
      remove_keys(rule_pointer, rule, has(rule, "do") ? "delay_ms" : "");
      replace(rule_pointer + "/times", integer(rule, "times") > 1, 1);
    }
    const Json& commands = member(written, "server");
    if (const JsonArray& messages = items(commands, "inject"); messages.size() > 1) {
      replace(pointer + "/server/inject", true, JsonArray{messages.front()});
      replace(pointer + "/server/inject", true, JsonArray{messages.back()});
    }
    if (member(commands, "fault").is_object()) {
      simplify_rule(pointer + "/server/fault", member(commands, "fault"));
    }
  }

  const Scenario& scenario_;
  const std::string& check_;
  std::vector<Cut> cuts_;
};

}  // namespace

Scenario with_names_pinned(const Scenario& scenario, const std::string& check) {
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
  return {scenario.id, source};
}

std::vector<Cut> removals_from(const Scenario& scenario, const std::string& check) {
  return CutFinder(scenario, check).removals();
}

std::vector<Cut> simplifications_of(const Scenario& scenario, const std::string& check) {
  return CutFinder(scenario, check).simplifications();
}

std::optional<Scenario> with_cuts(const Scenario& scenario, const std::vector<Cut>& cuts, const std::string& check) {
  Json source = scenario.source;
  std::vector<Cut> pending = cuts;
  while (!pending.empty()) {
    for (const Cut& cut : std::exchange(pending, {})) {
      if (std::error_code gone; Json* value = source.find_pointer(cut.pointer, gone)) {
        *value = cut.value;
      }
    }
    sweep(source);
    try {
      Scenario smaller(scenario.id, source);
      smaller.require_runnable();
      const auto is_target = [&](const Step* step) { return std::string(step_check_prefix) + step->name == check; };
      const bool has_target = check.starts_with(step_check_prefix)
                                  ? std::ranges::any_of(flattened(smaller.steps), is_target)
                                  : std::ranges::count(smaller.checks, check, &Check::name) ==
                                        std::ranges::count(scenario.checks, check, &Check::name);
      return has_target ? std::optional(std::move(smaller)) : std::nullopt;
    } catch (const ValueError& error) {
      // What depended on a removed step goes too.
      if (const std::string item = item_at(error.pointer()); !item.empty()) {
        pending.push_back({item, removed_mark});
      }
    }
  }
  return std::nullopt;
}

}  // namespace rmqconform::explore
