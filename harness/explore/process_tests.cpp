#include "harness/explore/process_tests.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace rmqconform::explore {
namespace {

// A consumer's kind with one of its modes, or a producer.
struct Role {
  ClientKind kind = ClientKind::producer;
  std::string_view mode;  // "ordered", "pop", "broadcast", "trace" or none.
};

void take_role(Draft& draft, const Role& role) {
  if (role.kind != ClientKind::producer) {
    draft.use_consumer(role.kind);
  }
  if (role.mode == "ordered") {
    draft.use_order();
  } else if (!role.mode.empty()) {
    (role.kind == ClientKind::producer ? draft.producer_options : draft.consumer_options)[role.mode] = true;
  }
  if (role.mode == "pop") {
    draft.group["pop"] = true;
  } else if (role.mode == "trace") {
    draft.cluster["topics"] = JsonObject{{"RMQ_SYS_TRACE_TOPIC", JsonObject{{"queues", 1}}}};
  }
}

size_t start_in_role(Draft& draft, const Role& role, JsonObject more = {}) {
  return role.kind == ClientKind::producer ? draft.start_producer(std::move(more))
                                           : draft.start_consumer(std::move(more));
}

// So that the client has started all its threads and connections.
void use_briefly(Draft& draft, size_t client) {
  if (draft.clients[client].kind == ClientKind::producer) {
    draft.send(client);
    if (draft.can("send_async")) {
      draft.send(client, "async");
    }
  } else {
    draft.inject();
    draft.let_consumers_work();
  }
}

// Makes a loop of the steps that `write` adds.
void measure_rounds(Draft& draft, int64_t rounds, const std::function<void()>& write) {
  JsonArray before = std::exchange(draft.steps, {});
  write();
  before.push_back(JsonObject{
      {"loop", std::exchange(draft.steps, {})}, {"repeat", rounds}, {"measure", true}, {"within_ms", 20'000}});
  draft.steps = std::move(before);
}

// A close may wait seconds for a poll, so each round has several at once.
constexpr int clients_in_a_round = 3;

void close_together(Draft& draft, const std::vector<size_t>& clients) {
  for (const size_t client : clients) {
    draft.close(client, {{"as", "close-" + draft.clients[client].name}, {"background", true}});
  }
  for (const size_t client : clients) {
    draft.steps.push_back(
        JsonObject{{"join", "close-" + draft.clients[client].name}, {"may_fail", true}, {"within_ms", 45'000}});
  }
}

void start_and_close_often(Draft& draft, const Role& role) {
  measure_rounds(draft, 9, [&] {
    std::vector<size_t> clients;
    std::generate_n(std::back_inserter(clients), clients_in_a_round, [&] { return start_in_role(draft, role); });
    use_briefly(draft, clients.front());
    close_together(draft, clients);
  });
}

void fail_to_start_often(Draft& draft, const Role& role) {
  const char* status = draft.random.pick({"TOPIC_NOT_FOUND", "SYSTEM_ERROR"});
  draft.faults.push_back(JsonObject{{"on", "route"}, {"optional", true}, {"do", JsonObject{{"status", status}}}});
  draft.has_trouble = true;
  measure_rounds(draft, 12, [&] { draft.close(start_in_role(draft, role)); });
}

// The client lives on while connections, routes and subscriptions come and go.
void change_often(Draft& draft, const Role& role) {
  const size_t client = start_in_role(draft, role);
  const bool resubscribes = role.kind != ClientKind::producer && !is_lite(role.kind) && draft.random.chance(0.5);
  use_briefly(draft, client);
  draft.has_trouble = true;
  measure_rounds(draft, 24, [&] {
    if (resubscribes) {
      draft.call(client, {{"unsubscribe", JsonObject{{"topic", "Orders"}}}});
      draft.call(client, {{"subscribe", JsonObject{{"topic", "Orders"}}}});
    } else {
      draft.server("restart", JsonObject{{"node", draft.is_grpc ? "proxy" : "broker-a"}});
    }
    draft.steps.push_back(JsonObject{{"quiet_ms", 400}});
    role.kind == ClientKind::producer ? void(draft.send(client))
    : has_listener(role.kind)         ? draft.inject()
                                      : draft.poll(client);
  });
}

void send_often(Draft& draft, const std::string& outcome) {
  const size_t producer = draft.start_producer();
  const bool times_out = outcome == "drop";
  if (!outcome.empty()) {
    const JsonObject actions = times_out ? JsonObject{{"drop", true}} : JsonObject{{"status", outcome}};
    draft.server("fault", JsonObject{{"on", "send"}, {"do", actions}});
    draft.steps[0].as_object()["options"].as_object().insert_or_assign("request_timeout_ms", 1000);
    draft.steps[0].as_object()["options"].as_object()["max_attempts"] = 1;
  }
  draft.has_trouble = true;
  measure_rounds(draft, 18, [&] {
    for (const char* mode : {"sync", "async"}) {
      if (mode == std::string_view("sync") ? !times_out || !draft.can("send_async") : draft.can("send_async")) {
        draft.call(producer, {{"send_many", JsonObject{{"count", times_out ? 60 : 150},
                                                       {"threads", times_out ? 60 : 4},
                                                       {"mode", mode},
                                                       {"body_size", 1000}}}});
      }
    }
  });
}

void consume_often(Draft& draft, const Role& role, bool finds_nothing) {
  draft.consumer_options["bulk"] = true;
  const size_t consumer = start_in_role(draft, role);
  const size_t producer = draft.start_producer();
  if (finds_nothing) {
    const JsonObject actions{{"status", draft.random.pick({"MESSAGE_NOT_FOUND", "SYSTEM_ERROR"})}, {"delay_ms", 2}};
    draft.server("fault", JsonObject{{"on", "receive"}, {"optional", true}, {"do", actions}});
  }
  measure_rounds(draft, 18, [&] {
    if (finds_nothing) {
      draft.call(consumer, {{"drain", JsonObject()}});
      draft.steps.push_back(JsonObject{{"quiet_ms", has_listener(role.kind) ? 300 : 0}});
    } else {
      JsonObject many{{"count", 200}, {"body_size", 1000}};
      if (draft.is_ordered) {
        many["message_groups"] = 8;
      }
      draft.call(producer, {{"send_many", many}});
      draft.settle();
    }
  });
}

// One process goes through the states in which it has nothing to do, and then ends.
void stay_idle(Draft& draft, const Role& role) {
  const auto measure = [&](const std::string& state) {
    draft.steps.push_back(JsonObject{{"idle_ms", 700}, {"as", state}});
  };
  const bool listens = has_listener(role.kind);
  if (listens) {
    draft.listener = {JsonObject{{"where", JsonObject{{"tag", "blocks"}}}, {"hold", true}}};
  }
  const size_t client = start_in_role(draft, role);
  use_briefly(draft, client);
  measure("idle");
  if (listens) {
    // More than a client caches for one queue.
    JsonObject message{{"body", "many-{n}"}, {"tag", "blocks"}};
    message.insert({{is_lite(role.kind) ? "lite_topic" : draft.is_ordered ? "message_group" : "keys", "chat"}});
    draft.steps.push_back(JsonObject{{"server", JsonObject{{"inject", message}}}, {"repeat", 1200}});
    draft.steps.push_back(JsonObject{{"quiet_ms", 1000}});
    measure("blocked");
    draft.settle();
  }
  if (role.kind != ClientKind::producer && !draft.is_grpc) {
    draft.call(client, {{"pause", JsonObject()}});
    draft.inject();
    measure("paused");
    draft.call(client, {{"resume", JsonObject()}});
  }
  draft.has_trouble = true;
  draft.server("topic", JsonObject{{"name", "Orders"}, {"permission", "none"}});
  measure("refused");
  const JsonObject node{{"node", draft.is_grpc ? "proxy" : "broker-a"}};
  draft.server("stop", node);
  measure("server-down");
  draft.server("start", node);
  draft.close(client);
  measure("closed");
}

void end_by_itself(Draft& draft, const Role& role) {
  if (draft.random.chance(0.3)) {
    draft.faults.push_back(draft.choose_fault({"busy", "refused", "cut-off"}));
  }
  const size_t client = start_in_role(draft, role);
  use_briefly(draft, client);
  draft.close(client);
  // Longer than the clients' heartbeat timers.
  draft.steps.push_back(JsonObject{{"quiet_ms", 12'000}});
  draft.steps.push_back(JsonObject{{"exit", "main"}, {"within_ms", 20'000}});
}

void handle_volume(Draft& draft, const Role& role) {
  constexpr int64_t batches = 4;
  draft.use_two_brokers();
  draft.consumer_options["bulk"] = true;
  draft.queues["Refunds"] = 1;
  draft.cluster.emplace("topics", JsonObject()).first->value().as_object()["Orders"] = JsonObject{{"queues", 2}};
  const size_t consumer = start_in_role(draft, role);
  const size_t producer = draft.start_producer();
  draft.has_trouble = true;
  for (int64_t batch = 1; batch <= batches; ++batch) {
    JsonObject many{{"count", 3000}, {"threads", 8}};
    if (draft.is_ordered) {
      many["message_groups"] = 16;
    } else if (draft.can("send_async") && batch % 2 == 0) {
      many["mode"] = "async";
    }
    const std::string name = fmt::format("batch-{}", batch);
    draft.call(producer, {{"send_many", many}, {"as", name}, {"background", true}});
    if (batch == 2 && !draft.is_ordered && !draft.is_grpc) {
      draft.server("topic", JsonObject{{"name", "Orders"}, {"queues", 3}});
    }
    draft.call(consumer, {{batch % 2 == 1 ? "subscribe" : "unsubscribe", JsonObject{{"topic", "Refunds"}}}});
    draft.steps.push_back(JsonObject{{"join", name}, {"may_fail", true}, {"within_ms", 90'000}});
  }
  draft.settle();
}

// Two clients with default settings, in one process or in two.
void keep_apart(Draft& draft, const Role& role) {
  draft.consumer_options["default_identity"] = draft.producer_options["default_identity"] = true;
  draft.queues["Orders"] = 4;
  const bool shares_process = draft.random.chance(0.4);
  const size_t first = start_in_role(draft, role);
  // Some clients refuse a second member of one group in a process, which harms nobody.
  const size_t second =
      start_in_role(draft, role, shares_process ? JsonObject{{"may_fail", true}} : JsonObject{{"process", "second"}});
  if (role.kind == ClientKind::producer) {
    for (const size_t producer : {first, second, first, second}) {
      draft.send(producer);
    }
  } else {
    draft.steps.push_back(JsonObject{{"quiet_ms", 1500}});
    draft.inject_into_every_queue();
    draft.settle();
  }
  if (shares_process) {
    draft.close(first);
  } else {
    draft.steps.push_back(JsonObject{{"kill", "main"}});
    draft.clients[first].is_open = false;
  }
  role.kind == ClientKind::producer ? void(draft.send(second)) : draft.inject_into_every_queue();
  draft.settle();
}

std::vector<Role> roles_of(const Draft& draft) {
  std::vector<Role> roles(draft.can("producer") ? 1 : 0);
  std::ranges::for_each(draft.consumer_kinds(), [&](ClientKind kind) { roles.push_back({kind}); });
  if (draft.can("push") && (draft.is_grpc || draft.can("orderly"))) {
    roles.push_back({ClientKind::push, "ordered"});
  }
  for (const char* mode : {"pop", "broadcast", "trace"}) {
    roles.insert(roles.end(), draft.can(mode) && draft.can("push") ? 1 : 0, {ClientKind::push, mode});
  }
  roles.insert(roles.end(), draft.can("trace") && draft.can("producer") ? 1 : 0, {ClientKind::producer, "trace"});
  return roles;
}

}  // namespace

std::vector<ProcessTest> process_tests(const Draft& draft) {
  std::vector<ProcessTest> tests;
  const bool has_bulk = draft.can("bulk") && draft.can("producer");
  for (const Role& role : roles_of(draft)) {
    const auto add = [&](bool fits, const char* family, bool uses_a_core,
                         const std::function<void(Draft&, const Role&)>& write) {
      tests.insert(tests.end(), fits ? 1 : 0, {family, uses_a_core, [role, write](Draft& its_draft) {
                                                 take_role(its_draft, role);
                                                 write(its_draft, role);
                                               }});
    };
    const bool is_plain = role.mode.empty();
    const bool consumes_bulk =
        has_bulk && role.kind != ClientKind::producer && !is_lite(role.kind) && role.mode != "trace";
    add(draft.can("usage"), "starts", false, start_and_close_often);
    add(draft.can("usage") && is_plain, "failed-starts", false, fail_to_start_often);
    add(draft.can("usage") && is_plain, "changes", false, change_often);
    add(draft.can("usage") && role.mode != "trace", "idle", false, stay_idle);
    add(draft.can("exit"), "exit", false, end_by_itself);
    add(draft.can("default_identity") && role.mode != "trace" && !is_lite(role.kind), "identity", false, keep_apart);
    add(consumes_bulk, "volume", true, handle_volume);
    for (const bool finds_nothing : {false, true}) {
      add(consumes_bulk && draft.can("usage") && (is_plain || !finds_nothing),
          finds_nothing ? "empty-polls" : "deliveries", !finds_nothing,
          [=](Draft& its_draft, const Role& its_role) { consume_often(its_draft, its_role, finds_nothing); });
    }
    for (const std::string outcome : {"", "SYSTEM_ERROR", "drop"}) {
      add(has_bulk && draft.can("usage") && role.kind == ClientKind::producer && (is_plain || outcome.empty()), "sends",
          outcome != "drop", [=](Draft& its_draft, const Role&) { send_often(its_draft, outcome); });
    }
  }
  return tests;
}

}  // namespace rmqconform::explore
