#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "base/errors.hpp"
#include "base/schema.hpp"
#include "base/text.hpp"
#include "fakes/cluster/cluster.hpp"
#include "harness/checks/check.hpp"
#include "harness/scenario/step.hpp"

namespace rmqconform {
namespace {

std::optional<int64_t> optional_integer(const Json& object, std::string_view key) {
  return has(object, key) ? std::optional(integer(object, key)) : std::nullopt;
}

class StepReader {
 public:
  StepReader(const Json& cluster, ReadingContext& context) : cluster_(cluster), context_(context) {}

  std::vector<Step> read_all(const JsonArray& sources) {
    std::vector<Step> steps;
    for (const Json& source : sources) {
      within(fmt::format("/{}", steps.size()), [&] { steps.push_back(read(source)); });
    }
    return steps;
  }

 private:
  // A new kind of step needs a row here, its keys in scenario.schema.json, and a case in StepPlayer.
  struct Verb {
    std::string_view name;
    std::string_view kinds;  // The clients that it can act on; empty for a step that needs none.
    StepAction (StepReader::*read)(Step&);
  };

  static const Verb& verb_of(const Json& source) {
    constexpr std::string_view simple_kinds = "simple lite_simple";
    constexpr std::string_view lite_kinds = "lite_push lite_simple";
    static constexpr auto verbs = std::to_array<Verb>({
        {"start", "", &StepReader::read_start},
        {"close", client_kind_list, &StepReader::read_call},
        {"send", "producer", &StepReader::read_send},
        {"request", "producer", &StepReader::read_send},
        {"send_many", "producer", &StepReader::read_send_many},
        {"recall", "producer", &StepReader::read_recall},
        {"reply", "producer", &StepReader::read_act_on_received},
        {"queues", "producer pull", &StepReader::read_call},
        {"receive", "simple lite_simple pull", &StepReader::read_receive},
        {"drain", "push lite_push simple lite_simple pull", &StepReader::read_call},
        {"ack", simple_kinds, &StepReader::read_act_on_received},
        {"change_invisible", simple_kinds, &StepReader::read_act_on_received},
        {"commit", "pull", &StepReader::read_call},
        {"seek", "pull", &StepReader::read_call},
        {"pause", "push pull", &StepReader::read_call},
        {"resume", "push pull", &StepReader::read_call},
        {"subscribe", "push simple pull", &StepReader::read_call},
        {"unsubscribe", "push simple pull", &StepReader::read_call},
        {"subscribe_lite", lite_kinds, &StepReader::read_call},
        {"unsubscribe_lite", lite_kinds, &StepReader::read_call},
        {"edit", "push lite_push simple lite_simple pull", &StepReader::read_edit},
        {"unblock", "push lite_push producer", &StepReader::read_bare<UnblockCallbacks>},
        {"server", "", &StepReader::read_commands},
        {"wait", "", &StepReader::read_wait},
        {"quiet_ms", "", &StepReader::read_duration<StayQuiet>},
        {"idle_ms", "", &StepReader::read_duration<MeasureIdle>},
        {"join", "", &StepReader::read_join},
        {"settle", "", &StepReader::read_bare<Settle>},
        {"exit", "", &StepReader::read_end_of_process},
        {"kill", "", &StepReader::read_end_of_process},
        {"loop", "", &StepReader::read_loop},
    });
    const auto is_used = [&](const Verb& verb) { return has(source, verb.name); };
    if (std::ranges::count_if(verbs, is_used) != 1) {
      throw ValueError("", R"(a step does exactly one thing, such as "start", "send", "server" or "wait")");
    }
    return *std::ranges::find_if(verbs, is_used);
  }

  Step read(const Json& source) {
    const Verb& verb = verb_of(source);
    Step step{.name = unique_name(source, text(source, "start", verb.name)),
              .verb = std::string(verb.name),
              .call = api_calls.find(verb.name),
              .may_fail = flag(source, "may_fail"),
              .retries = flag(source, "retry"),
              .in_background = flag(source, "background"),
              .repeat = integer(source, "repeat", 1),
              .within_ms = optional_integer(source, "within_ms"),
              .at_most_ms = optional_integer(source, "at_most_ms"),
              .if_ok = earlier_step_at(source, "if_ok"),
              .if_failed = earlier_step_at(source, "if_failed"),
              .inside = text(source, "inside"),
              .when = names_in(member(source, "when")),
              .source = source};
    context_.steps.push_back({step.name, step.call});
    if (!verb.kinds.empty()) {
      bind_to_client(step, verb);
    }
    check_inside(step);
    step.action = (this->*verb.read)(step);
    step.needs = capabilities_for(step);
    earlier_.push_back(step);
    return step;
  }

  std::string unique_name(const Json& source, const std::string& stem) const {
    const auto is_taken = [&](const std::string& name) {
      return std::ranges::count(context_.steps, name, &ReadingContext::NamedStep::name) > 0;
    };
    std::string name = text(source, "as", stem);
    if (has(source, "as") && is_taken(name)) {
      throw ValueError("/as", fmt::format("an earlier step is named \"{}\" too", name));
    }
    for (int number = 2; is_taken(name); ++number) {
      name = fmt::format("{}-{}", stem, number);
    }
    return name;
  }

  std::string earlier_step_at(const Json& source, const std::string& key) const {
    std::string name = text(source, key);
    if (has(source, key) && std::ranges::count(earlier_, name, &Step::name) == 0) {
      throw ValueError("/" + key, unknown_name("earlier step", name, context_.step_names()));
    }
    return name;
  }

  std::string first_key_of(std::string_view key, std::string_view fallback) const {
    const JsonObject& named = members(cluster_, key);
    return std::string(named.empty() ? fallback : std::string_view(named.begin()->key()));
  }

  const Step* latest_start(const std::function<bool(const Step&)>& fits) const {
    const auto found = std::find_if(earlier_.rbegin(), earlier_.rend(),
                                    [&](const Step& one) { return one.call == ApiCall::start && fits(one); });
    return found == earlier_.rend() ? nullptr : &*found;
  }

  void bind_to_client(Step& step, const Verb& verb) const {
    const auto kinds = split(verb.kinds, ' ');
    const Step* start = latest_start([&](const Step& other) {
      // Producers have callbacks too, but `unblock` alone means a listener.
      const bool needs_its_name = verb.name == "unblock" && other.kind == ClientKind::producer;
      return std::ranges::count(kinds, client_kinds.of(other.kind)) > 0 &&
             other.client == text(step.source, "by", needs_its_name ? "" : other.client);
    });
    if (start == nullptr) {
      const std::string named = has(step.source, "by") ? fmt::format(" named \"{}\"", text(step.source, "by")) : "";
      throw ValueError("", fmt::format("\"{}\" needs an earlier step that starts a {} client{}", verb.name,
                                       fmt::join(kinds, " or "), named));
    }
    std::tie(step.client, step.kind, step.topic, step.process) =
        std::tie(start->client, start->kind, start->topic, start->process);
  }

  void check_inside(const Step& step) const {
    if (step.inside.empty()) {
      return;
    }
    const Step* host = latest_start([&](const Step& other) { return other.client == step.inside; });
    if (host == nullptr || (!has_listener(host->kind) && host->kind != ClientKind::producer)) {
      throw ValueError("/inside", "this must name an earlier push consumer or producer");
    }
    if (!step.call || host->process != step.process) {
      throw ValueError("/inside", "only a call on a client of the same process can run inside a callback");
    }
  }

  template <class Action>
  StepAction read_bare(Step& /*step*/) {
    return Action{};
  }

  template <class Action>
  StepAction read_duration(Step& step) {
    return Action{as_integer(step.argument())};
  }

  FieldScope delivery_scope() const { return context_.scoped(event_scope({"delivered"})); }

  ListenerRule read_listener_rule(const Json& source) {
    const ListenerRule usual;
    return {.where = context_.pattern(source, "where", delivery_scope()),
            .times = integer(source, "times", usual.times),
            .outcome = text(source, "do", usual.outcome),
            .accept = integer(source, "accept", usual.accept),
            .suspend_ms = integer(source, "suspend_ms", usual.suspend_ms),
            .delay_ms = optional_integer(source, "delay_ms"),
            .holds = flag(source, "hold")};
  }

  StepAction read_start(Step& step) {
    JsonObject& source = step.source.as_object();
    step.kind = *client_kinds.find(text(source, "start"));
    step.client = text(source, "by", step.name);
    step.process = text(source, "process", main_process);
    context_.clients[step.client] = step.kind;
    const std::string usual_topic = first_key_of("topics", "Orders");
    source.emplace("topic", usual_topic);
    source.emplace("group", step.kind == ClientKind::producer ? "Producers" : first_key_of("groups", "Consumers"));

    const Json& options = member(step.source, "options");
    const bool has_fifo_group = flag(member(member(cluster_, "groups"), text(source, "group")), "fifo");
    StartClient start{.group = text(source, "group"),
                      .topics = names_in(member(source, "topic")),
                      .check_back = text(source, "check_back", "commit"),
                      .check_back_ms = integer(source, "check_back_ms"),
                      .names_all_proxies = flag(source, "all_proxies"),
                      .options = members(step.source, "options"),
                      .timers = members(step.source, "timers"),
                      .is_bulk = flag(options, "bulk"),
                      .is_traced = flag(options, "trace"),
                      .is_ordered = has_listener(step.kind) && (flag(options, "orderly") || has_fifo_group),
                      .is_broadcast = flag(options, "broadcast"),
                      .starts_from_first = is(options, "from", "first") || flag(source, "reads_all"),
                      .has_default_identity = flag(options, "default_identity")};
    step.topic = start.topics.empty() ? usual_topic : start.topics.front();
    std::ranges::transform(items(step.source, "subscriptions"), std::back_inserter(start.subscriptions),
                           read_subscription);
    if (step.kind != ClientKind::producer && !source.contains("subscriptions")) {
      std::ranges::for_each(start.topics, [&](const std::string& topic) { start.subscriptions.push_back({topic}); });
    }
    for (const Json& rule : items(step.source, "listener")) {
      within(fmt::format("/listener/{}", start.listener.size()),
             [&] { start.listener.push_back(read_listener_rule(rule)); });
    }
    return start;
  }

  StepAction read_call(Step& step) {
    JsonObject arguments = step.argument().as_object();
    if (step.call == ApiCall::seek || step.call == ApiCall::queues || step.call == ApiCall::unsubscribe) {
      arguments.emplace("topic", step.topic);
    } else if (step.call == ApiCall::subscribe) {
      arguments.insert({{"expression", "*"}, {"filter", "tag"}});
    } else if (step.call == ApiCall::drain) {
      if (!latest_start([&](const Step& one) { return one.client == step.client; })->get<StartClient>()->is_bulk) {
        throw ValueError("/drain", R"(this needs a consumer with the option "bulk")");
      }
      arguments.insert({{"wait_ms", 300}, {"threads", 2}});
    }
    return PlainCall{std::move(arguments)};
  }

  StepAction read_send(Step& step) {
    SendMessages send{.messages = as_list(step.argument()),
                      .mode = *send_modes.find(text(step.source, "mode", "sync")),
                      .resolution = text(step.source, "resolve", "commit"),
                      .reuses_message = flag(step.source, "reuse"),
                      .holds_callback = flag(step.source, "hold_callback")};
    if (send.holds_callback &&
        (!step.in_background || (send.mode != SendMode::async && send.mode != SendMode::transaction))) {
      throw ValueError("/hold_callback", R"(this needs "background", and the mode "async" or "transaction")");
    }
    return send;
  }

  StepAction read_send_many(Step& step) {
    JsonObject arguments = step.argument().as_object();
    JsonObject message{{"topic", text(arguments, "topic", step.topic)}};
    if (arguments.contains("tag")) {
      message["tag"] = arguments["tag"];
    }
    arguments.erase("tag");
    arguments.erase("topic");
    arguments.insert({{"message", message}, {"threads", 4}, {"mode", "sync"}, {"first", 0}});
    return SendMany{text(message, "tag"),
                    is(arguments, "mode", "sync") ? optional_integer(arguments, "message_groups") : std::nullopt,
                    arguments};
  }

  StepAction read_recall(Step& step) { return RecallSent{earlier_step_at(step.source, "recall")}; }

  StepAction read_receive(Step& step) {
    ReceiveMessages receive{
        integer(step.argument(), "count", 1),
        within("/receive", [&] { return context_.pattern(step.argument(), "until", delivery_scope()); }),
        step.argument().as_object()};
    receive.arguments.erase("count");
    receive.arguments.erase("until");
    return receive;
  }

  StepAction read_act_on_received(Step& step) {
    ActOnReceived action{context_.pattern(step.source, step.verb, delivery_scope())};
    if (step.call == ApiCall::change_invisible) {
      action.arguments["invisible_ms"] = member(step.source, "invisible_ms");
    }
    return action;
  }

  StepAction read_edit(Step& step) {
    if (has_listener(step.kind) && step.inside != step.client) {
      throw ValueError("/edit",
                       fmt::format(R"(a listener edits its message while it runs; add "inside": "{}")", step.client));
    }
    return EditHeldMessages{step.argument().as_object()};
  }

  // One step may run a command several times.
  StepAction read_commands(Step& step) {
    RunCommands run;
    for (auto& command : step.source.at("server").as_object()) {
      const std::string name(command.key());
      const bool was_list = command.value().is_array();
      JsonArray runs = as_list(command.value());
      for (size_t index = 0; index < runs.size(); ++index) {
        if (name == "inject" && runs[index].is_object()) {
          runs[index].get_object().emplace("topic", first_key_of("topics", "Orders"));
        }
        within("/server/" + name + (was_list ? fmt::format("/{}", index) : ""),
               [&] { check_command(name, runs[index]); });
        run.commands.emplace_back(name, runs[index]);
      }
      command.value() = std::move(runs);
    }
    return run;
  }

  StepAction read_wait(Step& step) {
    return WaitFor{within("/wait", [&] { return Selector(step.argument(), context_); }),
                   static_cast<size_t>(integer(step.source, "count", 1))};
  }

  StepAction read_join(Step& step) {
    const std::string name = earlier_step_at(step.source, "join");
    if (!std::ranges::find(earlier_, name, &Step::name)->in_background) {
      throw ValueError("/join", fmt::format(R"(step "{}" is not in the "background")", name));
    }
    return JoinStep{name};
  }

  StepAction read_end_of_process(Step& step) {
    step.process = as_text(step.argument());
    const std::string pointer = "/" + step.verb;
    if (step.process == peer_process ||
        latest_start([&](const Step& one) { return one.process == step.process; }) == nullptr) {
      throw ValueError(pointer, R"(this must be "main", or the "process" of an earlier start other than "peer")");
    }
    std::set<std::string> open;
    for (const Step& other : earlier_) {
      if (other.process == step.process && other.call == ApiCall::start && !other.may_fail) {
        open.insert(other.client);
      } else if (other.call == ApiCall::close) {
        open.erase(other.client);
      }
    }
    if (step.verb == "exit" && !open.empty()) {
      throw ValueError(pointer,
                       fmt::format(R"(close the client "{}" first; it may keep its process alive)", *open.begin()));
    }
    return EndProcess{.is_killed = step.verb == "kill"};
  }

  StepAction read_loop(Step& step) {
    constexpr int64_t least_measured_rounds = 9;
    const JsonArray& sources = step.argument().as_array();
    for (size_t index = 0; index < sources.size(); ++index) {
      within(fmt::format("/loop/{}", index), [&] {
        check_schema(sources[index], "scenario.schema.json#/definitions/step");
        if (has(sources[index], "loop")) {
          throw ValueError("", "a loop cannot hold another loop");
        }
      });
    }
    Loop loop{within("/loop", [&] { return read_all(sources); }), flag(step.source, "measure"),
              names_in(member(step.source, "known_leaks"))};
    // Three clients in each round leak as much as one client in three rounds.
    const auto is_one_of_three = [&](const Step& one) {
      return std::ranges::count_if(loop.steps, [&](const Step& other) {
               return other.call == ApiCall::start && other.kind == one.kind;
             }) >= 3;
    };
    const int64_t weight = std::ranges::any_of(loop.steps, is_one_of_three) ? 3 : 1;
    if (loop.measures_leaks && step.repeat * weight < least_measured_rounds) {
      throw ValueError("/repeat", fmt::format("a leak shows only over {} rounds or more", least_measured_rounds));
    }
    JsonArray& filled_in = step.source.at("loop").emplace_array();
    std::ranges::transform(loop.steps, std::back_inserter(filled_in), &Step::source);
    return loop;
  }

  const Json& cluster_;
  ReadingContext& context_;
  std::vector<Step> earlier_;
};

}  // namespace

Subscription read_subscription(const Json& source) {
  return {text(source, "topic"), text(source, "expression", "*"), is(source, "filter", "sql")};
}

std::vector<Step> read_steps(const JsonArray& source, const Json& cluster, ReadingContext& context) {
  return StepReader(cluster, context).read_all(source);
}

std::vector<const Step*> flattened(const std::vector<Step>& steps) {
  std::vector<const Step*> all;
  for (const Step& step : steps) {
    all.push_back(&step);
    if (const auto* loop = step.get<Loop>()) {
      std::ranges::copy(flattened(loop->steps), std::back_inserter(all));
    }
  }
  return all;
}

}  // namespace rmqconform
