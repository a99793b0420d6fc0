#include "harness/explore/histories.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"
#include "harness/explore/client_options.hpp"
#include "harness/explore/disturbances.hpp"

namespace rmqconform::explore {
namespace {

// Long enough for the checks of life after a close.
constexpr int64_t watch_after_close_ms = 3500;

void choose_listener(Draft& draft) {
  Random& random = draft.random;
  if (!has_listener(draft.consumer_kind) || random.chance(0.4)) {
    return;
  }
  // Message 1 always exists.
  JsonObject rule = random.chance(0.7) ? JsonObject{{"where", JsonObject{{"body", "m1"}}}} : JsonObject();
  const std::string behaviour = random.pick({"fail", "fail", "throw", "slow", "slow", "special"});
  if (behaviour == "slow" || random.chance(0.2)) {
    rule["delay_ms"] = random.pick({50, 400, 1500});
  }
  if (behaviour == "special" && draft.is_ordered && !draft.is_grpc && draft.can("suspend")) {
    rule.insert({{"do", "suspend"}, {"suspend_ms", 100}});
  } else if (behaviour == "special" && !draft.is_ordered && draft.consumer_options.contains("batch_size") &&
             draft.can("partial_batch")) {
    rule["do"] = "partial";
  } else if (behaviour != "slow") {
    rule["do"] = behaviour == "throw" ? "throw" : "fail";
  }
  if (!rule.contains("where") || random.chance(0.7)) {
    rule["times"] = random.between(1, 4);
  }
  draft.listener.push_back(std::move(rule));
}

// The seed turns most kinds of disturbance off, so that the others meet each other often.
std::vector<const Disturbance*> choose_disturbances(Random& random) {
  std::vector<const Disturbance*> weighted;
  for (const Disturbance& disturbance : disturbances()) {
    weighted.insert(weighted.end(), static_cast<size_t>(disturbance.weight), &disturbance);
  }
  std::vector<const Disturbance*> chosen;
  for (int64_t count = random.between(2, 5); count > 0; --count) {
    chosen.push_back(random.pick(weighted));
  }
  return chosen;
}

void go_on_working(Draft& draft) {
  Random& random = draft.random;
  if (const std::vector<size_t> producers = draft.open_clients(true); !producers.empty() && random.chance(0.5)) {
    draft.send(producers.front());
  } else if (random.chance(0.6)) {
    draft.inject(random.pick({1, 1, 3}));
  }
  if (!has_listener(draft.consumer_kind) && random.chance(0.6)) {
    draft.let_consumers_work();
  } else if (const int64_t pause_ms = random.pick({0, 0, 30, 200, 700, 1500}); pause_ms > 0) {
    draft.steps.push_back(JsonObject{{"quiet_ms", pause_ms}});
  }
}

// Returns what is still to be undone.
std::vector<Disturbance::Undo> disturb(Draft& draft) {
  Random& random = draft.random;
  std::vector<const Disturbance*> kinds = choose_disturbances(random);
  std::vector<Disturbance::Undo> pending;
  for (int64_t left = random.between(1, 4); left > 0 || (!pending.empty() && random.chance(0.8));
       go_on_working(draft)) {
    std::vector<const Disturbance*> fitting;
    std::ranges::copy_if(kinds, std::back_inserter(fitting),
                         [&](const Disturbance* kind) { return kind->fits(draft); });
    if (!pending.empty() && (left <= 0 || fitting.empty() || random.chance(0.3))) {
      random.shuffle(pending);
      const Disturbance::Undo undo = pending.back();
      pending.pop_back();
      undo();
    } else if (--left, !fitting.empty()) {
      if (Disturbance::Undo undo = random.pick(fitting)->apply(draft)) {
        pending.push_back(std::move(undo));
      }
    }
  }
  return pending;
}

void start_clients(Draft& draft) {
  Random& random = draft.random;
  const bool consumes = !draft.consumer_kinds().empty() && (random.chance(0.88) || !draft.can("producer"));
  const bool produces =
      draft.can("producer") &&
      (!consumes || (random.chance(0.35) && (!is_lite(draft.consumer_kind) || draft.can("lite_send"))));
  if (produces && draft.can("transaction") && !draft.is_ordered && !is_lite(draft.consumer_kind) &&
      !draft.producer_options.contains("trace") && random.chance(0.2)) {
    draft.use_transactions();
  }
  const bool has_backlog = consumes && !is_lite(draft.consumer_kind) && random.chance(0.6);
  if (has_backlog) {
    draft.inject(random.between(1, 4));
  }
  if (produces) {
    draft.start_producer();
  }
  if (random.chance(0.25)) {
    draft.server("fault", draft.choose_fault());
  }
  if (consumes) {
    draft.start_consumer();
  } else if (draft.has_trouble) {
    draft.start_producer({{"group", "Others"}});
  }
  if (!has_backlog) {
    draft.inject();
  }
  if (random.chance(0.75)) {
    draft.let_consumers_work();
  }
}

// A close that comes while the start waits for one of its requests.
void close_during_start(Draft& draft) {
  const char* operation =
      draft.is_grpc ? draft.random.pick({"route", "settings"}) : draft.random.pick({"route", "heartbeat"});
  draft.inject();
  draft.faults.push_back(JsonObject{
      {"on", operation}, {"times", 1}, {"optional", true}, {"do", JsonObject{{"store", true}, {"delay_ms", 600}}}});
  draft.has_trouble = true;
  const JsonObject in_background{{"background", true}};
  const size_t client = draft.random.chance(0.75) || !draft.can("producer") ? draft.start_consumer(in_background)
                                                                            : draft.start_producer(in_background);
  draft.steps.push_back(
      JsonObject{{"wait", JsonObject{{"wire", operation}}}, {"may_fail", true}, {"at_most_ms", 3000}});
  draft.clients[client].may_have_failed = false;
  draft.close(client);
  draft.steps.push_back(JsonObject{{"join", draft.clients[client].name}, {"may_fail", true}, {"within_ms", 45'000}});
  draft.steps.push_back(JsonObject{{"quiet_ms", watch_after_close_ms}});
}

// The listener does more than return a result.
void act_in_listener(Draft& draft) {
  Random& random = draft.random;
  draft.listener = {JsonObject{{"times", 1}, {"hold", true}, {"do", random.pick({"ok", "fail"})}}};
  const size_t producer = draft.start_producer();
  const size_t consumer = draft.start_consumer();
  draft.listener.clear();
  draft.inject(random.between(1, 3));
  if (random.chance(0.3)) {
    const JsonObject refusal{{"status", "SYSTEM_ERROR"}};
    draft.server("fault", JsonObject{{"on", draft.is_grpc ? "change_invisible" : "send_back"},
                                     {"times", 1},
                                     {"optional", true},
                                     {"do", refusal}});
  }
  const std::string& inside = draft.clients[consumer].name;
  const std::string action = random.pick({"edit", "edit", "send", "subscribe", "close", "close-producer"});
  if (action == "edit") {
    draft.call(consumer, {{"edit", parse_json(R"({"body": "xx", "tag": "edited", "properties": {"edited": "yes"}})")},
                          {"inside", inside}});
  } else if (action == "send" && (!is_lite(draft.consumer_kind) || draft.can("lite_send"))) {
    draft.send(producer,
               draft.can("send_async") && !draft.is_ordered && random.chance(0.5) ? "async" : "sync")["inside"] =
        inside;
  } else if (action == "subscribe" && !is_lite(draft.consumer_kind)) {
    draft.queues.emplace("Refunds", 1);
    draft.call(consumer, {{"subscribe", JsonObject{{"topic", "Refunds"}}}, {"inside", inside}});
  } else {
    draft.close(action == "close" ? consumer : producer, {{"inside", inside}, {"may_fail", true}});
  }
  draft.steps.push_back(JsonObject{{"unblock", JsonObject()}, {"by", draft.clients[consumer].name}});
  draft.steps.push_back(JsonObject{{"quiet_ms", 1500}});
}

// A completion callback that sends again, and a message object that is sent twice.
void act_in_sender(Draft& draft) {
  Random& random = draft.random;
  const size_t producer = draft.start_producer();
  const std::string name = draft.clients[producer].name;
  if (random.chance(0.5)) {
    draft.server("fault", draft.choose_fault({"busy", "refused", "not-flushed"}));
  }
  if (draft.can("send_async") && random.chance(0.4)) {
    draft.send(producer, "async").insert({{"background", true}, {"hold_callback", true}, {"as", "first"}});
    draft.send(producer, random.pick({"sync", "async"}))["inside"] = name;
    draft.steps.push_back(JsonObject{{"unblock", JsonObject()}, {"by", name}});
    draft.steps.push_back(JsonObject{{"join", "first"}, {"may_fail", true}});
    return;
  }
  JsonObject& first = draft.send(producer);
  first["send"].as_object()["body_size"] = random.pick({10, 5000});
  JsonObject again = first;
  again["reuse"] = true;
  draft.steps.push_back(std::move(again));
}

// Each way to send has its own code for errors and retries, so all of them meet one fault.
void send_in_every_way(Draft& draft) {
  Random& random = draft.random;
  const size_t producer = draft.start_producer();
  if (random.chance(0.8)) {
    draft.send(producer);
  }
  if (random.chance(0.2)) {
    draft.has_trouble = true;
    draft.server("stop", JsonObject{{"node", draft.some_node()}});
  } else {
    JsonObject rule = draft.choose_fault({"busy", "refused", "not-flushed", "lost-reply", "cut-off", "slow"}, "send");
    rule.erase("skip");
    rule.erase("times");
    draft.server("fault", std::move(rule));
  }
  std::vector<std::string> names;
  for (const Draft::SendWay& way : draft.send_ways()) {
    names.push_back(fmt::format("{}-{}", way.mode, names.size() + 1));
    draft.send(producer, way).insert({{"background", true}, {"as", names.back()}});
  }
  for (const std::string& name : names) {
    draft.steps.push_back(JsonObject{{"join", name}, {"may_fail", true}, {"within_ms", 30'000}});
  }
}

// A permit, a count or a place in a cache that a failure does not give back shows only after many failures.
void fail_many_times(Draft& draft) {
  constexpr int64_t times = 45;
  Random& random = draft.random;
  draft.use_small_cache();
  const bool listens = has_listener(draft.consumer_kind);
  if (listens && random.chance(0.6)) {
    draft.listener = {JsonObject{{"do", random.pick({"fail", "throw"})}}};
    (draft.is_grpc ? draft.group : draft.consumer_options)["max_retries"] = draft.is_ordered ? 0 : 16;
  }
  const size_t consumer = draft.start_consumer();
  std::vector<std::string> operations = draft.operations();
  std::erase_if(operations, [](const std::string& one) {
    return std::ranges::count(split("receive ack change_invisible dead_letter send_back", ' '), one) == 0;
  });
  JsonObject rule = draft.choose_fault({"busy", "refused"}, random.pick(operations));
  rule.erase("skip");
  rule["times"] = times;
  draft.server("fault", rule);
  draft.inject(times);
  if (listens && random.chance(0.5)) {
    for (Json& message : draft.steps.back().at_pointer("/server/inject").as_array()) {
      message.as_object()["body_size"] = 100'000;
    }
  }
  if (!listens) {
    draft.call(consumer,
               {{"receive", JsonObject{{"count", 0}}}, {"repeat", times}, {"background", true}, {"as", "all"}});
    draft.steps.push_back(JsonObject{{"join", "all"}, {"may_fail", true}, {"within_ms", 45'000}});
    draft.call(consumer, {{is_simple(draft.consumer_kind) ? "ack" : "commit", JsonObject()}});
  }
  draft.steps.push_back(JsonObject{
      {"wait", JsonObject{{"wire", rule.at("on")}}}, {"count", times}, {"may_fail", true}, {"at_most_ms", 4000}});
}

// The same holds for work that a disturbance drops. So one disturbance comes again and again, while messages wait.
void disturb_a_backlog(Draft& draft) {
  Random& random = draft.random;
  draft.use_few_threads();
  draft.listener = {JsonObject{{"delay_ms", 30}}};
  if (random.chance(0.5)) {
    draft.use_small_cache();
  }
  draft.start_consumer();
  draft.inject();
  draft.let_consumers_work();
  const std::vector<const Disturbance*> kinds = choose_disturbances(random);
  const auto kind = std::ranges::find_if(kinds, [&](const Disturbance* one) { return one->fits(draft); });
  for (int round = 0; round < 4 && kind != kinds.end() && (*kind)->fits(draft); ++round) {
    draft.inject(12);
    draft.steps.push_back(JsonObject{{"quiet_ms", 60}});
    if (const Disturbance::Undo undo = (*kind)->apply(draft)) {
      draft.steps.push_back(JsonObject{{"quiet_ms", 300}});
      undo();
    }
    draft.steps.push_back(JsonObject{{"quiet_ms", 400}});
  }
}

// A group that closes cleanly has committed all that it processed.
void restart_cleanly(Draft& draft) {
  draft.inject_into_every_queue();
  const size_t first = draft.start_consumer({{"timers", JsonObject{{"persist_ms", 60'000}}}});
  draft.settle();
  draft.steps.push_back(JsonObject{{"quiet_ms", 700}});
  draft.close(first);
  const std::string second = draft.clients[draft.start_consumer()].name;
  const std::string last_old = fmt::format("m{}", draft.messages);
  draft.inject_into_every_queue();
  draft.settle();
  draft.checks.push_back(JsonObject{{"name", "not-delivered-again"},
                                    {"harm", "duplicate"},
                                    {"delivered", second},
                                    {"where", JsonObject{{"body", last_old}}},
                                    {"count", 0}});
}

void calm_down(Draft& draft) {
  draft.settle();
  draft.has_trouble = false;
  // An application whose start failed tries again.
  const std::vector<size_t> open = draft.open_clients(false);
  if (open.empty() && !draft.consumer_kinds().empty() &&
      std::ranges::any_of(draft.clients, [](const auto& one) { return one.kind != ClientKind::producer; })) {
    draft.start_consumer({{"retry", true}});
  }
  for (const size_t producer : draft.open_clients(true)) {
    draft.send(producer).insert({{"retry", true}, {"within_ms", 45'000}});
  }
  if (!draft.open_clients(false).empty()) {
    draft.inject_into_every_queue();
    draft.settle();
  }
}

void watch_after_close(Draft& draft) {
  if (draft.producer_options.contains("trace")) {
    draft.server("fault", slow_unregister());
  }
  draft.close_all();
  draft.server("release");
  draft.inject();
  draft.steps.push_back(JsonObject{{"quiet_ms", watch_after_close_ms}});
}

}  // namespace

void write_history(Draft& draft) {
  Random& random = draft.random;
  draft.choose_setting();
  choose_client_options(draft);
  const bool has_consumers = !draft.consumer_kinds().empty();
  const double family = random.fraction();
  if (family < 0.03 && draft.can("early_calls") && has_consumers) {
    close_during_start(draft);
    return;
  }
  const bool can_act = draft.can("acting") && draft.can("producer");
  if (family < 0.05 && can_act && !is_lite(draft.consumer_kind)) {
    act_in_sender(draft);
    return;
  }
  // A simple consumer has nothing to commit at its close.
  if (family < 0.08 && has_consumers && !is_lite(draft.consumer_kind) && !is_simple(draft.consumer_kind) &&
      !draft.consumer_options.contains("broadcast")) {
    restart_cleanly(draft);
    return;
  }
  const bool is_traced = draft.can("trace") && draft.consumer_kind == ClientKind::push && random.chance(0.12);
  if (is_traced) {
    draft.cluster["topics"] = JsonObject{{"RMQ_SYS_TRACE_TOPIC", JsonObject{{"queues", 1}}}};
    draft.consumer_options["trace"] = draft.producer_options["trace"] = true;
    draft.faults.push_back(slow_unregister());
  }
  if (family < 0.14 && can_act && has_listener(draft.consumer_kind) && has_consumers) {
    act_in_listener(draft);
  } else if (family > 0.93 && draft.can("producer") && !is_lite(draft.consumer_kind)) {
    send_in_every_way(draft);
  } else if (family > 0.14 && family < 0.2 && has_consumers) {
    fail_many_times(draft);
  } else if (family > 0.14 && family < 0.26 && has_consumers && has_listener(draft.consumer_kind)) {
    disturb_a_backlog(draft);
  } else {
    choose_listener(draft);
    start_clients(draft);
    const std::vector<Disturbance::Undo> pending = disturb(draft);
    if (random.chance(0.2)) {
      watch_after_close(draft);
      return;
    }
    std::ranges::for_each(pending, [](const Disturbance::Undo& undo) { undo(); });
  }
  calm_down(draft);
  if (is_traced || random.chance(0.2)) {
    watch_after_close(draft);
  }
}

}  // namespace rmqconform::explore
