#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "harness/checks/selector.hpp"

// A scenario's steps, as they were read. docs/reference/scenarios.md has the syntax.
namespace rmqconform {

constexpr std::string_view main_process = "main";
// Runs the second client of `run --with`. Without one, it is the main process.
constexpr std::string_view peer_process = "peer";

// How a push listener answers the messages that match.
struct ListenerRule {
  Pattern where;
  int64_t times = INT64_MAX;
  std::string outcome = "ok";
  int64_t accept = 1;
  int64_t suspend_ms = 1000;
  std::optional<int64_t> delay_ms;
  bool holds = false;
};

struct Subscription {
  std::string topic;
  std::string expression = "*";
  bool is_sql = false;
};

struct StartClient {
  std::string group;
  std::vector<std::string> topics;
  std::vector<Subscription> subscriptions;
  std::vector<ListenerRule> listener;
  std::string check_back;
  int64_t check_back_ms = 0;
  bool names_all_proxies = false;
  JsonObject options;  // For the driver. What the harness needs of them follows.
  JsonObject timers;
  bool is_bulk = false;
  bool is_traced = false;
  bool is_ordered = false;
  bool is_broadcast = false;
  bool starts_from_first = false;
  bool has_default_identity = false;
};

// `send` and `request`. In the texts of a step's arguments, {n} is still to be filled in.
struct SendMessages {
  JsonArray messages;
  SendMode mode = SendMode::sync;
  std::string resolution;
  bool reuses_message = false;
  bool holds_callback = false;
};
struct SendMany {
  std::string tag;
  std::optional<int64_t> ordered_groups;  // How many message groups are each sent in order.
  JsonObject arguments;
};
struct ReceiveMessages {
  int64_t count = 1;
  Pattern until;
  JsonObject arguments;
};
// `ack`, `change_invisible` and `reply`.
struct ActOnReceived {
  Pattern messages;
  JsonObject arguments;
};
struct EditHeldMessages {
  JsonObject changes;
};
struct RecallSent {
  std::string step;
};
// A call whose arguments go to the driver as they are.
struct PlainCall {
  JsonObject arguments;
};
struct RunCommands {
  std::vector<std::pair<std::string, Json>> commands;
};
struct WaitFor {
  Selector selector;
  size_t count = 1;
};
struct StayQuiet {
  int64_t duration_ms = 0;
};
struct MeasureIdle {
  int64_t duration_ms = 0;
};
struct JoinStep {
  std::string step;
};
struct UnblockCallbacks {};
struct Settle {};
struct EndProcess {
  bool is_killed = false;
};
struct Step;
struct Loop {
  std::vector<Step> steps;
  bool measures_leaks = false;
  std::vector<std::string> known_leaks;
};

using StepAction = std::variant<PlainCall, StartClient, SendMessages, SendMany, ReceiveMessages, ActOnReceived,
                                EditHeldMessages, RecallSent, RunCommands, WaitFor, StayQuiet, MeasureIdle, JoinStep,
                                UnblockCallbacks, Settle, EndProcess, Loop>;

struct Step {
  std::string name;  // Its "as", or else its verb (for `start`, the kind), numbered from the second on.
  std::string verb;
  std::optional<ApiCall> call;
  StepAction action;
  // The client that it starts or calls, if any.
  std::string client;
  ClientKind kind = ClientKind::producer;
  std::string topic;  // That client's first topic, which is the default for its messages.
  std::string process{main_process};
  std::vector<std::string> needs;  // Capabilities that its process must have.

  bool may_fail = false;
  bool retries = false;
  bool in_background = false;
  int64_t repeat = 1;
  std::optional<int64_t> within_ms;
  std::optional<int64_t> at_most_ms;
  std::string if_ok;
  std::string if_failed;
  std::string inside;  // The client in whose held callback it runs.
  std::vector<std::string> when;

  Json source;  // With the defaults that depend on the scenario filled in, for writing it out again.

  template <class Action>
  const Action* get() const {
    return std::get_if<Action>(&action);
  }
  const Json& argument() const { return member(source, verb); }
};

// Throws ValueError. Adds the steps and their clients to the names in `context`.
std::vector<Step> read_steps(const JsonArray& source, const Json& cluster, ReadingContext& context);
// In order, with the steps of each loop after the loop itself.
std::vector<const Step*> flattened(const std::vector<Step>& steps);

Subscription read_subscription(const Json& source);
// The capabilities that a step implies.
std::vector<std::string> capabilities_for(const Step& step);

}  // namespace rmqconform
