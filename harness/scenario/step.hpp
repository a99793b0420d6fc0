#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/checks/selector.hpp"

namespace rmqconform {

// A step that goes wrong is reported as a failed check of this name followed by its own.
constexpr std::string_view step_check_prefix = "step:";

// How a push listener answers the messages that match.
struct ListenerRule {
  Pattern where;
  Json source;
};

struct Step {
  std::string name;  // Its "as", or else its verb (for `start`, the kind), numbered from the second on.
  std::string verb;
  std::string client;  // The name of the client that it starts or calls; empty for the harness's own steps.
  std::string kind;    // That client's kind.
  std::string topic;   // That client's first topic, which is the default for its messages.
  Json source;         // With the defaults that depend on the scenario filled in.
  Pattern messages;    // The received messages that it acts on or waits for.
  Selector awaited;
  std::vector<ListenerRule> listener;

  const Json& argument() const { return member(source, verb); }
};

// Throws ValueError. Adds the step and its client to the names in `context`.
Step read_step(const Json& source, const std::vector<Step>& earlier, const Json& cluster, ReadingContext& context);
std::vector<std::string> capabilities_for(const Step& step);

}  // namespace rmqconform
