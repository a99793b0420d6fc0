#include "harness/cli/exec_chaos.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "harness/explore/fault_generator.hpp"

namespace rmqconform::cli {
namespace {

using explore::FaultGenerator;
using explore::PossibleFault;

constexpr int64_t last_faulted_request = 10'000'000;
// Every client gives up a send after three attempts, so this many refusals reach the application.
constexpr int64_t longest_busy_spell = 3;

struct KindInWords {
  std::string_view kind;
  std::string_view words;
};

constexpr auto kinds_in_words = std::to_array<KindInWords>({
    {"busy", "the broker refused sends as busy"},
    {"lost-reply", "a send was stored, but its reply was lost"},
    {"not-flushed", "a send was stored, and answered as not flushed"},
    {"late-route", "a route came late"},
    {"restart", "the broker restarted"},
    {"rebalance", "another member joined the group, and left again"},
    {"redelivery", "a message was delivered again"},
});

struct ChaosTarget {
  std::string_view operation;
  std::string_view kinds;
  int64_t least_gap;  // Requests between two faults. After a failed send, a retry must get through.
};

constexpr auto chaos_targets = std::to_array<ChaosTarget>({
    {"send", "busy lost-reply not-flushed restart", 1},
    {"receive", "redelivery rebalance restart", 0},
    {"route", "late-route", 2},
});

// The generator's faults that a careful program always recovers from, and those that take a cluster command.
std::vector<PossibleFault> passing_faults() {
  constexpr int64_t longest_route_delay_ms = 1000;  // A client may fail to start if its first route times out.
  // Both protocols have the ones that we choose from.
  std::vector<PossibleFault> faults = explore::possible_faults(wire::Protocol::remoting);
  for (PossibleFault& fault : faults) {
    if (fault.kind == "slow" && integer(fault.actions, "delay_ms") <= longest_route_delay_ms) {
      fault.kind = "late-route";
    }
  }
  const auto add = [&](const char* operation, std::string_view kind, std::string_view actions) {
    faults.push_back({operation, kind, parse_json(actions).as_object()});
  };
  add("send", "restart", R"({"drop": true, "commands": [{"restart": {"node": "{node}"}}]})");
  add("send", "restart", R"({"store": true, "drop": true, "commands": [{"restart": {"node": "{node}"}}]})");
  add("receive", "restart", R"({"commands": [{"restart": {"node": "{node}"}}]})");
  add("receive", "redelivery",
      R"({"commands": [{"redeliver": {"group": "{group}", "topic": "{topic}", "id": "{messages.message_id}"}}]})");
  // Members are sorted by id, so this one takes the first queues.
  add("receive", "rebalance", R"({"commands": [
        {"member": {"group": "{group}", "client_id": "0.0.0.0@chaos"}}, {"wait_ms": 500},
        {"member": {"group": "{group}", "client_id": "0.0.0.0@chaos", "present": false}}]})");
  return faults;
}

JsonObject chaos_rule(const PossibleFault& fault, int64_t skip, int64_t times) {
  JsonObject where;
  if (fault.operation == "receive") {
    where["messages"] = JsonObject{{"present", true}};
  }
  // A gRPC client takes no part in a rebalance, and is not connected to the broker.
  if (fault.kind == "rebalance" || fault.kind == "restart") {
    where["protocol"] = "remoting";
  }
  JsonObject rule{{"id", fmt::format("{}-at-{}-{}", fault.kind, fault.operation, skip + 1)}, {"on", fault.operation}};
  if (!where.empty()) {
    rule["where"] = std::move(where);
  }
  rule.insert({{"skip", skip}, {"times", times}, {"optional", true}, {"permanent", true}, {"do", fault.actions}});
  return rule;
}

// When a broker restarts, the proxy stays up and fails the current call.
JsonObject restart_behind_proxy(JsonObject rule) {
  JsonObject actions{{"status", "SYSTEM_ERROR"}};
  if (flag(rule["do"], "store")) {
    actions["store"] = true;
  }
  rule["id"] = fmt::format("restart-at-grpc-{}-{}", as_text(rule["on"]), as_integer(rule["skip"]) + 1);
  rule["where"] = JsonObject{{"protocol", "grpc"}};
  rule["do"] = std::move(actions);
  return rule;
}

void add_chaos_rules(JsonArray& rules, const ChaosTarget& target, std::vector<std::string> kinds, uint64_t seed) {
  Random random(Random(seed).next() + rules.size());
  FaultGenerator generator(passing_faults());
  // The first fault follows the seed, so a few seeds in a row show every kind to a program that sends one message.
  std::swap(kinds.front(), kinds[seed % kinds.size()]);
  for (int64_t position = 0; position < last_faulted_request; random.shuffle(kinds)) {
    for (const std::string& kind : kinds) {
      const PossibleFault& fault = *generator.choose(random, {std::string(target.operation)}, {kind});
      const int64_t times = kind == "busy" ? longest_busy_spell : 1;
      rules.push_back(chaos_rule(fault, position, times));
      if (kind == "restart") {
        rules.push_back(restart_behind_proxy(rules.back().as_object()));
      }
      position += times + target.least_gap + random.between(0, position);
    }
  }
}

}  // namespace

std::vector<std::string> chaos_kinds() {
  std::vector<std::string> names;
  std::ranges::transform(kinds_in_words, std::back_inserter(names),
                         [](const KindInWords& row) { return std::string(row.kind); });
  return names;
}

std::string_view chaos_rule_in_words(std::string_view id) {
  const auto* found = std::ranges::find(kinds_in_words, id.substr(0, id.find("-at-")), &KindInWords::kind);
  return found == kinds_in_words.end() ? "" : found->words;
}

std::vector<std::string> chaos_kinds_in(std::string_view list) {
  std::vector<std::string> kinds;
  for (const std::string_view kind : split(list, ',')) {
    if (std::ranges::count(chaos_kinds(), kind) == 0) {
      throw UserError(
          fmt::format("--chaos has no kind \"{}\"; choose from: {}", printable(kind), join(chaos_kinds(), ", ")));
    }
    kinds.emplace_back(kind);
  }
  return kinds.empty() ? chaos_kinds() : kinds;
}

JsonArray chaos_rules(uint64_t seed, const std::vector<std::string>& kinds) {
  JsonArray rules;
  for (const ChaosTarget& target : chaos_targets) {
    std::vector<std::string> chosen;
    for (const std::string_view kind : split(target.kinds, ' ')) {
      chosen.insert(chosen.end(), std::ranges::count(kinds, kind) > 0 ? 1 : 0, std::string(kind));
    }
    if (!chosen.empty()) {
      add_chaos_rules(rules, target, std::move(chosen), seed);
    }
  }
  return rules;
}

}  // namespace rmqconform::cli
