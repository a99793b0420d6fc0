#include "fakes/cluster/cluster_commands.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/schema.hpp"
#include "base/text.hpp"

namespace rmqconform {
namespace {

std::optional<std::string> rule_id_in(const Json& arguments) {
  return has(arguments, "id") ? std::optional(text(arguments, "id")) : std::nullopt;
}

void reset_cluster(const ClusterParts& parts) {
  // Whatever is held goes first, so that its client gets an answer and it cannot land in the fresh state.
  parts.tap.rules.remove(std::nullopt);
  parts.tap.pauses.release(std::nullopt);
  parts.tap.close_silenced();
  parts.tap.back_end.command("reset", JsonObject());
  parts.servers.start_all(parts.tap);
  parts.tap.journal.clear();
}

}  // namespace

Json run_command(const ClusterParts& parts, std::string_view name, const Json& arguments) {
  faults::Tap& tap = parts.tap;
  if (name == "fault") {
    return JsonObject{{"id", tap.rules.add(arguments, faults::Side::fault)}};
  }
  if (name == "faults") {
    return tap.rules.list();
  }
  if (name == "release") {
    tap.rules.require(rule_id_in(arguments));
    return JsonObject{{"released", tap.pauses.release(rule_id_in(arguments))}};
  }
  if (name == "nodes") {
    return parts.servers.list();
  }
  if (name == "advance") {
    parts.clock.advance(integer(arguments, "ms"));
    return JsonObject{{"now_ms", parts.clock.timeline().now()}};
  }

  if (name == "lift") {
    tap.rules.lift(rule_id_in(arguments));
  } else if (name == "clear_faults") {
    tap.rules.remove(rule_id_in(arguments));
    tap.pauses.release(rule_id_in(arguments));
  } else if (name == "stop") {
    parts.servers.stop(arguments, tap);
  } else if (name == "start") {
    parts.servers.start(arguments, tap);
  } else if (name == "restart") {
    parts.servers.stop(arguments, tap);
    parts.servers.start(arguments, tap);
  } else if (name == "black_hole") {
    parts.servers.black_hole(arguments, tap);
  } else if (name == "reset") {
    reset_cluster(parts);
  } else {
    return tap.back_end.command(name, arguments);
  }
  return JsonObject();
}

const std::vector<std::string>& command_names() {
  static const std::vector<std::string> names = {
      "advance", "black_hole", "broker",  "clear_faults", "delete_topic", "fault", "faults",  "forget",
      "group",   "inject",     "lift",    "member",       "messages",     "nodes", "offsets", "push",
      "release", "reset",      "restart", "set_offset",   "start",        "stop",  "topic"};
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
