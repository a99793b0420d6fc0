#include "fakes/cluster/cluster_commands.hpp"

#include <algorithm>
#include <array>

#include "base/errors.hpp"
#include "base/schema.hpp"
#include "base/text.hpp"
#include "fakes/commands/fake_servers.hpp"

namespace rmqconform {
namespace {

std::optional<std::string> rule_id_in(const Json& arguments) {
  return has(arguments, "id") ? std::optional(text(arguments, "id")) : std::nullopt;
}

Json add_fault(const ClusterParts& parts, const Json& arguments) {
  return JsonObject{{"id", parts.tap.rules.add(arguments, faults::Side::fault)}};
}

Json release_held(const ClusterParts& parts, const Json& arguments) {
  parts.tap.rules.require(rule_id_in(arguments));
  return JsonObject{{"released", parts.tap.pauses.release(rule_id_in(arguments))}};
}

Json lift_faults(const ClusterParts& parts, const Json& arguments) {
  parts.tap.rules.lift(rule_id_in(arguments));
  return JsonObject();
}

Json clear_faults(const ClusterParts& parts, const Json& arguments) {
  parts.tap.rules.remove(rule_id_in(arguments));
  parts.tap.pauses.release(rule_id_in(arguments));
  return JsonObject();
}

Json advance_clock(const ClusterParts& parts, const Json& arguments) {
  parts.clock.advance(integer(arguments, "ms"));
  return JsonObject{{"now_ms", parts.clock.timeline().now()}};
}

template <auto... Actions>
Json on_nodes(const ClusterParts& parts, const Json& arguments) {
  ((parts.servers.*Actions)(arguments, parts.tap), ...);
  return JsonObject();
}

Json reset_cluster(const ClusterParts& parts, const Json& /*arguments*/) {
  // Held requests go first, so that their clients get an answer and they cannot change the new state.
  clear_faults(parts, JsonObject());
  parts.tap.close_silenced();
  parts.tap.back_end.command("reset", JsonObject{{"clock_went_back", parts.clock.restore()}});
  parts.servers.start_all(parts.tap);
  parts.tap.journal.clear();
  return JsonObject();
}

struct ClusterCommand {
  std::string_view name;
  Json (*run)(const ClusterParts&, const Json&);
};

constexpr auto cluster_commands = std::to_array<ClusterCommand>({
    {"advance", advance_clock},
    {"black_hole", on_nodes<&Servers::black_hole>},
    {"clear_faults", clear_faults},
    {"connections", [](const ClusterParts& parts, const Json&) -> Json { return parts.servers.connections(); }},
    {"fault", add_fault},
    {"faults", [](const ClusterParts& parts, const Json&) -> Json { return parts.tap.rules.list(); }},
    {"lift", lift_faults},
    {"nodes", [](const ClusterParts& parts, const Json&) -> Json { return parts.servers.list(); }},
    {"release", release_held},
    {"reset", reset_cluster},
    {"restart", on_nodes<&Servers::stop, &Servers::start>},
    {"start", on_nodes<&Servers::start>},
    {"stop", on_nodes<&Servers::stop>},
});

}  // namespace

Json run_command(const ClusterParts& parts, std::string_view name, const Json& arguments) {
  const auto* found = std::ranges::find(cluster_commands, name, &ClusterCommand::name);
  return found != cluster_commands.end() ? found->run(parts, arguments) : parts.tap.back_end.command(name, arguments);
}

const std::vector<std::string>& command_names() {
  static const auto names = [] {
    std::vector<std::string> all = commands::names();
    all.emplace_back("messages");  // Cluster::command() runs it, in steps.
    for (const ClusterCommand& command : cluster_commands) {
      all.emplace_back(command.name);
    }
    std::ranges::sort(all);
    return all;
  }();
  return names;
}

void check_command(std::string_view name, const Json& arguments) {
  if (std::ranges::find(command_names(), name) == command_names().end()) {
    throw ValueError("", unknown_name("command", name, command_names()));
  }
  const Json none = JsonObject();
  const Json& given = arguments.is_null() ? none : arguments;
  if (name == "fault") {
    const faults::Rule checked(given, faults::Side::fault);
  } else {
    check_schema(given, "cluster.schema.json#/definitions/" + std::string(name));
  }
}

void check_mutant(const Json& rule) {
  const faults::Rule checked(rule, faults::Side::mutant);
}

}  // namespace rmqconform
