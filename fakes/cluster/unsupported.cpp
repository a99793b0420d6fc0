// What a server version lacks of all that descriptions, commands and scenarios can ask for.
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "fakes/cluster/cluster.hpp"
#include "fakes/wire/operations.hpp"
#include "fakes/wire/status.hpp"

namespace rmqconform {
namespace {

constexpr std::string_view lite_feature = "lite topics";
constexpr std::string_view pop_feature = "POP consumption";
constexpr std::string_view priority_feature = "message priorities";
constexpr std::string_view proxy_feature = "gRPC proxy";
constexpr std::string_view timer_feature = "delivery at a given time (only delay levels)";

struct CapabilityNeed {
  std::string_view capability;
  std::string_view feature;
};

constexpr auto capabilities_new_in_5 = std::to_array<CapabilityNeed>({
    {"delay_time", timer_feature},
    {"grpc", proxy_feature},
    {"lite_push", lite_feature},
    {"lite_send", lite_feature},
    {"lite_simple", lite_feature},
    {"pop", pop_feature},
    {"priority", priority_feature},
    {"recall", "recall of delayed messages"},
    {"simple", proxy_feature},
});

struct ArgumentNeed {
  std::string_view command;
  std::string_view argument;
  std::string_view value;  // Empty for any value but false.
  std::string_view feature;
};

constexpr auto arguments_new_in_5 = std::to_array<ArgumentNeed>({
    {"group", "lite_parent", "", lite_feature},
    {"group", "pop", "", pop_feature},
    {"inject", "deliver_at_ms", "", timer_feature},
    {"inject", "lite_topic", "", lite_feature},
    {"inject", "priority", "", priority_feature},
    {"push", "op", "reconnect", proxy_feature},
    {"push", "op", "settings", proxy_feature},
    {"push", "op", "stack_trace", proxy_feature},
    {"push", "op", "unsubscribe_lite", lite_feature},
    {"set_offset", "notify", "", "offset reset on the broker (push reset_offset to the clients instead)"},
    {"topic", "type", "lite", lite_feature},
    {"topic", "type", "priority", priority_feature},
});

std::string lacking(ServerVersion server, std::string_view feature) {
  return fmt::format("RocketMQ {} has no {}", name_of(server), feature);
}

std::string unsupported_rule(ServerVersion server, const Json& rule) {
  const JsonArray operations = as_list(member(rule, "on"));
  if (std::ranges::none_of(operations,
                           [&](const Json& name) {
                             return as_text(name) == "*" || wire::server_has_operation(server, as_text(name));
                           }) &&
      !operations.empty()) {
    return lacking(server, fmt::format("request \"{}\"", as_text(operations.front())));
  }
  const Json& actions = member(rule, "do");
  if (const wire::Status* status = wire::find_status(text(actions, "status"));
      status != nullptr && !wire::server_has_status(server, *status)) {
    return lacking(server, fmt::format("status {}", status->name));
  }
  for (const Json& command : items(actions, "commands")) {
    const auto& [name, arguments] = *command.as_object().begin();
    if (std::string cause = unsupported_command(server, name, arguments); !cause.empty()) {
      return cause;
    }
  }
  return unsupported_command(server, "push", member(actions, "push"));
}

}  // namespace

std::string unsupported_capability(ServerVersion server, std::string_view capability) {
  const auto* found = std::ranges::find(capabilities_new_in_5, capability, &CapabilityNeed::capability);
  return server == ServerVersion::v4_9 && found != capabilities_new_in_5.end() ? lacking(server, found->feature) : "";
}

std::string unsupported_command(ServerVersion server, std::string_view name, const Json& arguments) {
  if (name == "fault") {
    return unsupported_rule(server, arguments);
  }
  for (const ArgumentNeed& need : arguments_new_in_5) {
    const Json& given = member(arguments, need.argument);
    if (server == ServerVersion::v4_9 && need.command == name &&
        (need.value.empty() ? !given.is_null() && given != Json(false) : as_text(given) == need.value)) {
      return lacking(server, need.feature);
    }
  }
  return {};
}

std::string unsupported_description(ServerVersion server, const Json& description) {
  if (has(description, "server") && server_of(description) != server) {
    return fmt::format("it is written for RocketMQ {}", name_of(server_of(description)));
  }
  for (const auto& [table, command] : {std::pair{"topics", "topic"}, {"groups", "group"}}) {
    for (const auto& entry : members(description, table)) {
      if (std::string cause = unsupported_command(server, command, entry.value()); !cause.empty()) {
        return cause;
      }
    }
  }
  return {};
}

}  // namespace rmqconform
