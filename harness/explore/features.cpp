#include "harness/explore/features.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <ranges>

#include "base/text.hpp"
#include "fakes/journal/grpc_schema.hpp"
#include "fakes/wire/status.hpp"
#include "harness/checks/verdict.hpp"

namespace rmqconform::explore {
namespace {

constexpr std::string_view refused = " is refused";

bool is_among(std::string_view word, std::string_view list) {
  return std::ranges::count(split(list, ' '), word) > 0;
}

void add_rule(const Json& rule, bool is_grpc, std::set<std::string>& triggers) {
  const Json& actions = member(rule, "do");
  const auto does = [&](std::string_view list) {
    return std::ranges::any_of(split(list, ' '), [&](std::string_view key) { return has(actions, key); });
  };
  const wire::Status* status = wire::find_status(text(actions, "status"));
  std::string what = " is changed";
  if (does("close reset cut black_hole goaway")) {
    what = " loses its connection";
  } else if (does("drop")) {
    what = " gets no reply";
  } else if (does("grpc_status rst_stream")) {
    what = " is aborted";
  } else if (status != nullptr) {
    what = status->name == "SYSTEM_ERROR" ? std::string(refused) : fmt::format("{} with {}", refused, status->name);
  } else if (does("delay_ms hold")) {
    what = " is slow";
  }
  for (const std::string& operation : names_in(member(rule, "on"))) {
    if (protocol_has(is_grpc ? wire::Protocol::grpc : wire::Protocol::remoting, operation)) {
      triggers.insert(operation + what);
      if (fails_an_answer(operation + what)) {
        triggers.emplace(answer_fails);
      }
    }
  }
}

void add_command(const std::string& name, const Json& arguments, bool is_grpc, std::set<std::string>& triggers) {
  if (name == "fault") {
    add_rule(arguments, is_grpc, triggers);
  } else if (is_among(name, "stop restart forget black_hole")) {
    triggers.insert(name == "black_hole" ? "silent node" : "node restarts");
  } else if (is_among(name, "topic broker delete_topic")) {
    triggers.insert("route changes");
  } else if (name == "member") {
    triggers.insert("rebalance");
  } else if (name == "push") {
    triggers.insert("server sends " + text(arguments, "op"));
  } else if (name == "inject") {
    for (const char* key : {"compression", "cut", "born_host", "deliver_at_ms"}) {
      if (has(arguments, key)) {
        triggers.insert(fmt::format("message with {}", key));
      }
    }
  } else if (is_among(name, "set_offset redeliver group")) {
    triggers.insert(name);
  }
}

// Whether some queue cannot be read after these commands.
bool leaves_unreadable_queues(const RunCommands& run, bool has_some) {
  for (const auto& [name, arguments] : run.commands) {
    if (is_among(name, "topic broker") && has(arguments, "permission")) {
      has_some = is_among(text(arguments, "permission"), "w none");
    }
  }
  return has_some;
}

void add_close(std::set<std::string>& triggers) {
  const auto fails_a_request = [](const std::string& trigger) {
    return breaks_a_connection(trigger) || trigger.find(refused) != std::string::npos ||
           trigger.ends_with("gets no reply") || trigger.ends_with("is slow") || trigger == "route changes";
  };
  if (std::ranges::any_of(triggers, breaks_a_connection)) {
    triggers.emplace(close_after_break);
  }
  if (std::ranges::any_of(triggers, fails_a_request)) {
    triggers.emplace(close_after_failure);
  }
}

void add_start(const Step& step, const StartClient& start, std::set<std::string>& triggers) {
  for (const auto& option : start.options) {
    if (is_among(option.key(),
                 "pop broadcast trace default_identity shared_instance namespace access_key tls auto_commit "
                 "cache_messages cache_mib in_flight_messages in_flight_mib async_calls auto_batch_ms "
                 "avoid_failed_brokers close_wait_ms parallel_groups short_heartbeats")) {
      triggers.emplace(option.key());
    }
  }
  for (const ListenerRule& rule : start.listener) {
    if (rule.outcome == "ok" || rule.holds || rule.delay_ms > 0) {
      triggers.insert("slow listener");
    }
    if (rule.outcome != "ok") {
      triggers.insert("listener fails");
    }
  }
  if (start.is_ordered) {
    triggers.insert("ordered");
  }
  if (step.may_fail) {
    triggers.emplace(start_may_fail);
  }
}

// `unused` has the consumers with a listener for whose first message no step has waited.
bool closes_before_delivery(const Step& step, size_t open_consumers, std::set<std::string>& unused) {
  const Json& awaited = member(step.source, "wait");
  if (step.call == ApiCall::start && has_listener(step.kind)) {
    unused.insert(step.client);
  } else if (has(awaited, "delivered") || is(awaited, "event", "processed")) {
    std::erase_if(unused, [&](const std::string& one) { return open_consumers == 1 || is(awaited, "delivered", one); });
  }
  return step.call == ApiCall::close && unused.contains(step.client);
}

// `starting` has the client of each start that is still in the background.
void add_early_call(const Step& step, std::map<std::string, std::string>& starting, std::set<std::string>& triggers) {
  if (const auto* join = step.get<JoinStep>()) {
    starting.erase(join->step);
  } else if (step.call == ApiCall::start && step.in_background) {
    starting[step.name] = step.client;
  } else if (step.call && std::ranges::count(std::views::values(starting), step.client) > 0) {
    triggers.insert("call during start");
    triggers.erase(std::string(start_may_fail));
  }
}

// A step in a loop may fail in a later round, so the rest of its loop counts too.
std::vector<const Step*> steps_up_to(const Scenario& scenario, std::string_view failed_check) {
  std::vector<const Step*> steps;
  for (const Step& step : scenario.steps) {
    const auto* loop = step.get<Loop>();
    std::vector<const Step*> inner = loop != nullptr ? flattened(loop->steps) : std::vector<const Step*>();
    inner.insert(inner.begin(), &step);
    steps.insert(steps.end(), inner.begin(), inner.end());
    if (std::ranges::any_of(
            inner, [&](const Step* one) { return std::string(step_check_prefix) + one->name == failed_check; })) {
      break;
    }
  }
  return steps;
}

}  // namespace

bool is_generated_check(std::string_view name) {
  return is_among(name, "not-delivered-again two-ids");
}

bool breaks_a_connection(std::string_view trigger) {
  return trigger.ends_with("loses its connection") || trigger.ends_with("is aborted") || trigger == "node restarts" ||
         trigger == "server sends reconnect";
}

bool fails_an_answer(std::string_view trigger) {
  const size_t space = trigger.find(' ');
  return space != std::string_view::npos && is_among(trigger.substr(0, space), "ack change_invisible dead_letter");
}

Features::Features(const Scenario& scenario, const std::vector<std::string>& capabilities,
                   std::string_view failed_check) {
  const bool is_grpc = missing_capability({"grpc"}, capabilities).empty();
  for (const Json& rule : scenario.faults) {
    // A delay that need not happen only steadies a scenario's timing.
    if (!flag(rule, "optional") || members(rule, "do").size() != 1 || !has(member(rule, "do"), "delay_ms")) {
      add_rule(rule, is_grpc, triggers);
    }
  }
  for (const auto& topic : members(scenario.cluster, "topics")) {
    if (!flag(topic.value(), "routed", true)) {
      triggers.insert("route changes");
    }
  }
  if (flag(scenario.cluster, "client_metrics")) {
    triggers.insert("metrics");
  }
  std::set<std::string> open_consumers;
  std::set<std::string> processes_with_default_consumer;
  std::map<std::string, std::string> open_sends;  // The client of each step.
  std::set<std::string> unused_listeners;
  std::map<std::string, std::string> starting;
  bool has_used_a_client = false;
  bool has_unreadable_queues = false;
  for (const Step* step : steps_up_to(scenario, failed_check)) {
    if (!missing_capability(step->when, capabilities).empty()) {
      continue;
    }
    if (const auto* start = step->get<StartClient>()) {
      clients.emplace(client_kinds.of(step->kind));
      add_start(*step, *start, triggers);
      if (step->kind != ClientKind::producer && start->options.contains("default_identity") &&
          !processes_with_default_consumer.insert(step->process).second) {
        triggers.insert("two default consumers in a process");
      }
      if (has_unreadable_queues && step->kind != ClientKind::producer) {
        triggers.insert("start on unreadable queues");
      }
      if (step->kind != ClientKind::producer && open_consumers.insert(step->client).second &&
          open_consumers.size() > 1) {
        triggers.insert("rebalance");
        // Unlike a member that the fake plays, a real one needs the first one's locks.
        if (start->is_ordered) {
          triggers.insert("second ordered consumer");
        }
      }
    } else if (const auto* run = step->get<RunCommands>()) {
      std::ranges::for_each(run->commands,
                            [&](const auto& one) { add_command(one.first, one.second, is_grpc, triggers); });
      has_unreadable_queues = leaves_unreadable_queues(*run, has_unreadable_queues);
      if (constexpr int64_t large_backlog = 1000; step->repeat >= large_backlog) {
        triggers.insert("backlog");
      }
    } else if (const auto* send = step->get<SendMessages>();
               send != nullptr && (send->reuses_message || send->mode != SendMode::sync)) {
      triggers.insert(send->reuses_message ? "reused message" : fmt::format("{} send", send_modes.of(send->mode)));
    } else if (is_among(step->verb,
                        "close pause subscribe unsubscribe unsubscribe_lite seek change_invisible edit kill send_many "
                        "recall request")) {
      triggers.insert(step->verb == "close" && !step->if_failed.empty() ? "close after a failed start" : step->verb);
      open_consumers.erase(step->verb == "close" ? step->client : "");
    }
    has_used_a_client =
        has_used_a_client || (step->call && step->call != ApiCall::start && step->call != ApiCall::close);
    if (step->call == ApiCall::send && step->in_background) {
      open_sends[step->name] = step->client;
    } else if (const auto* join = step->get<JoinStep>()) {
      open_sends.erase(join->step);
    } else if (step->call == ApiCall::close && step->if_failed.empty()) {
      add_close(triggers);
      if (std::ranges::count(std::views::values(open_sends), step->client) > 0) {
        triggers.emplace(close_during_send);
      }
    }
    if (closes_before_delivery(*step, open_consumers.size(), unused_listeners)) {
      triggers.emplace(close_before_delivery);
    }
    add_early_call(*step, starting, triggers);
    leaves_leaks_out = leaves_leaks_out || has(step->source, "known_leaks");
    if (!step->inside.empty()) {
      triggers.insert("call inside a callback");
    }
  }
  is_about_any_kind = !has_used_a_client && clients == std::set<std::string>{"producer"};
}

void Features::add_refusals(const Records& records) {
  for (const Json& exchange : records.exchanges) {
    if (has(exchange, "status") && !granted(exchange) && !found_nothing(exchange) &&
        !is(exchange, "op", "query_offset")) {
      const std::string trigger = fmt::format("{}{} with {}", text(exchange, "op"), refused, text(exchange, "status"));
      triggers.insert(trigger);
      if (fails_an_answer(trigger)) {
        triggers.emplace(answer_fails);
      }
      if (std::ranges::any_of(records.events, [&](const EventRecord& event) {
            return event.is_call(ApiCall::close) && event.seq > seq_of(exchange);
          })) {
        triggers.emplace(close_after_failure);
      }
    }
  }
}

bool Features::has_triggers_of(const Features& other) const {
  const auto has_trigger = [&](const std::string& wanted) {
    const std::string operation = wanted.substr(0, wanted.find(' ') + 1);
    const auto fails_too = [&](const std::string& own) {
      return own.starts_with(wanted) || own == operation + "gets no reply" || own == operation + "is aborted" ||
             own == operation + "loses its connection";
    };
    const bool ends_stream =
        triggers.contains("settings loses its connection") || triggers.contains("settings is aborted");
    return triggers.contains(wanted) || (wanted == "node restarts" && ends_stream) ||
           (wanted.ends_with(refused) && std::ranges::any_of(triggers, fails_too)) ||
           (wanted.ends_with("gets no reply") &&
            (triggers.contains(operation + "loses its connection") || triggers.contains(operation + "is slow")));
  };
  // A producer beside a consumer only feeds it. A lite consumer is built on the plain one.
  const auto is_shared = [&](const std::string& kind) {
    return (clients.contains(kind) || clients.contains("lite_" + kind)) &&
           (kind != "producer" || other.clients.size() == 1);
  };
  return (other.is_about_any_kind || std::ranges::any_of(other.clients, is_shared)) &&
         std::ranges::all_of(other.triggers, has_trigger);
}

std::string Features::in_words() const {
  std::set<std::string> named = triggers;
  for (const std::string_view derived : {close_before_delivery, close_after_break, close_after_failure, answer_fails}) {
    named.erase(std::string(derived));
  }
  return fmt::format("{}{}{}", fmt::join(clients, " and "), named.empty() ? "" : "; ", fmt::join(named, ", "));
}

}  // namespace rmqconform::explore
