#include "harness/scenario/step.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <ranges>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "fakes/cluster/cluster.hpp"

namespace rmqconform {
namespace {

struct Verb {
  std::string_view name;
  std::string_view kinds;  // The clients that have this call; empty for a step that needs none.
};

constexpr auto verbs = std::to_array<Verb>({
    {"start", ""},
    {"server", ""},
    {"wait", ""},
    {"quiet_ms", ""},
    {"join", ""},
    {"send", "producer"},
    {"recall", "producer"},
    {"request", "producer"},
    {"reply", "producer"},
    {"queues", "producer pull"},
    {"receive", "simple lite_simple pull"},
    {"ack", "simple lite_simple"},
    {"change_invisible", "simple lite_simple"},
    {"commit", "pull"},
    {"seek", "pull"},
    {"pause", "push pull"},
    {"resume", "push pull"},
    {"unblock", "push lite_push"},
    {"subscribe", "push simple pull"},
    {"unsubscribe", "push simple pull"},
    {"subscribe_lite", "lite_push lite_simple"},
    {"unsubscribe_lite", "lite_push lite_simple"},
    {"close", "producer push pull simple lite_push lite_simple"},
});

const Verb& verb_of(const Json& source) {
  const auto is_used = [&](const Verb& verb) { return has(source, verb.name); };
  if (std::ranges::count_if(verbs, is_used) != 1) {
    throw ValueError("", R"(a step does exactly one thing, such as "start", "send", "server" or "wait")");
  }
  return *std::ranges::find_if(verbs, is_used);
}

std::string first_key(const Json& cluster, std::string_view key, std::string_view fallback) {
  const JsonObject& named = members(cluster, key);
  return std::string(named.empty() ? fallback : std::string_view(named.begin()->key()));
}

std::string unique_name(const Json& source, const std::string& stem, const std::vector<std::string>& taken) {
  const auto is_taken = [&](const std::string& name) { return std::ranges::find(taken, name) != taken.end(); };
  std::string name = text(source, "as", stem);
  if (has(source, "as") && is_taken(name)) {
    throw ValueError("/as", fmt::format("an earlier step is named \"{}\" too", name));
  }
  for (int number = 2; is_taken(name); ++number) {
    name = fmt::format("{}-{}", stem, number);
  }
  return name;
}

void bind_to_client(Step& step, const Verb& verb, const std::vector<Step>& earlier) {
  const auto kinds = split(verb.kinds, ' ');
  for (const Step& other : std::views::reverse(earlier)) {
    if (other.verb == "start" && std::ranges::find(kinds, other.kind) != kinds.end() &&
        other.client == text(step.source, "by", other.client)) {
      std::tie(step.client, step.kind, step.topic) = std::tie(other.client, other.kind, other.topic);
      return;
    }
  }
  const std::string named = has(step.source, "by") ? fmt::format(" named \"{}\"", text(step.source, "by")) : "";
  throw ValueError("", fmt::format("\"{}\" needs an earlier step that starts a {} client{}", verb.name,
                                   fmt::join(kinds, " or "), named));
}

void read_start(Step& step, const Json& cluster, ReadingContext& context) {
  JsonObject& source = step.source.as_object();
  step.kind = text(step.source, "start");
  step.client = text(step.source, "by", step.name);
  context.clients.push_back(step.client);
  const bool produces = step.kind == "producer";
  const std::string usual_topic = first_key(cluster, "topics", "Orders");
  source.emplace("topic", usual_topic);
  source.emplace("group", produces ? "Producers" : first_key(cluster, "groups", "Consumers"));
  source["topic"] = as_list(source["topic"]);
  step.topic = items(step.source, "topic").empty() ? usual_topic : as_text(items(step.source, "topic")[0]);
  if (!produces && !source.contains("subscriptions")) {
    JsonArray subscriptions;
    for (const Json& topic : items(step.source, "topic")) {
      subscriptions.push_back(JsonObject{{"topic", topic}});
    }
    source["subscriptions"] = std::move(subscriptions);
  }
  for (const Json& rule : items(step.source, "listener")) {
    within(fmt::format("/listener/{}", step.listener.size()),
           [&] { step.listener.push_back({context.pattern(rule, "where"), rule}); });
  }
}

// Each command's arguments become a list, since one step may run a command several times.
void read_commands(Step& step, const Json& cluster) {
  for (auto& command : step.source.at("server").as_object()) {
    const std::string name(command.key());
    const bool was_list = command.value().is_array();
    JsonArray runs = as_list(command.value());
    for (size_t index = 0; index < runs.size(); ++index) {
      if (name == "inject" && runs[index].is_object()) {
        runs[index].get_object().emplace("topic", first_key(cluster, "topics", "Orders"));
      }
      within("/server/" + name + (was_list ? fmt::format("/{}", index) : ""),
             [&] { check_command(name, runs[index]); });
    }
    command.value() = std::move(runs);
  }
}

void check_references(const Step& step, const std::vector<Step>& earlier, const ReadingContext& context) {
  for (const std::string key : {"if_ok", "if_failed", "join", "recall"}) {
    const auto named = std::ranges::find(earlier, text(step.source, key), &Step::name);
    if (has(step.source, key) && named == earlier.end()) {
      throw ValueError("/" + key, unknown_name("earlier step", text(step.source, key), context.steps));
    }
    if (has(step.source, key) && key == "join" && !flag(named->source, "background")) {
      throw ValueError("/join", fmt::format(R"(step "{}" is not in the "background")", named->name));
    }
  }
}

}  // namespace

Step read_step(const Json& source, const std::vector<Step>& earlier, const Json& cluster, ReadingContext& context) {
  const Verb& verb = verb_of(source);
  Step step{.verb = std::string(verb.name), .source = source};
  step.name = unique_name(source, text(source, "start", verb.name), context.steps);
  check_references(step, earlier, context);
  context.steps.push_back(step.name);

  if (!verb.kinds.empty()) {
    bind_to_client(step, verb, earlier);
  }
  if (step.verb == "start") {
    read_start(step, cluster, context);
  } else if (step.verb == "server") {
    read_commands(step, cluster);
  } else if (step.verb == "wait") {
    step.awaited = within("/wait", [&] { return Selector(step.argument(), context); });
  } else if (step.verb == "receive") {
    step.messages = within("/receive", [&] { return context.pattern(step.argument(), "until"); });
  } else if (step.verb == "ack" || step.verb == "change_invisible" || step.verb == "reply") {
    step.messages = context.pattern(source, step.verb);
  }
  return step;
}

std::vector<std::string> capabilities_for(const Step& step) {
  static const std::map<std::string_view, std::string_view> implied = {{"async", "send_async"},
                                                                       {"oneway", "send_oneway"},
                                                                       {"batch", "send_batch"},
                                                                       {"transaction", "transaction"},
                                                                       {"transactions", "transaction"},
                                                                       {"recall", "recall"},
                                                                       {"request", "request_reply"},
                                                                       {"delay_level", "delay_level"},
                                                                       {"deliver_at_ms", "delay_time"},
                                                                       {"deliver_in_ms", "delay_time"},
                                                                       {"priority", "priority"},
                                                                       {"lite_topic", "lite_send"},
                                                                       {"orderly", "orderly"},
                                                                       {"broadcast", "broadcast"},
                                                                       {"pop", "pop"},
                                                                       {"partial", "partial_batch"},
                                                                       {"suspend", "suspend"},
                                                                       {"sql", "sql_filter"},
                                                                       {"tls", "tls"},
                                                                       {"namespace", "namespace"},
                                                                       {"access_key", "credentials"},
                                                                       {"vip", "vip"},
                                                                       {"shared_instance", "shared_instance"},
                                                                       {"retry_not_stored", "retry_not_stored"},
                                                                       {"attempt_timeout_ms", "attempt_timeout"}};
  if (has(step.source, "when")) {
    return {};
  }
  std::vector<std::string> words = {step.verb, text(step.source, "mode")};
  for (const auto& option : members(step.source, "options")) {
    words.emplace_back(option.value() == false ? "" : option.key());
  }
  for (const Json& message : as_list(member(step.source, "send"))) {
    for (const auto& field : message.as_object()) {
      words.emplace_back(field.key());
    }
  }
  for (const std::string_view path : {"listener.do", "subscriptions.filter", "subscribe.filter"}) {
    for (const Json* word : values_at(step.source, path)) {
      words.emplace_back(as_text(*word));
    }
  }
  std::vector<std::string> capabilities(step.verb == "start" ? 1 : 0, step.kind);
  for (const std::string& word : words) {
    if (const auto found = implied.find(word); found != implied.end()) {
      capabilities.emplace_back(found->second);
    }
  }
  return capabilities;
}

}  // namespace rmqconform
