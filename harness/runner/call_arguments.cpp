#include "harness/runner/call_arguments.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <cmath>

#include "base/text.hpp"

namespace rmqconform {
namespace {

constexpr int64_t second_ms = 1000;

JsonObject with_defaults(JsonObject given, const JsonObject& defaults) {
  given.insert(defaults.begin(), defaults.end());
  return given;
}

JsonObject message_to_send(const Step& step, const Json& given, const std::string& label, const Cluster& cluster) {
  JsonObject message = with_defaults(given.as_object(), {{"topic", step.topic}});
  std::string body = text(given, "body", label);
  body.resize(static_cast<size_t>(integer(given, "body_size", static_cast<int64_t>(body.size()))), '.');
  message.emplace("body_base64", to_base64(body));
  if (has(given, "deliver_in_ms")) {
    // Some clients take only whole seconds.
    const int64_t due_ms = cluster.now_us() / 1000 + integer(given, "deliver_in_ms");
    message["deliver_at_ms"] = (due_ms + second_ms - 1) / second_ms * second_ms;
  }
  for (const char* ours : {"body", "body_size", "deliver_in_ms"}) {
    message.erase(ours);
  }
  return message;
}

}  // namespace

Json with_round(const Json& value, int64_t round) {
  return parse_json(boost::replace_all_copy(compact(value), "{n}", std::to_string(round)));
}

JsonObject start_arguments(const Step& step, const StartClient& start, const Cluster& cluster, double time_scale) {
  constexpr double request_timeout_seconds = 10;
  JsonObject options = start.options;
  options.emplace("request_timeout_ms", std::llround(std::ceil(request_timeout_seconds * time_scale)) * second_ms);
  if (is_simple(step.kind)) {
    // Some clients make this the call's deadline too. A quick proxy ends the poll after a second all the same.
    options.emplace("await_ms", 6 * second_ms);
  }
  const std::string proxies = cluster.proxy();
  JsonObject arguments{
      {"kind", client_kinds.of(step.kind)},
      {"nameserver", cluster.nameserver()},
      {"proxy", start.names_all_proxies ? proxies : proxies.substr(0, proxies.find(';'))},
      {"group", start.group},
      {"timers", with_defaults(start.timers, {{"route_ms", 500}, {"heartbeat_ms", 1000}, {"persist_ms", 300}})},
      {"options", std::move(options)}};
  if (step.kind == ClientKind::producer) {
    arguments["topics"] = JsonArray(start.topics.begin(), start.topics.end());
    return arguments;
  }
  JsonArray& subscriptions = arguments["subscriptions"].emplace_array();
  for (const Subscription& one : start.subscriptions) {
    subscriptions.push_back(
        JsonObject{{"topic", one.topic}, {"expression", one.expression}, {"filter", one.is_sql ? "sql" : "tag"}});
  }
  return arguments;
}

JsonObject send_arguments(const Step& step, const SendMessages& send, int64_t round, const Cluster& cluster) {
  JsonArray messages;
  for (const Json& message : send.messages) {
    const std::string label = step.name + "." + std::to_string(round) + "." + std::to_string(messages.size() + 1);
    messages.push_back(message_to_send(step, with_round(message, round), label, cluster));
  }
  if (step.call == ApiCall::request) {
    return {{"message", messages.front()}, {"timeout_ms", step.within_ms.value_or(10 * second_ms) / 2}};
  }
  JsonObject arguments{{"mode", send_modes.of(send.mode)}, {"messages", std::move(messages)}};
  if (send.reuses_message) {
    arguments["reuse"] = true;
  }
  if (send.holds_callback && send.mode == SendMode::async) {
    arguments["ask"] = true;
  }
  return arguments;
}

JsonObject receive_arguments(ClientKind kind, JsonObject given) {
  return with_defaults(std::move(given), kind == ClientKind::pull
                                             ? JsonObject{{"timeout_ms", 200}}
                                             : JsonObject{{"max", 16}, {"invisible_ms", 60 * second_ms}});
}

}  // namespace rmqconform
