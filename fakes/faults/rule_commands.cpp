#include "fakes/faults/rule_commands.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/errors.hpp"
#include "base/schema.hpp"
#include "base/text.hpp"
#include "fakes/faults/tap.hpp"
#include "fakes/journal/fields.hpp"

namespace rmqconform::faults {
namespace {

// The field that an argument such as "{group}" stands for. Empty for any other argument.
std::string_view placeholder_in(const Json& argument) {
  const std::string_view written = as_text(argument);
  const bool has_braces = written.starts_with('{') && written.ends_with('}');
  const std::string_view path = has_braces ? written.substr(1, written.size() - 2) : "";
  return path.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_.") == std::string_view::npos ? path : "";
}

Json filled_in(const Json& arguments, const Json& request) {
  JsonObject filled = arguments.as_object();
  for (auto& argument : filled) {
    if (const std::string_view path = placeholder_in(argument.value()); !path.empty()) {
      const std::vector<const Json*> values = values_at(request, path);
      if (values.empty()) {
        throw ValueError("", fmt::format("the request has no \"{}\"", path));
      }
      argument.value() = *values.front();
    }
  }
  return filled;
}

struct CommandRun {
  Tap& tap;
  std::string rule_id;
  JsonArray commands;
  Json request;
  size_t next = 0;

  void continue_after(int64_t delay_ms) const {
    tap.pauses.add(rule_id, delay_ms, [run = *this]() mutable { run.run_until_wait(); });
  }

  void run_until_wait() {
    while (next < commands.size()) {
      const auto& [name, arguments] = *commands[next++].as_object().begin();
      if (name != "wait_ms") {
        run_one(name, arguments);
      } else if (tap.rules.contains(rule_id)) {  // A rule that was removed finishes at once.
        continue_after(as_integer(arguments));
        return;
      }
    }
  }

  void run_one(std::string_view name, const Json& arguments) const {
    try {
      tap.run_command(name, filled_in(arguments, request));
    } catch (const std::exception& error) {
      tap.note_internal_error(fmt::format("rule {} could not run {}: {}", rule_id, name, error.what()));
    }
  }
};

void check_one_command(std::string_view name, const Json& arguments) {
  // Not those that only list, nor those that would run inside a timer of the clock that they change.
  static const std::vector<std::string> allowed = {
      "black_hole", "broker", "delete_topic", "end_invisibility", "forget",  "group",   "inject",
      "lift",       "member", "push",         "redeliver",        "release", "restart", "set_offset",
      "start",      "stop",   "topic",        "wait_ms"};
  if (std::ranges::count(allowed, name) == 0) {
    throw ValueError("", fmt::format("a rule cannot run \"{}\"; it can run: {}", printable(name), join(allowed, ", ")));
  }
  if (name == "wait_ms") {
    check_schema(arguments, "rule.schema.json#/definitions/count");
    return;
  }
  check_schema(arguments, fmt::format("cluster.schema.json#/definitions/{}", name));
  for (const auto& argument : arguments.as_object()) {
    if (const std::string_view path = placeholder_in(argument.value()); !path.empty()) {
      within(fmt::format("/{}", std::string_view(argument.key())), [&] { check_field_path(path); });
    }
  }
}

}  // namespace

void check_commands(const Json& commands) {
  for (size_t index = 0; const Json& command : commands.as_array()) {
    const auto& only = *command.as_object().begin();
    within(fmt::format("/{}/{}", index++, std::string_view(only.key())),
           [&] { check_one_command(only.key(), only.value()); });
  }
}

void start_commands(Tap& tap, const Rule& rule, const Exchange& exchange) {
  // We may be inside the back end or a connection's handler, which must return first.
  CommandRun{tap, rule.id, rule.actions.commands.as_array(), describe(exchange)}.continue_after(0);
}

}  // namespace rmqconform::faults
